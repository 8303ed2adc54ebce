// The word encoder's two layers, in 16-bit steps. word_encoder.py packs the weights, and keeps
// them small enough for sums of 32 bits. A word's code depends on no other word.
#if defined(__SSE2__)
#include <immintrin.h>
#endif

#include "kernel.h"

#define PANEL 64      // outputs
#define STEPS 4096.0f // of an input of 1
#define BYTE_STEPS 32 // of each step of a table's byte
#define CLASSES 3

typedef struct {
  int64_t dimension, piece_width, spellings, spelling_width, facts;  // of a word's inputs
  int64_t inputs, hidden, padded_code, code;                         // all but the last are padded
} Shape;

// Adds two products of 16-bit numbers to each lane.
INLINE Ints with_pairs(Ints sums, Ints left, Ints right) {
#if defined(__AVX512VNNI__)
  return (Ints)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)left, (__m512i)right);
#elif LANES == 16
  return sums + (Ints)_mm512_madd_epi16((__m512i)left, (__m512i)right);
#elif LANES == 8
  return sums + (Ints)_mm256_madd_epi16((__m256i)left, (__m256i)right);
#elif defined(__SSE2__)
  return sums + (Ints)_mm_madd_epi16((__m128i)left, (__m128i)right);
#else
  Ints low = AS(Ints, AS(Shorts, left)) * AS(Ints, AS(Shorts, right));
  return sums + low + (left >> 16) * (right >> 16);
#endif
}

// [ROWS, inputs] to [ROWS, outputs]. `weights` are [outputs / PANEL, inputs / 2, PANEL, 2].
static void multiply(const int16_t *rows, int64_t inputs, const int16_t *weights,
                     const float *scales, int64_t outputs, float *restrict out) {
  for (int64_t first = 0; first < outputs; first += COLUMNS * LANES) {
    const int16_t *own = weights + first / PANEL * PANEL * inputs + first % PANEL * 2;
    Ints sums[ROWS][COLUMNS] = {0};
#pragma nounroll
    for (int64_t input = 0; input < inputs; input += 2, own += 2 * PANEL) {
#pragma unroll
      for (int row = 0; row < ROWS; row++) {
        int32_t pair;
        memcpy(&pair, rows + row * inputs + input, sizeof pair);
#pragma unroll
        for (int column = 0; column < COLUMNS; column++)
          sums[row][column] = with_pairs(sums[row][column], pair, AT(Ints, own + column * 2 * LANES));
      }
    }
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
      int64_t at = first + column * LANES;
#pragma unroll
      for (int row = 0; row < ROWS; row++)
        AT(Floats, out + row * outputs + at) = AS(Floats, sums[row][column]) * AT(Floats, scales + at);
    }
  }
}

INLINE int16_t rounded(float steps) {
  return (int32_t)(steps + (STEPS + 0.5f)) - (int32_t)STEPS;
}

INLINE int16_t *put_bytes(int16_t *restrict row, const int8_t *restrict bytes, int64_t count) {
  for (int64_t at = 0; at < count; at++) row[at] = bytes[at] * BYTE_STEPS;
  return row + count;
}

// The mean of a word's pieces, its first and its last. Without pieces, zeros.
static int16_t *put_pieces(int16_t *restrict row, const int8_t *table, int64_t width,
                           const int64_t *pieces, int64_t count) {
  memset(row, 0, 3 * width * sizeof *row);
  if (!count) return row + 3 * width;
  for (int64_t piece = 0; piece < count; piece++)
    for (int64_t at = 0; at < width; at++) row[at] += table[pieces[piece] * width + at];
  float share = (float)BYTE_STEPS / count;
  for (int64_t at = 0; at < width; at++) row[at] = rounded(row[at] * share);
  row = put_bytes(row + width, table + pieces[0] * width, width);
  return put_bytes(row, table + pieces[count - 1] * width, width);
}

// Adds the rows of its classes, and applies ReLU. Returns the size of a step of `steps`.
static float put_hidden(int16_t *restrict steps, float *restrict sums, int64_t hidden,
                        const float *table, const int64_t *classes) {
  Floats most = 1e-12f;
  for (int64_t at = 0; at < hidden; at += LANES) {
    Floats units = AT(Floats, sums + at);
    for (int own = 0; own < CLASSES; own++) units += AT(Floats, table + classes[own] * hidden + at);
    AT(Floats, sums + at) = units = MAX(units, 0.0f);
    most = MAX(most, units);
  }
  float step = __builtin_reduce_max(most) / STEPS;
  for (int64_t at = 0; at < hidden; at += LANES)
    AT(Shorts, steps + at) = AS(Shorts, AS(Ints, AT(Floats, sums + at) * (1 / step) + 0.5f));
  return step;
}

// Brings a code to the root mean square `size`, and applies tanh: a Padé fraction, right to 0.0001.
static void finish_code(float *restrict code, const Shape *shape, float step, const float *biases,
                        float size, float epsilon) {
  Floats squares = 0;
  for (int64_t at = 0; at < shape->padded_code; at += LANES) {
    Floats numbers = AT(Floats, code + at) * step + AT(Floats, biases + at);
    AT(Floats, code + at) = numbers;
    squares += numbers * numbers;
  }
  float total = 0;
  for (int lane = 0; lane < LANES; lane++) total += squares[lane];
  float scale = size / __builtin_sqrtf(total / shape->code + epsilon);
  for (int64_t at = 0; at < shape->padded_code; at += LANES) {
    Floats x = AT(Floats, code + at) * scale;
    x = MAX(x, -4.97f);
    x = MIN(x, 4.97f);
    Floats square = x * x;
    AT(Floats, code + at) = x * (((square + 378) * square + 17325) * square + 135135) /
                            (((square * 28 + 3150) * square + 62370) * square + 135135);
  }
}

// `numbers` are each layer's scales, the outer biases, a code's size and its epsilon.
KERNEL encode_words(const Shape *shape, const int16_t *weights, const float *numbers,
                    const int8_t *piece_table, const int8_t *spelling_table,
                    const float *class_table, const float *vectors, const int64_t *pieces,
                    const int64_t *counts, const int64_t *spellings, const uint8_t *facts,
                    const int64_t *classes, int64_t words, float *codes) {
  int64_t inputs = shape->inputs, hidden = shape->hidden, padded = shape->padded_code;
  const float *biases = numbers + hidden + padded;
  float *sums = calloc(ROWS, (hidden + padded) * sizeof(float) + (inputs + hidden) * 2);
  if (!sums) return NO_MEMORY;
  float *outs = sums + ROWS * hidden, step_sizes[ROWS];
  int16_t *rows = (int16_t *)(outs + ROWS * padded), *units = rows + ROWS * inputs;
  for (int64_t first = 0; first < words; first += ROWS) {
    int64_t end = MIN(first + ROWS, words);
    for (int64_t word = first; word < end; pieces += counts[word++]) {
      int16_t *row = rows + (word - first) * inputs;
      for (int64_t at = 0; at < shape->dimension; at++, vectors++)
        *row++ = rounded(MAX(-1.0f, MIN(*vectors, 1.0f)) * STEPS);
      row = put_pieces(row, piece_table, shape->piece_width, pieces, counts[word]);
      for (int64_t at = 0; at < shape->spellings; at++)
        row = put_bytes(row, spelling_table + *spellings++ * shape->spelling_width,
                        shape->spelling_width);
      for (int64_t at = 0; at < shape->facts; at++) *row++ = *facts++ ? STEPS : 0;
    }
    // The next words' rows arrive from memory while these are multiplied.
    for (int64_t word = end, piece = 0, at = 0; word < MIN(end + ROWS, words); word++) {
      for (int64_t last = piece + counts[word]; piece < last; piece++)
        prefetch(piece_table + pieces[piece] * shape->piece_width, shape->piece_width + 1);
      for (int64_t last = at + shape->spellings; at < last; at++)
        __builtin_prefetch(spelling_table + spellings[at] * shape->spelling_width);
    }
    multiply(rows, inputs, weights, numbers, hidden, sums);
    for (int64_t row = 0; row < end - first; row++)
      step_sizes[row] = put_hidden(units + row * hidden, sums + row * hidden, hidden, class_table,
                                   classes + (first + row) * CLASSES);
    multiply(units, hidden, weights + inputs * hidden, numbers + hidden, padded, outs);
    for (int64_t row = 0; row < end - first; row++) {
      float *code = outs + row * padded;
      finish_code(code, shape, step_sizes[row], biases, biases[padded], biases[padded + 1]);
      memcpy(codes + (first + row) * shape->code, code, shape->code * sizeof(float));
    }
  }
  free(sums);
  return 0;
}
