/* Bodies and stored values may hold NUL and are too large to copy, so text travels as a pointer and a
 * size. A view owns nothing. Case and white space mean ASCII, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const char *data;
    size_t size;
};

#define BYTES(literal) ((struct bytes){"" literal, sizeof(literal) - 1})
/* The two arguments of printf's "%.*s". */
#define BYTES_FORMAT(view) (int)(view).size, (view).size ? (view).data : ""

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool ascii_is_alphanumeric(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c);
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c;
}

/* The value of a hexadecimal digit, or -1. */
static inline int ascii_hex_value(char c)
{
    c = ascii_lower(c);
    return ascii_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline bool ascii_is_hex_digit(char c)
{
    return ascii_hex_value(c) >= 0;
}

/* NULL gives the empty view. */
static inline struct bytes bytes_of(const char *string)
{
    return (struct bytes){string ? string : "", string ? strlen(string) : 0};
}

/* The view without its first `count` bytes, and those bytes alone. `count` may exceed its size. */
static inline struct bytes bytes_skip(struct bytes view, size_t count)
{
    return count < view.size ? (struct bytes){view.data + count, view.size - count}
                             : (struct bytes){view.size ? view.data + view.size : view.data, 0};
}

static inline struct bytes bytes_take(struct bytes view, size_t count)
{
    return (struct bytes){view.data, count < view.size ? count : view.size};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* These two give memcmp() the size of the affix, so that a literal is compared without a call. */
static inline bool bytes_start_with(struct bytes view, struct bytes prefix)
{
    return !prefix.size || (view.size >= prefix.size && memcmp(view.data, prefix.data, prefix.size) == 0);
}

static inline bool bytes_end_with(struct bytes view, struct bytes suffix)
{
    return view.size >= suffix.size && bytes_start_with(bytes_skip(view, view.size - suffix.size), suffix);
}

/* For C strings, of which NULL counts as empty. */
static inline bool string_is_empty(const char *string)
{
    return !string || !*string;
}

static inline bool string_equal(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

bool bytes_equal_any_case(struct bytes a, struct bytes b);
bool bytes_start_with_any_case(struct bytes view, struct bytes prefix);
struct bytes bytes_trim(struct bytes view);

/* The first occurrence, or NULL. */
const char *bytes_find(struct bytes view, struct bytes needle);

/* Returns what stands before the first `separator` (all, if there is none) and moves `rest` past it. */
struct bytes bytes_cut(struct bytes *rest, char separator);

/* Decimal digits and nothing else; false on overflow. */
bool bytes_to_number(struct bytes view, uint64_t *number);
/* One to sixteen hexadecimal digits and nothing else. */
bool bytes_hex_to_number(struct bytes view, uint64_t *number);

/* A fast hash that is the same in every release: the store keeps its values. It does not resist a chosen
 * collision; crypto.h has one that does. */
uint64_t bytes_hash(struct bytes view, uint64_t seed);
