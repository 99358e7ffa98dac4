/* No host may get more connections or requests a second than its limits allow, and a busy host must not hold
 * up the others. So requests wait in a queue for each host, and the queues are served in turn. A host is
 * remembered only while it has requests, a rate to keep to, or a recent Retry-After.
 *
 * It does no I/O and reads no clock. One thread at a time may call. Requests stay their callers'. */
#pragma once

#include "base/table.h"
#include "net/client.h"

struct host_limits {
    uint64_t connections;
    double rate; /* 0: no limit */
};

struct net_host {
    uint64_t key;
    struct host_limits limits;
    TAILQ_HEAD(, net_request) requests;
    uint64_t in_flight;
    int64_t started_us; /* the latest request, on the steady clock; 0 if there was none */
    int64_t held_until; /* on the wall clock */
    int64_t keep_until_us;
    TAILQ_ENTRY(net_host) link;
};

struct host_queues {
    struct table by_key;
    TAILQ_HEAD(, net_host) round_robin;
    uint64_t concurrency, in_flight, queued;
};

#define HOST_QUEUES_NEVER INT64_MAX

void host_queues_init(struct host_queues *hosts, uint64_t concurrency);
void host_queues_free(struct host_queues *hosts);

/* The limits replace those that the host had. */
void host_queues_add(struct host_queues *hosts, struct bytes name, struct host_limits limits,
                     struct net_request *request);

/* True if the request was started, and will be reported to host_queues_done(); false if it was refused. */
typedef bool request_starter(void *context, struct net_host *host, struct net_request *request);

/* Hands over every request whose turn has come, one host after another. Returns when to call it again if
 * nothing else happens, or HOST_QUEUES_NEVER. */
int64_t host_queues_serve(struct host_queues *hosts, int64_t now_us, request_starter *start, void *context);

void host_queues_done(struct host_queues *hosts, struct net_host *host);

/* Takes the first request off the host's queue, out of turn; NULL if there is none. */
struct net_request *host_queues_take(struct host_queues *hosts, struct net_host *host);

void net_host_hold(struct net_host *host, int64_t until, int64_t now_us);
