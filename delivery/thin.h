/* Some hubs, such as YouTube's, push an entry without its text, which the poll that follows brings. A webhook
 * cannot take back what it has sent, so one that filters by words must not judge such an item yet. It is held
 * before the item's event, and keeps its order, until a poll has listed the item or thin-wait has passed.
 *
 * A hold follows from the store and the clock alone, so it survives a restart and a move to another node. Any
 * thread may call. */
#pragma once

#include "search/query.h"

struct thin_pushes *thin_start(struct store *store, int64_t wait);

/* No one may be waiting. */
void thin_stop(struct thin_pushes *thin);

struct thin_hold {
    uint64_t cleared; /* no event up to this one is held */
    int64_t until;    /* not 0: the event after it is held, at most until then */
    uint64_t feed;    /* of that event */
};

/* Looks on from `hold->cleared`, until an event is held, the log ends or the effort is spent. */
void thin_find_hold(const struct thin_pushes *thin, struct txn *txn, const struct filter *filter,
                    enum query_effort effort, struct thin_hold *hold);

/* If the event brings a pushed item whose only edit so far came with the poll that a hold waits for: that
 * edit's sequence. Else 0. */
uint64_t thin_completing_edit(const struct thin_pushes *thin, const struct loaded_event *loaded);

/* It lives inside its consumer, and begins zeroed but for `wake`. */
struct thin_waiter {
    void (*wake)(struct thin_waiter *waiter); /* on the writer's thread, and under a lock */

    uint64_t feed;
    LIST_ENTRY(thin_waiter) link;
};

/* From now on the waiter is woken after each poll and push of this feed, and of no other. 0 is no feed. */
void thin_await(struct thin_pushes *thin, struct thin_waiter *waiter, uint64_t feed);
