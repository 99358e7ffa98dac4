/* UTF-8, strictly: no overlong forms, no surrogates, nothing above U+10FFFF. */
#pragma once

#include "base/buffer.h"

#define UTF8_REPLACEMENT 0xFFFD

/* The length of the character that `text` starts with, or 0 if it starts with none. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);

/* What is no character becomes U+FFFD. */
void utf8_encode(struct buffer *out, uint32_t code_point);

/* The length of the longest valid prefix. */
size_t utf8_valid_prefix(struct bytes text);

/* At most `size` bytes, cut between characters. */
struct bytes utf8_take(struct bytes text, size_t size);

/* Adds `text` so that it is safe on a terminal or in a line of a log: control characters and direction
 * overrides become spaces, and invalid bytes U+FFFD. */
void utf8_add_printable(struct buffer *out, struct bytes text);
