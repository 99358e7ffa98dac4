#include "net/loop/hosts.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

/* The loop wakes by the millisecond. Lateness up to that is made good, or high rates would not be reached. */
#define SLACK_US 1000

/* A hold is kept here until the store surely has it. */
#define HOLD_KEPT_US (MINUTE * 1000)

void hosts_init(struct hosts *hosts, uint64_t concurrency)
{
    *hosts = (struct hosts){.concurrency = concurrency};
    TAILQ_INIT(&hosts->turns);
}

void hosts_free(struct hosts *hosts)
{
    size_t position = 0;
    for (struct host *host; (host = table_next(&hosts->by_key, &position));)
        free(host);
    table_free(&hosts->by_key);
}

void hosts_add(struct hosts *hosts, struct bytes name, struct host_limits limits, struct net_request *request)
{
    uint64_t key = bytes_hash(name, 0);
    struct host *host = table_get(&hosts->by_key, key);
    if (!host) {
        host = memory_zeroed(sizeof *host);
        host->key = key;
        TAILQ_INIT(&host->requests);
        table_put(&hosts->by_key, key, host);
        TAILQ_INSERT_TAIL(&hosts->turns, host, turn);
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
        TAILQ_REMOVE(&hosts->turns, host, turn);
        TAILQ_INSERT_HEAD(&hosts->turns, host, turn);
    }
}

struct net_request *hosts_take(struct hosts *hosts, struct host *host)
{
    struct net_request *request = TAILQ_FIRST(&host->requests);
    if (request) {
        TAILQ_REMOVE(&host->requests, request, queue);
        hosts->queued--;
    }
    return request;
}

/* When its rate lets the next request start. */
static int64_t paced_until(const struct host *host)
{
    bool paced = host->limits.rate > 0 && host->started_us;
    return paced ? host->started_us + (int64_t)LESSER(1e6 / host->limits.rate, DAY * 1e3) : 0;
}

static bool has_room(const struct hosts *hosts, const struct host *host)
{
    return !TAILQ_EMPTY(&host->requests) && host->in_flight < host->limits.connections &&
           hosts->in_flight < hosts->concurrency;
}

/* True if it started any. */
static bool serve_host(struct hosts *hosts, struct host *host, int64_t now_us, hosts_starter *start,
                       void *context)
{
    uint64_t before = host->in_flight;
    while (has_room(hosts, host) && paced_until(host) <= now_us) {
        if (!start(context, host, hosts_take(hosts, host)))
            continue;
        host->started_us = GREATER(paced_until(host), now_us - SLACK_US);
        host->in_flight++;
        hosts->in_flight++;
    }
    return host->in_flight > before;
}

int64_t hosts_serve(struct hosts *hosts, int64_t now_us, hosts_starter *start, void *context)
{
    int64_t wake_us = HOSTS_NEVER;
    struct host *next = TAILQ_FIRST(&hosts->turns);
    for (size_t left = hosts->by_key.count; left && hosts->in_flight < hosts->concurrency; left--) {
        struct host *host = next;
        next = TAILQ_NEXT(host, turn);
        if (serve_host(hosts, host, now_us, start, context)) {
            TAILQ_REMOVE(&hosts->turns, host, turn);
            TAILQ_INSERT_TAIL(&hosts->turns, host, turn);
        }
        if (has_room(hosts, host)) {
            wake_us = LESSER(wake_us, paced_until(host));
        } else if (!host->in_flight && TAILQ_EMPTY(&host->requests) &&
                   now_us >= GREATER(paced_until(host), host->keep_until_us)) {
            TAILQ_REMOVE(&hosts->turns, host, turn);
            table_remove(&hosts->by_key, host->key);
            free(host);
        }
    }
    return wake_us;
}

void hosts_done(struct hosts *hosts, struct host *host)
{
    host->in_flight--;
    hosts->in_flight--;
}

void host_hold(struct host *host, int64_t until, int64_t now_us)
{
    host->held_until = GREATER(host->held_until, until);
    host->keep_until_us = now_us + HOLD_KEPT_US;
}
