/* libcurl says which sockets and timers it waits for, and leaves the waiting to its user. This is that event
 * loop: one epoll for all connection pools. One thread uses it; any may call sockets_wake(). */
#pragma once

#include "base/error.h"

#include <curl/curl.h>
#include <stdint.h>

/* The guard sees only new connections, so each policy has its own pool: a connection that was made under
 * one must never be reused under another. */
enum address_policy {
    ADDRESSES_GUARDED,
    ADDRESSES_FOR_STRANGERS,
    ADDRESSES_ANY, /* the only one without the guard, and the last */
    ADDRESS_POLICIES,
};

struct connection_pool {
    CURLM *multi;
    enum address_policy policy;
    int epoll;
    int64_t timer_us; /* when libcurl wants to run; INT64_MAX: it does not */
    size_t lookups;   /* of names, since its DNS cache was last emptied */
};

struct sockets {
    int epoll, wakeup;
    struct connection_pool pools[ADDRESS_POLICIES];
};

/* Close it even if this fails. */
bool sockets_open(struct sockets *sockets, uint64_t kept_connections, struct error *error);
void sockets_close(struct sockets *sockets);

/* Waits for the network, a wake or `until_us` on the steady clock, and lets libcurl work. */
void sockets_run(struct sockets *sockets, int64_t until_us);
void sockets_wake(struct sockets *sockets);

/* The next transfer that has ended, or NULL. */
CURL *sockets_next_ended(struct sockets *sockets, CURLcode *result);
