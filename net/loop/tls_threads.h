/* Handshakes are most of what fetching costs, so https transfers run on several threads. A host's requests go
 * to the same thread, where its connections are kept; but a thread that has lately made more new connections
 * than another is passed over, so that the work is even however few the hosts are.
 *
 * Only the client's thread may call, except where it says otherwise. */
#pragma once

#include "net/loop/transfer_loop.h"

struct tls_threads;

/* The threads wake `client` when transfers have ended. NULL on failure. */
struct tls_threads *tls_threads_start(struct transfer_setup *setup, size_t count, uint64_t kept_connections,
                                      struct sockets *client, struct error *error);

/* From any thread, once no transfer is left. Takes NULL too. */
void tls_threads_stop(struct tls_threads *threads);

/* `host` is any hash of the host. */
void tls_threads_add(struct tls_threads *threads, uint64_t host, struct transfer *transfer);

/* Appends the transfers that have ended to `ended`. */
void tls_threads_collect(struct tls_threads *threads, struct transfer_list *ended);

/* transfer_loop_recheck() for each, from any thread. */
void tls_threads_recheck(struct tls_threads *threads);
