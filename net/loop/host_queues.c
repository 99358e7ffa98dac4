#include "net/loop/host_queues.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

/* The loop wakes only to the millisecond. A start that is late by less counts as on time, or high rates would
 * never be reached. */
#define SLACK_US 1000

/* How long a Retry-After is remembered here. By then the caller has stored it, and reports it in the rule. */
#define HOLD_KEPT_US (MINUTE * 1000)

void host_queues_init(struct host_queues *hosts, uint64_t concurrency)
{
    *hosts = (struct host_queues){.concurrency = concurrency};
    TAILQ_INIT(&hosts->round_robin);
}

void host_queues_free(struct host_queues *hosts)
{
    size_t position = 0;
    for (struct net_host *host; (host = table_next(&hosts->by_key, &position));)
        free(host);
    table_free(&hosts->by_key);
}

void host_queues_add(struct host_queues *hosts, struct bytes name, struct host_limits limits,
                     struct net_request *request)
{
    uint64_t key = bytes_hash(name, 0);
    struct net_host *host = table_get(&hosts->by_key, key);
    if (!host) {
        host = memory_zeroed(sizeof *host);
        host->key = key;
        TAILQ_INIT(&host->requests);
        table_put(&hosts->by_key, key, host);
        TAILQ_INSERT_TAIL(&hosts->round_robin, host, link);
    }
    host->limits = limits;
    hosts->queued++;

    struct net_request *routine = request->urgent ? TAILQ_FIRST(&host->requests) : NULL;
    while (routine && routine->urgent)
        routine = TAILQ_NEXT(routine, queue);
    if (routine)
        TAILQ_INSERT_BEFORE(routine, request, queue);
    else
        TAILQ_INSERT_TAIL(&host->requests, request, queue);
    if (request->urgent) {
        TAILQ_REMOVE(&hosts->round_robin, host, link);
        TAILQ_INSERT_HEAD(&hosts->round_robin, host, link);
    }
}

struct net_request *host_queues_take(struct host_queues *hosts, struct net_host *host)
{
    struct net_request *request = TAILQ_FIRST(&host->requests);
    if (request) {
        TAILQ_REMOVE(&host->requests, request, queue);
        hosts->queued--;
    }
    return request;
}

/* When its rate lets the next request start. */
static int64_t paced_until(const struct net_host *host)
{
    bool paced = host->limits.rate > 0 && host->started_us;
    return paced ? host->started_us + (int64_t)LESSER(1e6 / host->limits.rate, DAY * 1e3) : 0;
}

static bool has_room(const struct host_queues *hosts, const struct net_host *host)
{
    return !TAILQ_EMPTY(&host->requests) && host->in_flight < host->limits.connections &&
           hosts->in_flight < hosts->concurrency;
}

/* True if it started any. */
static bool serve_host(struct host_queues *hosts, struct net_host *host, int64_t now_us,
                       request_starter *start, void *context)
{
    uint64_t before = host->in_flight;
    while (has_room(hosts, host) && paced_until(host) <= now_us) {
        if (!start(context, host, host_queues_take(hosts, host)))
            continue;
        host->started_us = GREATER(paced_until(host), now_us - SLACK_US);
        host->in_flight++;
        hosts->in_flight++;
    }
    return host->in_flight > before;
}

int64_t host_queues_serve(struct host_queues *hosts, int64_t now_us, request_starter *start, void *context)
{
    int64_t wake_us = HOST_QUEUES_NEVER;
    struct net_host *next = TAILQ_FIRST(&hosts->round_robin);
    for (size_t left = hosts->by_key.count; left && hosts->in_flight < hosts->concurrency; left--) {
        struct net_host *host = next;
        next = TAILQ_NEXT(host, link);
        if (serve_host(hosts, host, now_us, start, context)) {
            TAILQ_REMOVE(&hosts->round_robin, host, link);
            TAILQ_INSERT_TAIL(&hosts->round_robin, host, link);
        }
        if (has_room(hosts, host)) {
            wake_us = LESSER(wake_us, paced_until(host));
        } else if (!host->in_flight && TAILQ_EMPTY(&host->requests) &&
                   now_us >= GREATER(paced_until(host), host->keep_until_us)) {
            TAILQ_REMOVE(&hosts->round_robin, host, link);
            table_remove(&hosts->by_key, host->key);
            free(host);
        }
    }
    return wake_us;
}

void host_queues_done(struct host_queues *hosts, struct net_host *host)
{
    host->in_flight--;
    hosts->in_flight--;
}

void net_host_hold(struct net_host *host, int64_t until, int64_t now_us)
{
    host->held_until = GREATER(host->held_until, until);
    host->keep_until_us = now_us + HOLD_KEPT_US;
}
