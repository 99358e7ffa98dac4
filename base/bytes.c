#include "base/bytes.h"

#include <xxhash.h>

bool bytes_equal_any_case(struct bytes a, struct bytes b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return false;
    return true;
}

bool bytes_start_with_any_case(struct bytes view, struct bytes prefix)
{
    return bytes_equal_any_case(bytes_take(view, prefix.size), prefix);
}

struct bytes bytes_trim(struct bytes view)
{
    while (view.size && ascii_is_space(view.data[0]))
        view = bytes_skip(view, 1);
    while (view.size && ascii_is_space(view.data[view.size - 1]))
        view.size--;
    return view;
}

const char *bytes_find(struct bytes view, struct bytes needle)
{
    return view.size ? memmem(view.data, view.size, needle.data, needle.size) : NULL;
}

struct bytes bytes_cut(struct bytes *rest, char separator)
{
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct bytes part = found ? bytes_take(*rest, (size_t)(found - rest->data)) : *rest;
    *rest = bytes_skip(bytes_skip(*rest, part.size), 1);
    return part;
}

bool bytes_to_number(struct bytes view, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < view.size; i++)
        if (!ascii_is_digit(view.data[i]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, view.data[i] - '0', &value))
            return false;
    *number = value;
    return view.size > 0;
}

bool bytes_hex_to_number(struct bytes view, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < view.size; i++) {
        if (!ascii_is_hex_digit(view.data[i]))
            return false;
        value = value << 4 | (uint64_t)ascii_hex_value(view.data[i]);
    }
    *number = value;
    return view.size > 0 && view.size <= 2 * sizeof value;
}

uint64_t bytes_hash(struct bytes view, uint64_t seed)
{
    return XXH3_64bits_withSeed(view.data, view.size, seed);
}
