/* tidings's own lines are a log, in which any later line may edit or delete an item. So they wait in a
 * temporary file until all have been read, and then only the latest version of each item comes out. Memory
 * holds a few words for each item that has changed. A zeroed spool is empty and ready. One thread at a time.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "parser/export/article.h"

#include <stdio.h>

struct version_spool {
    FILE *file; /* has no name, and is made for the first version */
    uint64_t count;
    struct table latest; /* by item, unless it is known only in its first version */
    struct arena arena;
};

/* A key names an item only within `feed`, since two servers may use the same key. `owner` is handed back. */
bool version_spool_add(struct version_spool *spool, const char *feed, const struct export_article *article,
                       void *owner, struct error *error);

/* Calls `take` in the order of adding. The article has only `item`, `id` and `is_deleted`, and lasts until
 * the call returns. False if `take` was, or with `error` set. */
bool version_spool_each_latest(struct version_spool *spool,
                               bool (*take)(void *context, void *owner, const struct export_article *article),
                               void *context, struct error *error);

void version_spool_free(struct version_spool *spool);
