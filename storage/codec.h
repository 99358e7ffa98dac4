/* Records and commands must become bytes and be read back, and a separate encoder and decoder drift apart. So
 * one function, a layout, names a value's fields in order, and serves for both:
 *
 *     static void pair_layout(struct codec *codec, void *value)
 *     {
 *         struct pair *pair = value;
 *         codec_u64(codec, &pair->id);
 *         codec_string(codec, &pair->name);
 *     }
 *
 * Numbers are LEB128 varints, signed ones zigzagged. Bytes are a length and the data; strings also end in a
 * NUL, so both are read in place. Fields past the end of the input read as zero or "": a later release may
 * add fields at the end of a record, or of a part written with codec_part(), without a migration.
 *
 * A codec keeps no shared state, so any thread may use one. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <endian.h>

struct codec {
    struct buffer *out; /* NULL when reading */
    struct bytes in;
    struct arena *arena;
    bool damaged;
};

typedef void codec_layout(struct codec *codec, void *value);

void codec_write(struct buffer *out, codec_layout *layout, const void *value);

/* Sets every field that the layout names. Arrays come from `arena`. False if the bytes are damaged. */
bool codec_read(struct bytes in, struct arena *arena, codec_layout *layout, void *value);

void codec_u64(struct codec *codec, uint64_t *value);
void codec_i64(struct codec *codec, int64_t *value);
void codec_bool(struct codec *codec, bool *value);
void codec_real(struct codec *codec, double *value);
void codec_date(struct codec *codec, int64_t *value);  /* an instant or DATE_ABSENT */
void codec_hash(struct codec *codec, uint64_t *value); /* 8 bytes, little-endian */
void codec_raw(struct codec *codec, void *value, size_t size);
void codec_bytes(struct codec *codec, struct bytes *value);
void codec_string(struct codec *codec, const char **value); /* NULL is written as "" */
void codec_strings(struct codec *codec, const char ***values, size_t *count);

/* A nested value with its length in front, so that fields can be added to it later. */
void codec_part(struct codec *codec, codec_layout *layout, void *value);

/* A count and the elements. Returns the array: a new one when reading. */
void *codec_array(struct codec *codec, void *array, size_t *count, size_t size, codec_layout *layout);

/* An enum with values below `limit`; any other is damage. */
unsigned codec_choice(struct codec *codec, unsigned value, unsigned limit);
#define CODEC_ENUM(codec, field, limit)                                                                      \
    ((codec)->out ? (void)codec_choice(codec, field, limit) : (void)((field) = codec_choice(codec, 0, limit)))
#define CODEC_ARRAY(codec, array, count, layout)                                                             \
    ((codec)->out ? (void)codec_array(codec, (void *)(array), &(count), sizeof *(array), layout)             \
                  : (void)((array) = codec_array(codec, NULL, &(count), sizeof *(array), layout)))
