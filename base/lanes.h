/* Searches text sixteen bytes at a time, with the compiler's portable vectors. Each byte is a lane, and a
 * comparison gives a mask with all ones in each lane where it holds. */
#pragma once

#include "base/bytes.h"

#include <endian.h>

typedef unsigned char lanes __attribute__((vector_size(16)));
typedef signed char lane_mask __attribute__((vector_size(16)));

/* The first lane that is set, or the number of lanes. */
static inline size_t lanes_first(lane_mask mask)
{
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    if (!(halves[0] | halves[1]))
        return sizeof mask;
    size_t half = !halves[0];
    return 8 * half + (size_t)__builtin_ctzll(le64toh(half ? halves[1] : halves[0])) / 8;
}

/* The number of bytes before the first that `stops` picks, or of all. It reads none outside the text. */
__attribute__((always_inline)) static inline size_t lanes_span(struct bytes text, lane_mask (*stops)(lanes))
{
    lanes chunk = {0};
    if (text.size < sizeof chunk) {
        if (text.size)
            memcpy(&chunk, text.data, text.size);
        return bytes_take(text, lanes_first(stops(chunk))).size;
    }
    size_t last = text.size - sizeof chunk; /* this chunk may overlap the one before it */
    for (size_t at = 0; at < last; at += sizeof chunk) {
        memcpy(&chunk, text.data + at, sizeof chunk);
        size_t first = lanes_first(stops(chunk));
        if (first < sizeof chunk)
            return at + first;
    }
    memcpy(&chunk, text.data + last, sizeof chunk);
    return last + lanes_first(stops(chunk));
}
