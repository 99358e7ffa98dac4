/* An export may be larger than memory. A splitter takes it in pieces of any size, and hands out the text of
 * one article at a time. It finds them in the array `entries` or `items` of an object, in a bare array, and
 * on lines of their own, and any number of these may follow each other. It does not parse them, so damage to
 * one loses no other. A zeroed splitter with its two functions set is ready. One thread at a time. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <iconv.h>

enum {
    EXPORT_MAX_ARTICLE = 8 << 20,
};

struct export_splitter {
    /* `text` is in UTF-8, or in the file's 8-bit charset, and lasts until the call returns. Lines count from
     * 1. If `take` returns false, the splitter stops. */
    bool (*take)(void *context, struct bytes text, uint64_t line);
    void (*skip)(void *context, const char *reason, uint64_t line);
    void *context;

    bool has_list;  /* there was an array for articles, though perhaps an empty one */
    uint64_t total; /* the greatest that a page of Miniflux has given for all pages together */

    /* The rest is private. */
    bool has_begun, is_utf16;
    iconv_t from_utf16;
    struct buffer undecoded, article;
    uint64_t newlines, article_line;
    size_t depth, article_depth; /* the latter is the depth inside the open article, or 0 */
    uint32_t lists;              /* bit n: the array that is open at depth n holds articles or pages */
    bool in_string, is_escaped, is_too_large;
    char previous, previous_mark; /* the latter is the last byte that was not white space */
};

/* False if `take` was, or with `error` set if the file cannot be an export. */
bool export_split(struct export_splitter *splitter, struct bytes piece, struct error *error);

/* Calls `skip` if the file was cut short. */
void export_split_end(struct export_splitter *splitter);

void export_splitter_free(struct export_splitter *splitter);
