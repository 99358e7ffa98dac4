/* Whose turn it is: the queues of one purpose, a host each. A host is remembered only while it has requests,
 * a pace to keep or a fresh hold. It does no I/O and reads no clock. One thread at a time. */
#pragma once

#include "base/table.h"
#include "net/client.h"

struct host_limits {
    uint64_t connections;
    double rate; /* 0: no limit */
};

struct host {
    uint64_t key;
    struct host_limits limits;
    TAILQ_HEAD(, net_request) requests;
    uint64_t in_flight;
    int64_t started_us; /* the latest request, on the steady clock; 0 if there was none */
    int64_t held_until; /* on the wall clock */
    int64_t keep_until_us;
    TAILQ_ENTRY(host) turn;
};

struct hosts {
    struct table by_key;
    TAILQ_HEAD(, host) turns;
    uint64_t concurrency, in_flight, queued;
};

#define HOSTS_NEVER INT64_MAX

void hosts_init(struct hosts *hosts, uint64_t concurrency);
void hosts_free(struct hosts *hosts);

/* The limits replace those that the host had. */
void hosts_add(struct hosts *hosts, struct bytes name, struct host_limits limits,
               struct net_request *request);

/* True if the request was started, and will be reported to hosts_done(); false if it was refused. */
typedef bool hosts_starter(void *context, struct host *host, struct net_request *request);

/* Hands over every request whose turn has come, one host after another. Returns when to call it again if
 * nothing else happens, or HOSTS_NEVER. */
int64_t hosts_serve(struct hosts *hosts, int64_t now_us, hosts_starter *start, void *context);

void hosts_done(struct hosts *hosts, struct host *host);

/* Takes the first request off the host's queue, out of turn; NULL if there is none. */
struct net_request *hosts_take(struct hosts *hosts, struct host *host);

void host_hold(struct host *host, int64_t until, int64_t now_us);
