/* A commit costs as much as the pages that it touches. So all that an ordinary push changes about its
 * feed is in one small record, the feed's activity: its counts, its latest pushes and its latest events.
 * Any thread may read it. */
#pragma once

#include "catalog/feed.h"
#include "storage/tree.h"

enum {
    TAIL_EVENTS = 32,
};

struct activity {
    struct feed_activity counts;
    struct bytes pushes; /* the history of successful pushes, encoded by history.c */
    bool has_imports;    /* it has had items from an archive */
    size_t tail_count;
    /* An event's sequence above 16 bits: for a `new` one, a byte each of its id hash and fallback key. */
    uint64_t tail[TAIL_EVENTS];
};

/* All zero for a feed that has none yet. */
void activity_get(struct txn *txn, uint64_t feed, struct activity *activity);

/* Inside a command. */
void activity_put(struct txn *txn, uint64_t feed, const struct activity *activity);

/* A valid push has come, with or without items. */
void activity_note_push(struct txn *txn, uint64_t feed);

/* At most TAIL_EVENTS rising numbers, each written as its distance from the one before. */
void rising_layout(struct codec *codec, uint64_t *numbers, size_t *count);
