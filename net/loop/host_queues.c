#include "net/loop/host_queues.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

/* The loop wakes only to the millisecond. A start that is late by less counts as on time, or high rates would
 * never be reached. */
#define SLACK_US 1000

/* How long a Retry-After is remembered here. By then the caller has stored it, and reports it in the rule. */
#define HOLD_KEPT_US (MINUTE * 1000)

/* The sixteenths of all slots that are kept for each class. */
static const uint64_t reserved_sixteenths[REQUEST_CLASSES] = {
    [REQUEST_URGENT] = 1,
    [REQUEST_ROUTINE] = 2,
    [REQUEST_SLOW] = 1,
};

void host_queues_init(struct host_queues *hosts, uint64_t slots)
{
    *hosts = (struct host_queues){.slots = slots};
    for (size_t kind = 0; kind < REQUEST_CLASSES; kind++)
        TAILQ_INIT(&hosts->ready[kind]);
    TAILQ_INIT(&hosts->changed);
    TAILQ_INIT(&hosts->sleeping);
}

void host_queues_free(struct host_queues *hosts)
{
    size_t position = 0;
    for (struct net_host *host; (host = table_next(&hosts->by_key, &position));)
        free(host);
    table_free(&hosts->by_key);
}

static void mark_changed(struct host_queues *hosts, struct net_host *host)
{
    if (!host->changed)
        TAILQ_INSERT_TAIL(&hosts->changed, host, changed_link);
    host->changed = true;
}

void host_queues_set_limits(struct host_queues *hosts, struct net_host *host, struct host_limits limits)
{
    host->limits = limits;
    mark_changed(hosts, host);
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
    }
    host_queues_set_limits(hosts, host, limits);
    host->queued[request_class_of(request)]++;
    hosts->queued++;

    struct net_request *next = request->urgent ? TAILQ_FIRST(&host->requests) : NULL;
    while (next && next->urgent)
        next = TAILQ_NEXT(next, queue);
    if (next)
        TAILQ_INSERT_BEFORE(next, request, queue);
    else
        TAILQ_INSERT_TAIL(&host->requests, request, queue);
}

static void dequeue(struct host_queues *hosts, struct net_host *host, struct net_request *request)
{
    TAILQ_REMOVE(&host->requests, request, queue);
    host->queued[request_class_of(request)]--;
    hosts->queued--;
}

struct net_request *host_queues_take(struct host_queues *hosts, struct net_host *host)
{
    struct net_request *request = TAILQ_FIRST(&host->requests);
    if (request) {
        dequeue(hosts, host, request);
        mark_changed(hosts, host);
    }
    return request;
}

/* When its rate lets the next request start. */
static int64_t paced_until(const struct net_host *host)
{
    bool paced = host->limits.rate > 0 && host->started_us;
    return paced ? host->started_us + (int64_t)LESSER(1e6 / host->limits.rate, DAY * 1e3) : 0;
}

static void set_ready(struct host_queues *hosts, struct net_host *host, size_t kind, bool ready)
{
    if (ready && !host->ready[kind])
        TAILQ_INSERT_TAIL(&hosts->ready[kind], host, ready_link[kind]);
    else if (!ready && host->ready[kind])
        TAILQ_REMOVE(&hosts->ready[kind], host, ready_link[kind]);
    host->ready[kind] = ready;
}

/* Most hosts have the same rate, so the place is looked for from the end. */
static void set_wake(struct host_queues *hosts, struct net_host *host, int64_t wake_us)
{
    if (wake_us == host->wake_us)
        return;
    if (host->wake_us)
        TAILQ_REMOVE(&hosts->sleeping, host, sleeping_link);
    host->wake_us = wake_us;
    if (!wake_us)
        return;
    struct net_host *before = TAILQ_LAST(&hosts->sleeping, net_host_list);
    while (before && before->wake_us > wake_us)
        before = TAILQ_PREV(before, net_host_list, sleeping_link);
    if (before)
        TAILQ_INSERT_AFTER(&hosts->sleeping, before, host, sleeping_link);
    else
        TAILQ_INSERT_HEAD(&hosts->sleeping, host, sleeping_link);
}

/* Puts the host on the lists where it belongs, or frees it if there is nothing to remember. */
static void relist(struct host_queues *hosts, struct net_host *host, int64_t now_us)
{
    bool idle = !host->in_flight && TAILQ_EMPTY(&host->requests);
    int64_t wake_us = GREATER(paced_until(host), idle ? host->keep_until_us : 0);
    set_wake(hosts, host, wake_us > now_us ? wake_us : 0);

    bool may_start = !host->wake_us && host->in_flight < host->limits.connections;
    for (size_t kind = 0; kind < REQUEST_CLASSES; kind++)
        set_ready(hosts, host, kind, may_start && host->queued[kind]);
    if (idle && !host->wake_us) {
        table_remove(&hosts->by_key, host->key);
        free(host);
    }
}

/* Whether a slot is free, besides those that the other classes have reserved and are not using. */
static bool has_slot(const struct host_queues *hosts, size_t kind)
{
    uint64_t taken = hosts->in_flight_by_class[kind];
    for (size_t other = 0; other < REQUEST_CLASSES; other++)
        if (other != kind)
            taken +=
                GREATER(hosts->in_flight_by_class[other], hosts->slots / 16 * reserved_sixteenths[other]);
    return taken < hosts->slots;
}

/* Starts the host's oldest request that has a slot, whatever its class, so that a host that is always at its
 * limits still gets its slow requests done. The host then goes to the back of the ready lists. */
static void serve_host(struct host_queues *hosts, struct net_host *host, int64_t now_us,
                       request_starter *start, void *context)
{
    struct net_request *request = TAILQ_FIRST(&host->requests);
    while (!has_slot(hosts, request_class_of(request)))
        request = TAILQ_NEXT(request, queue);
    enum request_class kind = request_class_of(request);
    dequeue(hosts, host, request);
    if (start(context, host, request)) {
        host->started_us = GREATER(paced_until(host), now_us - SLACK_US);
        host->in_flight++;
        hosts->in_flight++;
        hosts->in_flight_by_class[kind]++;
    }
    for (size_t each = 0; each < REQUEST_CLASSES; each++)
        set_ready(hosts, host, each, false);
    relist(hosts, host, now_us);
}

int64_t host_queues_serve(struct host_queues *hosts, int64_t now_us, request_starter *start, void *context)
{
    struct net_host *host;
    while ((host = TAILQ_FIRST(&hosts->sleeping)) && host->wake_us <= now_us) {
        set_wake(hosts, host, 0);
        mark_changed(hosts, host);
    }
    while ((host = TAILQ_FIRST(&hosts->changed))) {
        TAILQ_REMOVE(&hosts->changed, host, changed_link);
        host->changed = false;
        relist(hosts, host, now_us);
    }
    for (size_t kind = 0; kind < REQUEST_CLASSES; kind++)
        while ((host = TAILQ_FIRST(&hosts->ready[kind])) && has_slot(hosts, kind))
            serve_host(hosts, host, now_us, start, context);

    /* If nothing is queued, forgetting a host can wait for the next call. */
    host = TAILQ_FIRST(&hosts->sleeping);
    return host && hosts->queued ? host->wake_us : HOST_QUEUES_NEVER;
}

void host_queues_done(struct host_queues *hosts, struct net_host *host, const struct net_request *request)
{
    host->in_flight--;
    hosts->in_flight--;
    hosts->in_flight_by_class[request_class_of(request)]--;
    mark_changed(hosts, host);
}

void net_host_hold(struct net_host *host, int64_t until, int64_t now_us)
{
    host->held_until = GREATER(host->held_until, until);
    host->keep_until_us = now_us + HOLD_KEPT_US;
}
