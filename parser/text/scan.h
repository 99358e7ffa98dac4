/* Parsing by index invites reads past the end. These helpers consume a view of text instead: each moves
 * `rest` past what it took, and none reads outside it. */
#pragma once

#include "base/bytes.h"

__attribute__((always_inline)) static inline bool scan_take(struct bytes *rest, struct bytes prefix)
{
    if (!bytes_start_with(*rest, prefix))
        return false;
    *rest = bytes_skip(*rest, prefix.size);
    return true;
}

static inline struct bytes scan_count(struct bytes *rest, size_t count)
{
    struct bytes taken = bytes_take(*rest, count);
    *rest = bytes_skip(*rest, count);
    return taken;
}

static inline struct bytes scan_while(struct bytes *rest, bool (*accepts)(char))
{
    size_t count = 0;
    while (count < rest->size && accepts(rest->data[count]))
        count++;
    return scan_count(rest, count);
}

static inline bool scan_space(struct bytes *rest)
{
    return scan_while(rest, ascii_is_space).size > 0;
}

/* Up to `stop`, which stays in `rest`; all if there is none. */
static inline struct bytes scan_until(struct bytes *rest, char stop)
{
    const char *found = rest->size ? memchr(rest->data, stop, rest->size) : NULL;
    return scan_count(rest, found ? (size_t)(found - rest->data) : rest->size);
}

/* Moves past the first `end`. If there is none, returns false and leaves `rest` as it is. */
static inline bool scan_past(struct bytes *rest, struct bytes end)
{
    const char *found = bytes_find(*rest, end);
    if (found)
        *rest = bytes_skip(*rest, (size_t)(found - rest->data) + end.size);
    return found;
}

/* What was taken from `start` to leave `rest`. */
static inline struct bytes scan_taken(struct bytes start, struct bytes rest)
{
    return bytes_take(start, start.size - rest.size);
}

/* The next byte, or NUL at the end. */
static inline char scan_peek(struct bytes rest)
{
    return rest.size ? rest.data[0] : '\0';
}

static inline bool scan_is_alphanumeric(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c);
}

static inline bool scan_is_not_space(char c)
{
    return !ascii_is_space(c);
}

/* The next run between white space; empty at the end. */
static inline struct bytes scan_word(struct bytes *rest)
{
    scan_space(rest);
    return scan_while(rest, scan_is_not_space);
}

/* Whether a list that white space separates holds `word`, in any case. */
static inline bool scan_has_word(struct bytes list, struct bytes word)
{
    for (struct bytes next; (next = scan_word(&list)).size;)
        if (next.size == word.size && bytes_equal_any_case(next, word))
            return true;
    return false;
}

/* Whether `needle` stands anywhere in `text`, in any case. */
static inline bool scan_contains(struct bytes text, struct bytes needle)
{
    for (; text.size >= needle.size; text = bytes_skip(text, 1))
        if (bytes_start_with_any_case(text, needle))
            return true;
    return false;
}
