/* A consumer that sees only items cannot tell a quiet feed from a dead one, nor learn that its user follows
 * another. This decides which changes to feeds and subscriptions are worth an event; items/ puts them into
 * the log. Inside a command. */
#pragma once

#include "catalog/subscriptions.h"

/* The store keeps these numbers. */
enum feed_event_kind {
    FEED_SUBSCRIBED,
    FEED_UNSUBSCRIBED,
    FEED_FAILING,
    FEED_RECOVERED,
    FEED_MOVED,
    FEED_EVENT_KINDS,
};

extern const char *const feed_event_names[FEED_EVENT_KINDS];

struct feed_event {
    enum feed_event_kind kind;
    uint64_t feed;
    const char *detail;

    /* Of a subscription, as it was at that moment. Else empty. */
    const char *subscriber;
    const char **tags;
    size_t tag_count;

    uint64_t merged_into;
};

/* A confirmed subscription has begun or ended. */
void feed_events_note_subscription(struct txn *txn, enum feed_event_kind kind,
                                   const struct subscription *subscription);

/* For feeds_reconcile(): `feed` is about to replace `before` in the store. */
void feed_events_note_change(struct txn *txn, const struct feed *before, struct feed *feed);
