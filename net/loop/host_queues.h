/* No host may get more connections or requests a second than its limits allow, and neither a busy host nor a
 * crowd of slow ones may hold up the others. So requests wait in a queue for each host, the hosts are served
 * in turn, and each class of request has some slots that the other classes cannot take. A host is remembered
 * only while it has requests, a rate to keep to, or a recent Retry-After.
 *
 * It does no I/O and reads no clock. One thread at a time may call. Requests stay their callers'. */
#pragma once

#include "base/table.h"
#include "net/client.h"

/* In the order in which they get a free slot. */
enum request_class {
    REQUEST_URGENT,
    REQUEST_ROUTINE,
    REQUEST_SLOW,
    REQUEST_CLASSES,
};

static inline enum request_class request_class_of(const struct net_request *request)
{
    return request->urgent ? REQUEST_URGENT : request->slow ? REQUEST_SLOW : REQUEST_ROUTINE;
}

struct host_limits {
    uint64_t connections;
    double rate; /* 0: no limit */
};

struct net_host {
    uint64_t key;
    struct host_limits limits;
    TAILQ_HEAD(, net_request) requests;
    uint64_t queued[REQUEST_CLASSES], in_flight;
    int64_t started_us; /* the latest request, on the steady clock; 0 if there was none */
    int64_t held_until; /* in milliseconds on the steady clock, since the wall clock may be put back */
    int64_t keep_until_us;

    /* Which of the lists below it is on. */
    bool ready[REQUEST_CLASSES], changed;
    int64_t wake_us; /* 0: not sleeping */
    TAILQ_ENTRY(net_host) ready_link[REQUEST_CLASSES], changed_link, sleeping_link;
};

TAILQ_HEAD(net_host_list, net_host);

/* The lists spare host_queues_serve() from looking at every host. */
struct host_queues {
    struct table by_key;
    struct net_host_list ready[REQUEST_CLASSES]; /* have a request of that class that lacks only a slot */
    struct net_host_list changed;                /* may belong on other lists than they are on */
    struct net_host_list sleeping;               /* have something to do at `wake_us`, the soonest first */
    uint64_t slots, in_flight, queued;
    uint64_t in_flight_by_class[REQUEST_CLASSES];
};

#define HOST_QUEUES_NEVER INT64_MAX

/* `slots` is the most requests in flight to all hosts together. */
void host_queues_init(struct host_queues *hosts, uint64_t slots);
void host_queues_free(struct host_queues *hosts);

/* The limits replace those that the host had. */
void host_queues_add(struct host_queues *hosts, struct bytes name, struct host_limits limits,
                     struct net_request *request);
void host_queues_set_limits(struct host_queues *hosts, struct net_host *host, struct host_limits limits);

/* True if the request was started, and will be reported to host_queues_done(); false if it was refused. */
typedef bool request_starter(void *context, struct net_host *host, struct net_request *request);

/* Hands over every request whose turn has come, and forgets idle hosts. Returns when to call it again if
 * nothing else happens, or HOST_QUEUES_NEVER. */
int64_t host_queues_serve(struct host_queues *hosts, int64_t now_us, request_starter *start, void *context);

void host_queues_done(struct host_queues *hosts, struct net_host *host, const struct net_request *request);

/* Takes the first request off the host's queue, out of turn; NULL if there is none. */
struct net_request *host_queues_take(struct host_queues *hosts, struct net_host *host);

void net_host_hold(struct net_host *host, int64_t until, int64_t now_us);
