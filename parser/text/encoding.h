/* Feeds come in any charset, and their two labels (the Content-Type header, and the XML declaration or HTML
 * meta element) are often missing or disagree. This module picks one charset by the table in docs/feeds.md,
 * and converts the body to UTF-8 with it. Any thread may call. */
#pragma once

#include "base/buffer.h"
#include "parser/text/repairs.h"

/* Returns valid UTF-8 without a byte order mark: a view of `body` if it is that already, else of `storage`,
 * which must be empty. Bytes that do not fit the charset become U+FFFD. `content_type` may be NULL. */
struct bytes encoding_decode(struct buffer *storage, struct bytes body, const char *content_type,
                             struct repairs *repairs);
