// py3langid's naive Bayes, for many texts: an automaton finds the n-grams of their bytes, and each
// distinct one adds its row of weights. Indices are checked, as the tables come from a cache.
#include "kernel.h"

typedef struct {
  int64_t states, moves, features, classes;
} Sizes;

// `damped` has log(1 + count) for every count up to the longest text's bytes. `counts`, one for
// each feature, is zero before and after, and `seen` has room for the longest text.
// `scores`, [texts, classes], starts as the priors. Returns how many indices were out of range.
KERNEL score_languages(const Sizes *sizes, const uint32_t *moves, const uint16_t *rows,
                       const int32_t *outputs, const float *weights, const float *damped,
                       const uint8_t *bytes, const int64_t *lengths, int64_t texts,
                       uint16_t *counts, int32_t *seen, float *restrict scores) {
  int64_t classes = sizes->classes, faults = 0;
  for (int64_t text = 0; text < texts; bytes += lengths[text++], scores += classes) {
    int64_t distinct = 0, state = 0;
    for (int64_t at = 0; at < lengths[text]; at++) {
      int64_t move = ((int64_t)rows[state] << 8) + bytes[at];
      if (move >= sizes->moves || moves[move] >= sizes->states ||
          outputs[moves[move]] >= sizes->features) {
        faults++;
        break;
      }
      state = moves[move];
      int32_t feature = outputs[state];
      if (feature >= 0 && !counts[feature]++) {
        seen[distinct++] = feature;
        prefetch(weights + feature * classes, classes * sizeof(float));
      }
    }
    if (!distinct) memset(scores, 0, classes * sizeof(float));
    for (int64_t at = 0; at < distinct; at++) {
      const float *row = weights + seen[at] * classes;
      float share = damped[counts[seen[at]]];
      counts[seen[at]] = 0;
      int64_t column = 0;
      for (; column + LANES <= classes; column += LANES)
        AT(Floats, scores + column) += share * AT(Floats, row + column);
      for (; column < classes; column++) scores[column] += share * row[column];
    }
  }
  return faults;
}
