/* Finds out how a body is encoded, and makes it UTF-8. Labels are often wrong, so the bytes have the first
 * word: a byte order mark, the zeros of UTF-16 and UTF-32, and being valid UTF-8 all beat any label. */
#pragma once

#include "base/buffer.h"
#include "parser/text/repairs.h"

/* Valid UTF-8 without a byte order mark: a view of `body` if it is that already, else of `storage`.
 * `content_type` may be NULL. */
struct bytes encoding_decode(struct buffer *storage, struct bytes body, const char *content_type,
                             struct repairs *repairs);

/* Adds what is valid UTF-8 as it is and reads other bytes as Windows-1252. Returns how many those were. */
size_t encoding_mend_utf8(struct buffer *out, struct bytes text);

/* What Windows-1252 has in place of the controls U+0080 to U+009F; any other character is itself. */
uint32_t encoding_windows_1252(uint32_t code_point);
