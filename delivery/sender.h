/* Delivers to one webhook at least once and in order: reads the log, stores the matching items as a batch,
 * and sends that until it is acknowledged. Its progress is in the store, so a sender can start at any point,
 * on any node. The sender loop owns senders, and only its thread calls these unless a comment says otherwise.
 */
#pragma once

#include "delivery/collect.h"
#include "delivery/pace.h"
#include "delivery/sender_loop.h"
#include "delivery/slots.h"

struct sender {
    struct sender_loop *loop;
    struct delivery *delivery;
    uint64_t id;
    bool is_registration;
    _Atomic uint64_t owner; /* whose turn its steps and attempts take */

    /* The sender loop's. */
    bool busy, ready; /* under its lock */
    struct turn in_ready;
    int64_t due_at; /* 0: never */

    /* The webhook as it was last seen. */
    uint64_t version;
    struct arena filter_arena;
    int64_t expires_at; /* of a registration; else 0 */
    int64_t retry_at;   /* of a refused batch, while it looks for events to add to that; else 0 */

    /* Its place in the log. A worker has these while the sender is busy reading. */
    struct consumer consumer;
    struct collection collection;
    struct error error;
    uint64_t position; /* ahead of the stored one by events that the filter of `version` has refused */
    int64_t save_at;   /* when to store that */
    int64_t read_at;   /* before this, reading is of no use */

    /* The attempt in flight, and then what must be told to the store. */
    struct arena attempt_arena;
    struct whole_push *whole_push; /* not NULL: the attempt has its slot, but no message yet */
    struct message message;
    struct net_reply *reply;
    uint64_t failures; /* before it */
    struct slot_claim slot;
    struct pacing pacing;
    struct delivery_command report;
    bool report_refused; /* the store could not write: it is offered again */
};

struct sender *sender_new(struct sender_loop *loop, struct delivery *delivery, const struct webhook *webhook);

/* Takes its next step. When the sender loop is `closing`, it only records what has happened. False once it
 * has no more to do here. */
bool sender_step(struct sender *sender, bool closing);

void sender_free(struct sender *sender);

/* What a sender asks of its loop. */

/* Whether this node delivers to that webhook. */
bool sender_loop_owns(struct store *store, uint64_t id);

/* Any thread may call. */
bool sender_loop_is_closing(const struct sender_loop *loop);

struct pacers *sender_loop_pacers(struct sender_loop *loop);

/* Schedules its next step. Any thread may call. */
void sender_loop_wake(struct sender *sender);
void sender_loop_wake_at(struct sender *sender, int64_t instant);

/* It takes no step between these two. The second wakes it, and any thread may call that. */
void sender_loop_begin_operation(struct sender *sender);
void sender_loop_end_operation(struct sender *sender);

/* An attempt needs a slot, as `slot` describes it. False if none is free: it is woken when one is. */
bool sender_loop_take_slot(struct sender *sender);
void sender_loop_return_slot(struct sender *sender);
