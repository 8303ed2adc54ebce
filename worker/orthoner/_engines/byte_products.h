// Rows of bytes times a matrix of small weights, on x86. Every processor gets the same sums.
#pragma once

#include <immintrin.h>

#include "kernel.h"

#define PANEL 64  // outputs
#define QUAD 4    // inputs
#define RUN 16    // inputs, whose weights compiled.py keeps small enough for sums of 16 bits

typedef struct {
  const int8_t *weights;  // [outputs / PANEL, inputs / QUAD, PANEL, QUAD]
  const float *scales, *biases;
  int64_t inputs, outputs;
} Dense;

INLINE int32_t quad_at(const uint8_t *bytes) {
  int32_t quad;
  memcpy(&quad, bytes, QUAD);
  return quad;
}

#if LANES == 16
// Adds four products to each lane.
INLINE Ints with_products(Ints sums, Ints bytes, Ints weights) {
#if defined(__AVX512VNNI__)
  return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)bytes, (__m512i)weights);
#else
  __m512i pairs = _mm512_maddubs_epi16((__m512i)bytes, (__m512i)weights);
  return sums + (Ints)_mm512_madd_epi16(pairs, _mm512_set1_epi16(1));
#endif
}

INLINE void add_tile(const int8_t *weights, const uint8_t *const *rows, const int count,
                     int64_t inputs, Ints sums[ROWS][COLUMNS]) {
#pragma nounroll
  for (int64_t input = 0; input < inputs; input += QUAD, weights += PANEL * QUAD) {
#pragma unroll
    for (int row = 0; row < count; row++) {
#pragma unroll
      for (int column = 0; column < COLUMNS; column++) {
        Ints own = AT(Ints, weights + column * LANES * QUAD);
        sums[row][column] = with_products(sums[row][column], quad_at(rows[row] + input), own);
      }
    }
  }
}
#else
// Widening costs as much as multiplying, so a run of inputs is summed in 16 bits first.
INLINE void add_tile(const int8_t *weights, const uint8_t *const *rows, const int count,
                     int64_t inputs, Ints sums[ROWS][COLUMNS]) {
#pragma nounroll
  for (int64_t input = 0; input < inputs;) {
    __m256i pairs[ROWS][COLUMNS] = {0};
#pragma unroll
    for (int quad = 0; quad < RUN / QUAD; quad++, input += QUAD, weights += PANEL * QUAD) {
#pragma unroll
      for (int row = 0; row < count; row++) {
        __m256i bytes = _mm256_set1_epi32(quad_at(rows[row] + input));
#pragma unroll
        for (int column = 0; column < COLUMNS; column++) {
          __m256i own = (__m256i)AT(Ints, weights + column * LANES * QUAD);
          pairs[row][column] =
              _mm256_add_epi16(pairs[row][column], _mm256_maddubs_epi16(bytes, own));
          __asm__("" : "+x"(pairs[row][column]));  // Reordered, they would be spilled.
        }
      }
    }
#pragma unroll
    for (int row = 0; row < count; row++) {
#pragma unroll
      for (int column = 0; column < COLUMNS; column++)
        sums[row][column] += (Ints)_mm256_madd_epi16(pairs[row][column], _mm256_set1_epi16(1));
    }
  }
}
#endif

INLINE void multiply_tiles(const Dense *dense, const uint8_t *const *rows, const int count,
                           float *restrict out) {
  const int64_t inputs = dense->inputs, outputs = dense->outputs;
  for (int64_t first = 0; first < outputs; first += COLUMNS * LANES) {
    const int8_t *weights = dense->weights + first / PANEL * PANEL * inputs + first % PANEL * QUAD;
    Ints sums[ROWS][COLUMNS] = {0};
    add_tile(weights, rows, count, inputs, sums);
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
      int64_t at = first + column * LANES;
      Floats scales = AT(Floats, dense->scales + at), biases = AT(Floats, dense->biases + at);
#pragma unroll
      for (int row = 0; row < count; row++)
        AT(Floats, out + row * outputs + at) = AS(Floats, sums[row][column]) * scales + biases;
    }
  }
}

// Up to ROWS rows, to `out`, [count, outputs]. A constant count keeps the sums in registers.
static void multiply(const Dense *dense, const uint8_t *const *rows, int64_t count, float *out) {
  if (count == 1) multiply_tiles(dense, rows, 1, out);
  else if (count == 2) multiply_tiles(dense, rows, 2, out);
  else if (count == 3) multiply_tiles(dense, rows, 3, out);
  else if (count == 4) multiply_tiles(dense, rows, 4, out);
  else if (count == ROWS - 1) multiply_tiles(dense, rows, ROWS - 1, out);
  else multiply_tiles(dense, rows, ROWS, out);
}
