/* Decides which events a consumer wants, by all that needs no item's text; search/match.h adds the rest.
 * Indexes only say which events are worth asking about. Any thread may call. */
#pragma once

#include "catalog/subscriptions.h"
#include "items/filter_table.h"
#include "items/key.h"

/* Ready to apply. It points to nothing but its arena. An empty list filters nothing. */
struct filter {
    uint64_t *feeds;
    struct item_key *keys;
    struct selection *selections; /* one for each tag, or one for the subscriber alone */
    size_t feed_count, key_count, selection_count;
    const struct expression *expression; /* for `words`, or NULL: see search/match.h */
    uint64_t link;                       /* a link_hash(), or 0: likewise */
    enum uniqueness unique;              /* see search/unique.h */
    int64_t since, until;
    int64_t max_age; /* a duration, or 0 */
    bool skip_backfill;
    bool skip_imports; /* for the subscribers of an output, who would take them for news */
    bool updates;
    bool skip_minor;
    bool extensions; /* write items with that field */
    bool feed_events;
};

/* All but its words. */
struct filter filter_of(struct arena *arena, const struct item_filter *given);

/* Whether it lists its feeds itself, as `feed` or within keys. */
static inline bool filter_names_feeds(const struct filter *filter)
{
    return filter->feed_count || filter->key_count;
}

struct filter_position {
    size_t index;
    uint64_t in_selection, in_windows;
    bool at_windows; /* the entry's own feeds have been listed */
};

/* For a filter that names feeds or has selections: each feed whose events may pass, in no order and perhaps
 * twice, and then 0. `*position` starts zeroed. */
uint64_t filter_next_feed(const struct filter *filter, struct txn *txn, struct filter_position *position);

enum filter_result {
    FILTER_PASSES,
    FILTER_OTHER_FEED, /* the subscriber or tag does not cover it */
    FILTER_FAILS,
};

/* Ignores `expression`, `link` and `unique`. After a merge, it may change the event and its item into what
 * the filter's readers are shown: see view.h. */
enum filter_result filter_judge(const struct filter *filter, struct txn *txn, struct event *event,
                                struct item *item);

/* By `feed` alone, and by `key` alone. */
bool filter_admits_feed(const struct filter *filter, struct txn *txn, struct window stretch);
bool filter_admits_key(const struct filter *filter, struct item_key key);

/* False if no event of the span can pass. */
bool filter_admits_span(const struct filter *filter, const struct span *span);
