/* A field may arrive as plain text, as HTML, or with no word on which. This converts it to the form that
 * tidings serves: one line of plain text, or safe HTML. */
#pragma once

#include "base/buffer.h"

enum text_format {
    TEXT_PLAIN,
    TEXT_HTML,
    TEXT_EITHER,          /* as in an RSS title: HTML only where it unmistakably is */
    TEXT_HTML_IF_TAGGED,  /* as in an RSS description: HTML, unless guess_format() finds no tag in it */
    TEXT_WITH_REFERENCES, /* plain, but for references such as &amp; */
};

struct field_text {
    struct bytes source;
    enum text_format format;
    struct bytes base; /* of the URLs in it */
};

/* White space is trimmed, and each run of it becomes one space. */
void text_add_plain(struct buffer *out, const struct field_text *text);

/* The same for HTML, but heeding no class or style: see DISPLAY_LITERAL. */
void text_add_literal(struct buffer *out, struct bytes html);

/* `limit` is as for html_sanitise(). */
void text_add_html(struct buffer *out, const struct field_text *text, size_t limit);
