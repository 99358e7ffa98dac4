/* A set of sequences from one stretch of the log, a bit for each. It lives in an arena. */
#pragma once

#include "base/arena.h"

enum {
    BITS_PER_WORD = 64,
};

struct bitmap {
    uint64_t first; /* the sequence of the lowest bit */
    size_t size;    /* in words */
    uint64_t *words;
};

/* An empty one, with room for the sequences from `first` to `last`. */
static inline struct bitmap bitmap_new(struct arena *arena, uint64_t first, uint64_t last)
{
    size_t size = (last + 1 - first) / BITS_PER_WORD + 1;
    return (struct bitmap){first, size, ARENA_NEW(arena, uint64_t, size)};
}

/* A sequence for which it has no room is left out. */
static inline void bitmap_add(struct bitmap bitmap, uint64_t sequence)
{
    uint64_t bit = sequence - bitmap.first;
    if (bit / BITS_PER_WORD < bitmap.size)
        bitmap.words[bit / BITS_PER_WORD] |= UINT64_C(1) << bit % BITS_PER_WORD;
}

static inline bool bitmap_has(struct bitmap bitmap, uint64_t sequence)
{
    uint64_t bit = sequence - bitmap.first;
    return bit / BITS_PER_WORD < bitmap.size && bitmap.words[bit / BITS_PER_WORD] >> bit % BITS_PER_WORD & 1;
}

static inline uint64_t bitmap_count(struct bitmap bitmap)
{
    uint64_t count = 0;
    for (size_t i = 0; i < bitmap.size; i++)
        count += bitmap.words[i] ? (uint64_t)__builtin_popcountll(bitmap.words[i]) : 0;
    return count;
}
