/* Hundreds of large bodies may arrive at once, so all replies share one memory budget.
 *
 * A body that finds the budget spent must wait, but if all waited none would finish. So one at a time may
 * exceed the budget, until it is freed. The first 128 KiB of a body never wait, so that large feeds do not
 * hold up small ones. The client's thread builds a reply; any thread may free it. */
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
