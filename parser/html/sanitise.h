/* HTML that is safe to show. Nothing is copied through: tags and attributes are written anew from the
 * allow-list in elements.c, and all text is escaped, so safety does not rest on how the input was split. */
#pragma once

#include "base/buffer.h"

/* Adds balanced HTML, with URLs made absolute against `base`. Stops early once `out` is larger than `limit`,
 * which many short links and a long base can bring about. */
void html_sanitise(struct buffer *out, struct bytes html, struct bytes base, size_t limit);

/* Adds the absolute URL that a browser would take `reference` for. Adds nothing, and returns false, if it is
 * empty or has a scheme that is not known to be harmless. */
bool html_add_safe_url(struct buffer *out, struct bytes base, struct bytes reference);
