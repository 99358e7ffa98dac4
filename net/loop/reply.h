/* A reply in the making, and the memory that all bodies share.
 *
 * A body that finds the budget spent must wait, but if all waited none would end. So one at a time may
 * overdraw, until it is freed. The start of a body never waits: large feeds do not hold up small ones. */
#pragma once

#include "base/budget.h"
#include "net/client.h"
#include "net/loop/sockets.h"

struct reply_memory {
    struct budget budget;
    _Atomic(struct reply *) overdrawer;
    atomic_bool returned; /* those that wait should try again */
    struct sockets *sockets;
};

struct reply {
    struct net_reply public;
    struct reply_memory *memory;
    struct buffer body;
    struct arena arena;
};

struct reply *reply_create(struct reply_memory *memory);

/* False, and nothing added, if it has to wait for memory. */
bool reply_add_body(struct reply *reply, struct bytes data);

void reply_read_headers(struct reply *reply, CURL *easy, int64_t longest_wait);
