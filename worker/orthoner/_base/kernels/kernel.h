// What all kernels share. Vectors are Clang's, and as wide as the processor's registers.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// A kernel returns a count or 0, or NO_MEMORY.
#ifdef _WIN32
#define KERNEL __declspec(dllexport) int64_t
#else
#define KERNEL __attribute__((visibility("default"))) int64_t
#endif
#define NO_MEMORY (-1)
#define INLINE static inline __attribute__((always_inline, unused))

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

// In a product of matrices, a tile of sums fills the registers.
#if LANES == 16
#define ROWS 6
#define COLUMNS 4
#else
#define ROWS 4
#define COLUMNS 2
#endif

// They may lie at any address, and stand for an array of their numbers.
#define VECTOR(lanes) __attribute__((ext_vector_type(lanes), aligned(1), may_alias))
typedef float Floats VECTOR(LANES);
typedef int32_t Ints VECTOR(LANES);
typedef int16_t Shorts VECTOR(LANES);
typedef uint8_t Bytes VECTOR(LANES);
#define AT(Type, address) (*(Type *)(address))
#define AS(Type, vector) __builtin_convertvector(vector, Type)

// For numbers and vectors alike. The arguments are evaluated twice.
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

#define CACHE_LINE 64

INLINE void prefetch(const void *start, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch((const char *)start + at);
}
