/* A field's text, in whichever form it came, as a line of plain text or as safe HTML. */
#pragma once

#include "base/buffer.h"

enum text_format {
    TEXT_PLAIN,
    TEXT_HTML,
    TEXT_EITHER, /* as in an RSS title: HTML only where it unmistakably is */
};

struct text {
    struct bytes source;
    enum text_format format;
    struct bytes base; /* of the URLs in it */
};

/* White space is trimmed, and each run of it becomes one space. */
void text_add_plain(struct buffer *out, const struct text *text);

/* `limit` is as for html_sanitise(). */
void text_add_html(struct buffer *out, const struct text *text, size_t limit);
