/* People move their subscriptions between readers as OPML. This writes such lists, and reads them as
 * leniently as feeds. It also reads a plain list of one address a line. Strings that it reads live in the
 * caller's arena, and are valid UTF-8. Any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

struct opml_outline {
    const char *url; /* as written; "" for an outline that looks like a feed, but has no xmlUrl */
    const char *title;
    const char **tags; /* its folders from the outside in, then its categories; distinct */
    size_t tag_count;
    bool boost;
    const char *label; /* for writing: shown in place of an empty title; NULL shows the URL */
    size_t line;       /* its number in a plain list; else 0 */
};

/* Other readers' settings, which tidings does not import, but which change what their user sees. */
enum opml_setting {
    OPML_FILTERS,
    OPML_DISABLED,
    OPML_SETTINGS,
};

struct opml_ignored {
    const char *url, *title; /* a folder has no URL, and the whole file has neither: they are "" */
    enum opml_setting setting;
};

struct opml {
    struct opml_outline *outlines; /* in document order, duplicates included */
    size_t count;
    struct opml_ignored *ignored;
    size_t ignored_count;
    const char *repairs;
    bool cut_short; /* the file's end is missing */
    bool is_plain;  /* it has addresses alone, and says nothing of titles, tags and boosts */
};

/* `content_type` may be NULL. Fails with ERROR_INVALID or ERROR_TOO_LARGE. */
bool opml_read(struct arena *arena, struct bytes body, const char *content_type, size_t max_nesting,
               struct opml *opml, struct error *error);

/* These write a list, one outline at a time. opml_read() gives back exactly the title (even an empty one),
 * tags and boost. For other readers, put each outline in a folder named after its first tag. */
void opml_write_start(struct buffer *out, const char *title);
void opml_write_outline(struct buffer *out, const struct opml_outline *outline);
/* Ends the folder `from` and begins `to`, unless they are the same. "" stands for no folder. */
void opml_write_folder(struct buffer *out, const char *from, const char *to);
void opml_write_end(struct buffer *out);
