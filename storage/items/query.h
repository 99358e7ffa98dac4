/* Pages of the log, filtered. Long polls, streams and webhooks all read through here. */
#pragma once

#include "storage/items/log.h"

struct search;

/* Empty strings, 0 and DATE_ABSENT filter nothing. */
struct item_filter {
    uint64_t feed;
    const char *subscriber;
    const char *tag;
    const char *words; /* `q` */
    int64_t since, until;
    bool skip_backfill;
    bool updates;
};

struct item_query {
    struct item_filter filter;
    uint64_t from; /* left out; head + 1 to go back from the end */
    bool forward;
    size_t limit;
    size_t byte_limit; /* the page ends after the item that passes it */

    /* Each item is added to `out` as a JSON value. These two, if set, can frame it. */
    struct buffer *out;
    void (*before_item)(struct buffer *out, const struct cursor *cursor);
    void (*after_item)(struct buffer *out);
};

struct item_page {
    size_t count;
    uint64_t reached; /* the `from` of the next page */
    bool at_end;      /* no event lies beyond it */
};

/* Fails with ERROR_INVALID if `words` cannot be searched for. */
bool item_filter_check(const struct item_filter *filter, struct error *error);

/* `search` is NULL where no index is kept. Going forward it fails with ERROR_GONE if `from` is pruned past.
 */
bool items_query(struct txn *txn, struct search *search, const struct item_query *query,
                 struct item_page *page, struct error *error);
