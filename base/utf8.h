/* Text from outside may be invalid UTF-8, or hold controls that a terminal would obey. This checks, cuts
 * and cleans it with utf8proc. Overlong forms, surrogates and numbers above U+10FFFF are invalid. Any
 * thread may call. */
#pragma once

#include "base/buffer.h"

#define UTF8_REPLACEMENT 0xFFFD

/* The length of the character that `text` starts with, or 0 if it starts with none. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);

/* Adds one character. A surrogate, or a number above U+10FFFF, becomes U+FFFD. */
void utf8_encode(struct buffer *out, uint32_t code_point);

/* The length of the longest valid prefix. */
size_t utf8_valid_prefix(struct bytes text);

/* Adds `text` with U+FFFD in place of what is not UTF-8. Returns the number of replacements. */
size_t utf8_add_valid(struct buffer *out, struct bytes text);

/* The number of characters in valid text. */
size_t utf8_count(struct bytes text);

/* At most `size` bytes, cut between characters. */
struct bytes utf8_take(struct bytes text, size_t size);

/* The length of the characters at its start that cannot be seen: white space of any script, no-break spaces,
 * and marks of zero width. */
size_t utf8_blank_prefix(struct bytes text);

/* Adds `text` so that it is safe on a terminal or in a line of a log: control characters and direction
 * overrides become spaces, and invalid bytes U+FFFD. */
void utf8_add_printable(struct buffer *out, struct bytes text);
