/* Bounds the attempts in flight, and queues the claims that wait for a slot. Owners take turns, and none gets
 * more than its share (shares.h). Retries get at most half of the slots, which keeps the rest for endpoints
 * that work. One thread at a time. */
#pragma once

#include "base/shares.h"
#include "base/turns.h"

/* It begins zeroed. Its first four members must not change while it waits or holds a slot. */
struct slot_claim {
    uint64_t owner;
    bool is_retry;
    uint64_t host;     /* a hash of its host and port */
    size_t host_slots; /* the most that attempts to that host may hold; 0: any number */

    struct turns *queue; /* where it waits, or NULL */
    struct turn turn;
};

struct slots {
    struct shares all, retries;
    struct turns waiting, waiting_retries;
    struct table hosts; /* those with `host_slots` that hold any */
};

void slots_init(struct slots *slots, size_t limit);

/* No claim may wait or hold a slot. */
void slots_free(struct slots *slots);

/* False if the claim must wait: it is then queued, until slots_withdraw(). */
bool slots_take(struct slots *slots, struct slot_claim *claim);
void slots_withdraw(struct slot_claim *claim);

/* Calls `wake` for the claims that waited for its host, and should try again. */
void slots_return(struct slots *slots, struct slot_claim *claim, void (*wake)(struct slot_claim *claim));

/* The waiting claim whose turn it is, if a slot is free for it; else NULL. */
struct slot_claim *slots_next(const struct slots *slots);
