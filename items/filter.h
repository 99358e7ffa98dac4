/* Which events a consumer wants. This is the one rule: indexes only say which events are worth asking about.
 */
#pragma once

#include "catalog/subscriptions.h"
#include "items/event_log.h"
#include "search/expression.h"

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
    bool has_selection, has_expression;
    struct selection selection;
    struct expression expression;
    int64_t since, until;
    bool skip_backfill;
    bool updates;
};

/* Fails with ERROR_INVALID if `words` cannot be searched for. */
bool filter_compile(struct arena *arena, const struct item_filter *given, struct filter *filter,
                    struct error *error);

/* An event under examination. Its words are worked out once, and only if they are needed. A zeroed
 * loaded_event is ready, and can be loaded again and again. */
struct loaded_event {
    struct txn *txn;
    struct event event;
    struct item item;
    bool has_words;
    struct words words;
    struct buffer members;
};

/* False if the event is not kept. */
bool loaded_event_load(struct loaded_event *loaded_event, struct txn *txn, uint64_t sequence);
const struct words *loaded_event_words(struct loaded_event *loaded_event);
void loaded_event_free(struct loaded_event *loaded_event);

enum filter_result {
    FILTER_PASSES,
    FILTER_OTHER_FEED, /* the subscriber or tag does not cover it */
    FILTER_FAILS,
};

enum filter_result filter_judge(const struct filter *filter, struct loaded_event *loaded_event);

/* False if no event of the span can pass. */
bool filter_admits_span(const struct filter *filter, const struct span *span);
