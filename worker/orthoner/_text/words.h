// Hashes of words' letters. They are part of the model format.
#pragma once

#include "kernel.h"

// The sum of (point + 1) x base^place, with places from 1, modulo 2^64.
INLINE uint64_t hash_of(const uint32_t *points, int64_t length, uint64_t base) {
  uint64_t hash = 0;
  while (length > 0) hash = (hash + points[--length] + 1) * base;
  return hash;
}

// To 31 bits, as `folded` in features.py. Each `kind` of key has hashes of its own.
INLINE int32_t folded(uint64_t hash, uint64_t kind) {
  hash += kind << 32;
  return (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9 >> 33;
}
