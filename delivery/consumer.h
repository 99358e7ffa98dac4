/* Pages, long polls, streams, webhooks and outputs all follow the log through a filter, and none of them may
 * hold up a thread that others share. So each is a consumer, which reads a page like this:
 *
 *     if (consumer_read(consumer, txn))    a few milliseconds, on the caller's thread, finish most pages
 *         use the page;
 *     else
 *         consumer_continue(consumer);     the pool goes on in slices, and then calls `was_read`
 *
 * Each slice has a snapshot of its own, waits for its owner's turn, and is read only if the page is still
 * wanted. An owner whose brief reads add up goes straight to the pool (allowance.h). At the log's end a
 * consumer can sleep until there is more for it.
 *
 * A consumer lives inside whatever it serves, and must not move. One thread has it at a time. */
#pragma once

#include "base/pool.h"
#include "delivery/delivery.h"
#include "delivery/thin.h"
#include "delivery/watch.h"

struct consumer;

struct consumer_type {
    size_t slices; /* after so many, the page is handed over even if it is PAGE_UNFINISHED */

    /* On a worker, before each slice. False ends the page as it is. */
    bool (*is_wanted)(struct consumer *consumer, struct txn *txn);

    /* On a worker, which does not touch the consumer again. It must end the snapshot. */
    void (*was_read)(struct consumer *consumer, struct txn *txn);

    /* On any thread, and under a lock: it must only arrange that the consumer reads again. */
    void (*wake)(struct consumer *consumer);

    bool waits_for_text; /* if its filter has words, it stops before an item whose text is to come: see thin.h
                          */
};

struct consumer {
    const struct consumer_type *type;
    struct delivery *delivery;
    struct error *error; /* where a failed read says why */

    /* Its user sets these up, and finds the result in `page`. */
    struct filter filter;
    struct item_query query;
    struct item_page page;
    struct thin_hold hold; /* with `until`, the page ends there and not at the log's end */

    bool from_oldest; /* it began at after=0, and has had no item yet, or only spared ones */
    bool is_behind;   /* its last page was unfinished, so a brief read would not get far */
    size_t slices;    /* that this page has had */
    struct pool_job job;
    struct buffer scratch;
    bool asleep;
    struct sleeper sleeper;
    struct thin_waiter waiter;
};

/* It reads forward and without limits, until its query is changed. Items are added to `out`. With NULL they
 * last only while the query's visitor sees them. For `owner`, see catalog/owner.h. */
void consumer_open(struct consumer *consumer, const struct consumer_type *type, struct delivery *delivery,
                   uint64_t owner, struct buffer *out, struct error *error);

/* Needed only by one that may have slept. `wake` is not called after it. */
void consumer_close(struct consumer *consumer);

/* After a change of its filter, or a move back: forgets what it has learnt of the events ahead. */
void consumer_start_over(struct consumer *consumer, uint64_t owner);

/* Moves to the cursor, or with NULL to the log's end. Fails as event_log_read_cursor() does, and with
 * ERROR_GONE if events that follow the cursor have been pruned. */
bool consumer_seek(struct consumer *consumer, struct txn *txn, const char *cursor, struct error *error);

/* Begins a page where the last one ended. True if it is finished or has failed; else consumer_continue() must
 * follow. If pruning overtakes a page that has items, it ends there, and the next one fails with ERROR_GONE.
 */
bool consumer_read(struct consumer *consumer, struct txn *txn);

/* Hands the consumer to the pool. */
void consumer_continue(struct consumer *consumer);

/* After a page: has `wake` called once there may be more. False if it must read again instead. One that is
 * held must also read again at `hold.until`. */
bool consumer_sleep(struct consumer *consumer);

/* Before it reads again. True if it slept at the log's end: it has then moved past what its filter refused.
 */
bool consumer_end_sleep(struct consumer *consumer);
