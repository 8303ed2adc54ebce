// The keys under which word_inputs.py looks a word's sound and its stems up.
#include "../_text/words.h"

#define SOUND_PREFIX 4
#define SHORTEST_STEM 4
#define NO_KEY (-1)

// Two keys for each word, of the kinds from `kind` on: its consonants, and the first few of them.
KERNEL sound_keys(const uint8_t *sounds, int64_t known, const uint32_t *points,
                  const int64_t *lengths, int64_t count, int64_t base, int64_t kind,
                  int32_t *keys) {
  for (int64_t word = 0; word < count; points += lengths[word++]) {
    uint64_t hash = 0, prefix = 0, power = base;
    for (int64_t at = 0, kept = 0, before = 0; at < lengths[word]; at++) {
      int64_t consonant = sounds[MIN(points[at], known - 1)];
      if (consonant && consonant != before) {
        hash += (consonant + 1) * power;
        power *= base;
        if (++kept <= SOUND_PREFIX) prefix = hash;
      }
      before = consonant;
    }
    *keys++ = folded(hash, kind), *keys++ = folded(prefix, kind + 1);
  }
  return 0;
}

// Five keys for each word: whole, without its first letter, and without its last one to three.
KERNEL stem_keys(const uint32_t *lower, const int64_t *lengths, int64_t count, int64_t base,
                 int32_t *keys) {
  for (int64_t word = 0; word < count; lower += lengths[word++]) {
    *keys++ = folded(hash_of(lower, lengths[word], base), 0);
    for (int stem = 0; stem < 4; stem++) {
      int64_t length = lengths[word] - MAX(stem, 1);
      *keys++ = length < SHORTEST_STEM ? NO_KEY : folded(hash_of(lower + !stem, length, base), 0);
    }
  }
  return 0;
}
