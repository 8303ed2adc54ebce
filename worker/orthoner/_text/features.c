// A word's shape, and the hashes of its spelling. features.py names the columns and the shapes.
#include "words.h"

#define FEATURE_COLUMNS 8
#define LENGTH_CLASSES 8

enum { LETTER = 1 << 6, DIGIT = 1 << 7, NUMERIC = 1 << 8, LOWER = 1 << 9, UPPER = 1 << 10 };
enum { IN_LOWER, IN_TITLE, IN_UPPER, MIXED, CASELESS, LETTERS_AND_DIGITS, NUMBER, SYMBOL };

// `traits` are those of characters.py.
static int shape_of(const uint16_t *traits, int64_t length) {
  int any = 0;
  int64_t capitals = 0;
  for (int64_t at = 0; at < length; at++) any |= traits[at], capitals += !!(traits[at] & UPPER);
  if (!(traits[0] & (LETTER | NUMERIC))) return SYMBOL;
  if (!(any & LETTER)) return NUMBER;
  if (any & DIGIT) return LETTERS_AND_DIGITS;
  if (!(any & (LOWER | UPPER))) return CASELESS;
  if (!capitals) return IN_LOWER;
  if (capitals == 1 && traits[0] & UPPER) return IN_TITLE;
  return any & LOWER ? MIXED : IN_UPPER;
}

// The hashes are of the whole word in lower case, its first 3 and 5 letters, and its last 2 and 4.
KERNEL spell_words(const uint32_t *lower, const uint16_t *traits, const int64_t *lengths,
                   int64_t count, int64_t base, int32_t *features) {
  for (int64_t word = 0; word < count; word++, features += FEATURE_COLUMNS) {
    int64_t length = lengths[word];
    features[0] = shape_of(traits, length) * LENGTH_CLASSES + MIN(length, LENGTH_CLASSES) - 1;
    int64_t sizes[] = {length, MIN(length, 3), MIN(length, 5), MIN(length, 2), MIN(length, 4)};
    for (int kind = 0; kind < 5; kind++) {
      const uint32_t *start = kind < 3 ? lower : lower + length - sizes[kind];
      features[3 + kind] = folded(hash_of(start, sizes[kind], base), kind);
    }
    lower += length, traits += length;
  }
  return 0;
}
