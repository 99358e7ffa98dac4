/* Subscription lists as OPML, read as leniently as feeds are. Pure; strings are as in document.h. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

struct opml_outline {
    const char *url; /* as written; "" for an outline that is neither a folder nor has an xmlUrl */
    const char *title;
    const char **tags; /* its folders from the outside in, then its categories; distinct */
    size_t tag_count;
    bool boost;
    const char *label; /* only written: what other readers show if the title is empty; NULL for the URL */
};

struct opml {
    struct opml_outline *outlines; /* in document order, duplicates included */
    size_t count;
    const char *repairs;
};

/* `content_type` may be NULL. Fails with ERROR_INVALID or ERROR_TOO_LARGE. */
bool opml_read(struct arena *arena, struct bytes body, const char *content_type, size_t max_nesting,
               struct opml *opml, struct error *error);

/* Writing, an outline at a time. opml_read() gives back exactly the title (an empty one too), tags and
 * boost that were written. An outline stands in the folder of its first tag, for other readers. */
void opml_write_start(struct buffer *out, const char *title);
void opml_write_outline(struct buffer *out, const struct opml_outline *outline);
void opml_write_end(struct buffer *out);
