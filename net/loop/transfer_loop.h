/* A TLS handshake takes milliseconds of CPU, so one thread could make only a few hundred connections a
 * second. Transfers are therefore spread over several loops, each with its own connections. A loop runs the
 * transfers that it is given until they end, time out or are cancelled; it knows nothing of hosts and their
 * limits.
 *
 * One thread runs a loop. Any thread may add to it, or ask it to recheck. */
#pragma once

#include "net/loop/transfer.h"

#include <pthread.h>

struct transfer_loop {
    struct transfer_setup *setup;
    struct sockets sockets;
    atomic_bool recheck;

    pthread_mutex_t lock; /* guards the inbox */
    struct transfer_list inbox;

    struct transfer_list running;
    int64_t deadline_us; /* no running transfer's deadline is earlier */
};

/* Close it even if this fails. */
bool transfer_loop_open(struct transfer_loop *loop, struct transfer_setup *setup, uint64_t kept_connections,
                        struct error *error);
void transfer_loop_close(struct transfer_loop *loop);

/* The transfer starts in the next round. If another thread runs the loop and this returns true, wake it. */
bool transfer_loop_add(struct transfer_loop *loop, struct transfer *transfer);

/* Memory has been freed, or a purpose cancelled: the loop is to look at all its transfers. */
void transfer_loop_recheck(struct transfer_loop *loop);

/* One round, which waits until `until_us` at most. Transfers that end are appended to `ended`. */
void transfer_loop_run(struct transfer_loop *loop, int64_t until_us, struct transfer_list *ended);
