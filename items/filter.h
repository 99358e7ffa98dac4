/* Pages, streams and webhooks must agree on which events a consumer wants, so this is the one rule; an index
 * only says which events are worth testing. Text queries are added by search/match.h. Any thread may call. */
#pragma once

#include "catalog/subscriptions.h"
#include "items/event_log.h"

/* As a user gave it. Empty strings, 0 and DATE_ABSENT filter nothing. */
struct item_filter {
    uint64_t feed;
    const char *subscriber;
    const char *tag;
    const char *words;    /* `q` */
    int64_t since, until; /* since <= date_published < until */
    bool skip_backfill;
    bool updates;
};

#define ITEM_FILTER_NONE ((struct item_filter){.since = DATE_ABSENT, .until = DATE_ABSENT})

/* Ready to apply. It points to nothing but its arena. */
struct filter {
    uint64_t feed;
    bool has_selection;
    struct selection selection;
    const struct expression *expression; /* for `words`, or NULL: see search/match.h */
    int64_t since, until;
    bool skip_backfill;
    bool updates;
};

/* Leaves `expression` NULL. */
struct filter filter_of(const struct item_filter *given);

enum filter_result {
    FILTER_PASSES,
    FILTER_OTHER_FEED, /* the subscriber or tag does not cover it */
    FILTER_FAILS,
};

/* Ignores `expression`. */
enum filter_result filter_judge(const struct filter *filter, struct txn *txn, const struct event *event,
                                const struct item *item);

/* False if no event of the span can pass. */
bool filter_admits_span(const struct filter *filter, const struct span *span);
