/* A feed's HTML may carry scripts, and clients show it in their own pages. This makes it safe. Nothing is
 * copied through: tags and attributes are written anew from the allow-list in elements.c, and all text is
 * escaped. So the output is safe even where a browser would have split the input differently. */
#pragma once

#include "base/buffer.h"

/* Adds balanced HTML, with URLs made absolute against `base`. Stops early once `out` is larger than `limit`,
 * which many short links and a long base can bring about. */
void html_sanitise(struct buffer *out, struct bytes html, struct bytes base, size_t limit);

/* The same, but heeding no class or style: see DISPLAY_LITERAL. */
void html_sanitise_literal(struct buffer *out, struct bytes html, struct bytes base, size_t limit);

/* Adds the absolute URL that a browser would take `reference` for. Adds nothing, and returns false, if it is
 * empty or has a scheme that is not known to be harmless. */
bool html_add_safe_url(struct buffer *out, struct bytes base, struct bytes reference);

/* The same, but a reference that starts with the host of `site`, as "example.com/a" and "example.com:8080/a"
 * do, is taken to lack only its scheme. Adds nothing, and returns false, for any other reference. */
bool html_add_schemeless_url(struct buffer *out, struct bytes site, struct bytes reference);
