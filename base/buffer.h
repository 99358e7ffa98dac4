/* Output whose size is not known in advance is built in a buffer, which grows as needed. A zeroed buffer
 * is empty and ready; its owner calls buffer_free(). One thread at a time. */
#pragma once

#include "base/bytes.h"

#include <stdarg.h>

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool is_spilled; /* see spill_enter() */
};

void buffer_free(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t extra);

/* Empties a buffer that will be used again, and frees its memory if that has grown large. */
static inline void buffer_clear(struct buffer *buffer)
{
    if (buffer->capacity > 1 << 20)
        buffer_free(buffer);
    buffer->size = 0;
}

/* Room for `extra` more bytes at the end. The caller writes there and then adds to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || buffer->capacity - buffer->size <= extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

/* For a buffer that backs an array, of which `count` elements are in use. Makes room for at least one more,
 * and sets `capacity`. The array may move. */
void *buffer_grow_array(struct buffer *buffer, size_t element_size, size_t count, size_t *capacity);

static inline void buffer_add(struct buffer *buffer, struct bytes bytes)
{
    if (bytes.size) {
        memcpy(buffer_reserve(buffer, bytes.size), bytes.data, bytes.size);
        buffer->size += bytes.size;
    }
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer->size++;
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, bytes_of(string));
}

/* For a body that arrives in pieces, and whose sender has announced `total` bytes, or 0. That spares most of
 * the copying as it grows, but a false promise gets little memory. */
void buffer_add_piece(struct buffer *buffer, struct bytes piece, size_t total);

void buffer_add_number(struct buffer *buffer, uint64_t number);
void buffer_add_hex(struct buffer *buffer, struct bytes raw);
__attribute__((format(printf, 2, 3))) void buffer_format(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_format_list(struct buffer *buffer, const char *format,
                                                              va_list arguments);

/* Both views last until the buffer next changes. */
static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data ? buffer->data : "", buffer->size};
}

static inline const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}
