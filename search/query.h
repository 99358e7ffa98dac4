/* Reads a page of the log through a filter, for pages, long polls, streams and webhooks alike. A rare match
 * could take a scan of the whole log, so a call does a bounded amount of work and says how far it got: no
 * filter holds a thread or a snapshot for long. Any thread may call. */
#pragma once

#include "search/timeline.h"
#include "search/unique.h"

struct item_cache;
struct search;

enum query_effort {
    EFFORT_QUICK = 2500,     /* a few milliseconds at most: fit for an event loop */
    EFFORT_PATIENT = 100000, /* for a worker */
};

enum visit_result {
    VISIT_KEEPS,
    VISIT_SKIPS, /* the event is dealt with, but is no part of the page */
    VISIT_STOPS, /* the page is full, and ends before the event */
};

struct item_query {
    const struct filter *filter;
    struct search *search; /* NULL where no index is kept */
    struct item_cache *cache;
    bool forward;
    bool by_date;    /* not forward: newest date_published first, instead of the log's order */
    uint64_t before; /* forward, and not 0: the log is taken to end before this event */
    size_t limit;
    size_t byte_limit; /* the page ends after the item that takes `out` past it */

    /* Each item is added to `out` as a JSON value. These two, if set, can frame it. Without `out`, items
     * are only counted. */
    struct buffer *out;
    void (*before_item)(struct buffer *out, const struct cursor *cursor);
    void (*after_item)(struct buffer *out);
    const char **members; /* if there are any, an item's object has only these */
    size_t member_count;
    bool with_text; /* and `content_text`, which is made from the item's HTML */

    /* If set, is shown each event that has been added to `out`, and its JSON there. Not with frames. */
    enum visit_result (*visit)(void *context, const struct loaded_event *loaded, struct bytes json);
    void *context;
};

struct item_page {
    size_t count;
    uint64_t reached;      /* the last event that was dealt with; head + 1 to go back from the end */
    uint64_t known_pruned; /* going forward: that keep-days has come this far is no loss to the reader */
    struct timeline_position reached_by_date; /* the same with `by_date`; at first TIMELINE_START */
    struct unique_progress unique;            /* for the event after that */
    enum {
        PAGE_UNFINISHED, /* the effort is spent: call again */
        PAGE_FULL,       /* going back, only if another item follows */
        PAGE_AT_END,
    } state;
};

/* Adds to a page from where it has reached. Going forward, ERROR_GONE says that pruning overtook it. */
bool items_query(struct txn *txn, const struct item_query *query, enum query_effort effort,
                 struct item_page *page, struct error *error);

/* Adds one event to `out`, as a page would have it. False, with nothing added, if its item is damaged. */
bool items_query_write(struct txn *txn, const struct item_query *query, const struct event *event,
                       const struct item *item);
