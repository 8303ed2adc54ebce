// The likeliest cut of a word into pieces. Hashes are those of _text/words.py.
#include <math.h>

#include "hash_index.h"

#define LONGEST_WORD 32  // The rest adds little but time.
#define UNKNOWN_SCORE (-30.0f)
#define WORD_START 0x2581
#define AHEAD 8  // words

typedef struct {
  Slot *slots;
  int64_t bits;
  const uint8_t *filter;  // a bit for each of 2^(bits + 3) homes: whether a piece has it
  const float *scores;
  uint64_t base;
} Table;

// A piece that ends at each place: where it begins, and its row.
typedef struct {
  int64_t begin, row;
} Piece;

static void split(const Table *table, const uint32_t *points, int64_t length, int64_t longest,
                  Piece *ending) {
  // Most runs of letters are no piece. The filter tells without a branch or a visit to memory.
  struct {
    uint64_t hash;
    uint8_t begin, end;
  } runs[LONGEST_WORD * LONGEST_WORD];
  int64_t count = 0;
  for (int64_t begin = 0; begin < length; begin++) {
    uint64_t hash = 0, power = table->base;
    for (int64_t end = begin + 1; end <= MIN(begin + longest, length); end++) {
      hash += (points[end - 1] + 1) * power;
      power *= table->base;
      uint64_t home = home_of(hash, table->bits + 3);
      runs[count].hash = hash, runs[count].begin = begin, runs[count].end = end;
      count += (table->filter[home >> 3] >> (home & 7) & 1) | (end == begin + 1);
    }
  }
  int32_t rows[LONGEST_WORD * LONGEST_WORD];
  for (int64_t run = 0; run < count; run++)
    __builtin_prefetch(table->slots + home_of(runs[run].hash, table->bits));
  for (int64_t run = 0; run < count; run++) {
    rows[run] = slot_of(table->slots, table->bits, runs[run].hash)->value;
    __builtin_prefetch(table->scores + MAX(rows[run], 0));
  }
  float best[LONGEST_WORD + 1] = {0};
  for (int64_t end = 1; end <= length; end++)
    best[end] = -INFINITY, ending[end] = (Piece){end - 1, ABSENT};
  for (int64_t run = 0; run < count; run++) {
    int64_t begin = runs[run].begin, end = runs[run].end;
    float score = rows[run] == ABSENT ? -INFINITY : table->scores[rows[run]];
    if (begin == end - 1) score = MAX(score, UNKNOWN_SCORE);
    score += best[begin];
    if (score > best[end]) best[end] = score, ending[end] = (Piece){begin, rows[run]};
  }
}

// Sets the bits of the pieces with these hashes.
KERNEL fill_filter(uint8_t *filter, int64_t bits, const uint64_t *hashes, int64_t count) {
  for (int64_t at = 0; at < count; at++) {
    uint64_t home = home_of(hashes[at], bits + 3);
    filter[home >> 3] |= 1 << (home & 7);
  }
  return 0;
}

// Cuts runs of `points`, of LONGEST_WORD at most. Writes each piece's size where it starts.
KERNEL split_runs(Slot *slots, int64_t bits, const uint8_t *filter, const float *scores,
                  int64_t base, const uint32_t *points, const int64_t *lengths, int64_t count,
                  int64_t longest, int64_t *size_at) {
  Table table = {slots, bits, filter, scores, base};
  for (int64_t run = 0; run < count; points += lengths[run], size_at += lengths[run++]) {
    Piece ending[LONGEST_WORD + 1];
    int64_t length = MIN(lengths[run], LONGEST_WORD);
    split(&table, points, length, longest, ending);
    for (int64_t end = length; end > 0; end = ending[end].begin)
      size_at[ending[end].begin] = end - ending[end].begin;
  }
  return 0;
}

// Each word's rows, end to end, and their total. `hashes` are the words' own, and `whole` gets the
// row of a word that is one piece. `rows` has room for one more than each word's length.
KERNEL word_rows(Slot *slots, int64_t bits, const uint8_t *filter, const float *scores,
                 int64_t base, const uint32_t *points, const int64_t *lengths,
                 const uint64_t *hashes, int64_t count, int64_t longest, int64_t *whole,
                 int64_t *rows, int64_t *counts) {
  Table table = {slots, bits, filter, scores, base};
  int64_t total = 0, bare_start = slot_of(slots, bits, (WORD_START + 1) * table.base)->value;
#define MARKED(word) ((hashes[word] + WORD_START + 1) * table.base)
  for (int64_t word = 0; word < count; points += lengths[word], total += counts[word++]) {
    if (word + AHEAD < count) __builtin_prefetch(slots + home_of(MARKED(word + AHEAD), bits));
    rows[total] = whole[word] = slot_of(slots, bits, MARKED(word))->value;
    counts[word] = whole[word] != ABSENT;
    if (counts[word]) continue;
    uint32_t marked[LONGEST_WORD] = {WORD_START};
    int64_t length = MIN(lengths[word] + 1, LONGEST_WORD), backwards[LONGEST_WORD];
    memcpy(marked + 1, points, (length - 1) * sizeof *points);
    Piece ending[LONGEST_WORD + 1];
    split(&table, marked, length, longest, ending);
    for (int64_t end = length; end > 0; end = ending[end].begin)
      if (ending[end].row != ABSENT && ending[end].row != bare_start)
        backwards[counts[word]++] = ending[end].row;
    for (int64_t at = 0; at < counts[word]; at++) rows[total + at] = backwards[counts[word] - 1 - at];
  }
  return total;
}
