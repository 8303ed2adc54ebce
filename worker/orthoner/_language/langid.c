// py3langid's naive Bayes, for many texts: an automaton finds the n-grams of their bytes, and each
// distinct one adds its row of weights. Indices are checked, as the tables come from a cache.
#include "kernel.h"

typedef struct {
  int64_t states, moves, features, classes;
} Sizes;

#define ABREAST 16  // texts. One alone would wait for memory at every byte.
#define AHEAD 4     // Rows are fetched this many early.

// Writes the state after each byte of some texts. Returns how many indices were out of range.
static int64_t run_automaton(const Sizes *sizes, const uint32_t *moves, const uint16_t *rows,
                             const uint8_t *bytes, const int64_t *lengths, int64_t texts,
                             uint32_t *states) {
  int64_t longest = 0;
  for (int64_t text = 0; text < texts; text++) longest = MAX(longest, lengths[text]);
  for (int64_t step = 0; step < longest; step++) {
    for (int64_t text = 0, at = step; text < texts; at += lengths[text++]) {
      if (step >= lengths[text]) continue;
      int64_t move = ((int64_t)rows[step ? states[at - 1] : 0] << 8) + bytes[at];
      if (move >= sizes->moves || (states[at] = moves[move]) >= sizes->states) return 1;
    }
  }
  return 0;
}

// `damped` has log(1 + count) for every count up to the longest text's bytes. `counts`, one for
// each feature, is zero before and after, and `states` has room for all the bytes.
// `scores`, [texts, classes], starts as the priors. Returns 1 if an index was out of range.
KERNEL score_languages(const Sizes *sizes, const uint32_t *moves, const uint16_t *rows,
                       const int32_t *outputs, const float *weights, const float *damped,
                       const uint8_t *bytes, const int64_t *lengths, int64_t texts,
                       uint16_t *counts, uint32_t *states, float *restrict scores) {
  int64_t classes = sizes->classes;
  uint32_t *own = states;  // a text's states, which then make room for its distinct features
  for (int64_t text = 0; text < texts; own += lengths[text], bytes += lengths[text++]) {
    if (text % ABREAST == 0) {
      int64_t count = MIN(ABREAST, texts - text);
      if (run_automaton(sizes, moves, rows, bytes, lengths + text, count, own = states)) return 1;
    }
    int64_t distinct = 0;
    for (int64_t at = 0; at < lengths[text]; at++) {
      int32_t feature = outputs[own[at]];
      if (feature >= sizes->features) return 1;
      if (feature < 0) continue;
      own[distinct] = feature;
      distinct += !counts[feature]++;
    }
    if (!distinct) memset(scores, 0, classes * sizeof(float));
    for (int64_t at = 0; at < distinct; at++) {
      if (at + AHEAD < distinct)
        prefetch(weights + own[at + AHEAD] * classes, (classes + LANES) * sizeof(float));
      const float *row = weights + own[at] * classes;
      float share = damped[counts[own[at]]];
      counts[own[at]] = 0;
      int64_t column = 0;
      for (; column + LANES <= classes; column += LANES)
        AT(Floats, scores + column) += share * AT(Floats, row + column);
      for (; column < classes; column++) scores[column] += share * row[column];
    }
    scores += classes;
  }
  return 0;
}
