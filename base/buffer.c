#include "base/buffer.h"

#include "base/memory.h"
#include "base/spill.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    TRUSTED_TOTAL = 512 * 1024,
    LEAST_ELEMENTS = 512,
};

void buffer_free(struct buffer *buffer)
{
    if (buffer->is_spilled)
        munmap(buffer->data, buffer->capacity);
    else
        free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->size + extra + 1; /* there is always room for a NUL */
    /* An article's worth is reached in three steps, and a large buffer has at most a third to spare. */
    size_t capacity = buffer->capacity;
    size_t usual = capacity < 4096 ? GREATER(4 * capacity, 256) : capacity + capacity / 2;
    capacity = GREATER(needed, usual);
    char *spilled = spill_map_scratch(capacity);
    if (!spilled && !buffer->is_spilled) {
        buffer->data = memory_resize(buffer->data, capacity);
        buffer->capacity = capacity;
        return;
    }
    struct buffer grown = {spilled ? spilled : memory_resize(NULL, capacity), buffer->size, capacity,
                           .is_spilled = spilled != NULL};
    if (buffer->data)
        memcpy(grown.data, buffer->data, buffer->size);
    buffer_free(buffer);
    *buffer = grown;
}

void *buffer_grow_array(struct buffer *buffer, size_t element_size, size_t count, size_t *capacity)
{
    *capacity = GREATER(2 * count, LEAST_ELEMENTS);
    buffer->size = count * element_size;
    buffer_reserve(buffer, (*capacity - count) * element_size);
    return buffer->data;
}

void buffer_add_piece(struct buffer *buffer, struct bytes piece, size_t total)
{
    size_t needed = buffer->size + piece.size;
    if (needed >= buffer->capacity && needed <= total)
        buffer_grow(buffer, LESSER(total, GREATER(4 * needed, TRUSTED_TOTAL)) - buffer->size);
    buffer_add(buffer, piece);
}

void buffer_add_number(struct buffer *buffer, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    buffer_add(buffer, (struct bytes){digits + start, sizeof digits - start});
}

void buffer_add_hex(struct buffer *buffer, struct bytes raw)
{
    static const char digits[] = "0123456789abcdef";
    char *out = buffer_reserve(buffer, 2 * raw.size);
    for (size_t i = 0; i < raw.size; i++) {
        out[2 * i] = digits[(unsigned char)raw.data[i] >> 4];
        out[2 * i + 1] = digits[raw.data[i] & 15];
    }
    buffer->size += 2 * raw.size;
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(buffer, 128);
    size_t room = buffer->capacity - buffer->size;
    int printed = vsnprintf(end, room, format, arguments);
    size_t size = printed < 0 ? 0 : (size_t)printed;
    if (size >= room)
        vsnprintf(buffer_reserve(buffer, size), size + 1, format, again);
    buffer->size += size;
    va_end(again);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}
