/* The client's thread: it takes requests from an inbox, queues them by host, and runs their transfers. */
#include "net/client.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/url/url.h"
#include "net/loop/host_queues.h"
#include "net/loop/transfer.h"

#include <stdlib.h>

TAILQ_HEAD(request_list, net_request);

struct net {
    struct transfer_setup setup;
    struct arena arena;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the next four members */
    struct request_list inbox;
    unsigned cancelling; /* a bit for each purpose */
    bool stopping;
    struct net_status status;

    /* Only the client's thread uses these. */
    struct host_queues hosts[NET_PURPOSES];
    LIST_HEAD(, transfer) transfers;
    int64_t deadline_us; /* no transfer's deadline is earlier */
};

static bool has_host_limits(enum net_purpose purpose)
{
    return purpose == NET_POLL || purpose == NET_HUB || purpose == NET_CALLBACK;
}

/* Whether a reply pauses all requests to its host. A site's 503 may be about one feed; a hub's is about all.
 */
static bool holds_host(enum net_purpose purpose, int64_t status)
{
    return purpose == NET_HUB ? status == 429 || status == 503 : purpose == NET_POLL && status == 429;
}

static struct host_rule rule_for(const struct net *net, const struct net_request *request)
{
    const struct net_options *options = &net->setup.options;
    struct host_rule rule = {.rate = -1};
    if (options->find_rule)
        options->find_rule(options->context, url_host(request->url), &rule);
    return rule;
}

static struct host_limits limits_of(const struct net *net, uint64_t connections, double rate)
{
    return (struct host_limits){connections ? connections : net->setup.options.host_connections,
                                rate < 0 ? net->setup.options.host_rate : rate};
}

size_t net_host_window(const struct net *net, uint64_t connections, double rate)
{
    /* Without a rate, a connection's next request should be at hand the moment that it comes free. */
    struct host_limits limits = limits_of(net, connections, rate);
    return LESSER(limits.connections, net->setup.options.concurrency) * (limits.rate > 0 ? 1 : 2);
}

bool net_may_reach(const struct net *net, const char *url, struct error *error)
{
    struct bytes host = url_host(url);
    struct address address;
    return !address_parse(host, &address) || address_guard(&net->setup.allowed, host, &address, error);
}

bool net_may_hand_on(const struct net *net, const char *url, struct error *error)
{
    struct bytes host = url_host(url);
    if (!bytes_equal(host, BYTES("localhost")) && !bytes_end_with(host, BYTES(".localhost")))
        return net_may_reach(net, url, error);
    struct address loopback = address_from_ipv4((unsigned char[]){127, 0, 0, 1});
    return address_guard(&net->setup.allowed, host, &loopback, error);
}

static void refuse(struct net *net, struct net_request *request, const struct error *error, int64_t retry_at)
{
    struct net_reply *reply = &reply_create(&net->setup.memory)->public;
    reply->error = *error;
    reply->retry_at = retry_at;
    request->done(request, reply);
}

static void refuse_for_hold(struct net *net, struct net_request *request, int64_t until)
{
    struct buffer time = {0};
    struct error error;
    clock_format(&time, until);
    error_set(&error, ERROR_TOLD_TO_WAIT, "%.*s asked for no requests until %s (Retry-After)",
              BYTES_FORMAT(url_host(request->url)), buffer_string(&time));
    buffer_free(&time);
    refuse(net, request, &error, until);
}

static bool is_permitted(struct net *net, const struct net_request *request, const struct host_rule *rule,
                         struct error *error)
{
    if (request->trusted)
        return true;
    if (*rule->blocked_domain)
        return error_set(error, ERROR_DOMAIN_BLOCKED,
                         "the domain %s is blocked; an admin can lift that with DELETE /v1/domains/%s",
                         rule->blocked_domain, rule->blocked_domain);
    return !net->setup.routes.list[request->egress].proxy || net_may_hand_on(net, request->url, error);
}

/* Blocks and holds are looked up at the last moment, so that they also stop what was queued before them. */
static bool start_request(void *context, struct net_host *host, struct net_request *request)
{
    struct net *net = context;
    struct error error;
    struct host_rule rule = rule_for(net, request);
    if (!is_permitted(net, request, &rule, &error)) {
        refuse(net, request, &error, 0);
        return false;
    }
    int64_t until = GREATER(host->held_until, request->purpose == NET_POLL ? rule.polls_held_until : 0);
    if (until > clock_now()) {
        refuse_for_hold(net, request, until);
        return false;
    }
    struct transfer *transfer = transfer_start(&net->setup, request, host);
    LIST_INSERT_HEAD(&net->transfers, transfer, link);
    net->deadline_us = LESSER(net->deadline_us, transfer->deadline_us);
    return true;
}

static void end_transfer(struct net *net, struct transfer *transfer, CURLcode result)
{
    struct net_request *request = transfer->request;
    struct net_host *host = transfer->host;
    struct host_queues *hosts = &net->hosts[request->purpose];
    LIST_REMOVE(transfer, link);
    struct net_reply *reply = transfer_end(transfer, result);
    host_queues_done(hosts, host);

    bool holds = holds_host(request->purpose, reply->status) && reply->retry_at > clock_now();
    if (holds)
        net_host_hold(host, reply->retry_at, clock_steady_us());
    request->done(request, reply);
    while (holds && (request = host_queues_take(hosts, host)))
        refuse_for_hold(net, request, host->held_until);
}

static void enqueue(struct net *net, struct net_request *request)
{
    struct host_limits limits = {.connections = UINT64_MAX};
    struct bytes host = url_host(request->url);
    if (has_host_limits(request->purpose)) {
        struct host_rule rule = rule_for(net, request);
        limits = limits_of(net, rule.connections, rule.rate);
    }
    host_queues_add(&net->hosts[request->purpose],
                    request->purpose == NET_POLL ? host : url_authority(request->url), limits, request);
}

static void cancel_requests(struct net *net, enum net_purpose purpose)
{
    const struct error stopping = {ERROR_UNAVAILABLE, "the server is stopping"};
    struct host_queues *hosts = &net->hosts[purpose];
    for (struct net_host *host = TAILQ_FIRST(&hosts->round_robin); host; host = TAILQ_NEXT(host, link))
        for (struct net_request *request; (request = host_queues_take(hosts, host));)
            refuse(net, request, &stopping, 0);

    for (struct transfer *transfer = LIST_FIRST(&net->transfers), *next; transfer; transfer = next) {
        next = LIST_NEXT(transfer, link);
        if (transfer->request->purpose == purpose) {
            transfer->reply->public.error = stopping;
            end_transfer(net, transfer, CURLE_ABORTED_BY_CALLBACK);
        }
    }
}

/* False once the client is to stop. */
static bool take_inbox(struct net *net)
{
    struct request_list arrived = TAILQ_HEAD_INITIALIZER(arrived);
    pthread_mutex_lock(&net->lock);
    TAILQ_CONCAT(&arrived, &net->inbox, queue);
    unsigned cancelling = net->cancelling;
    bool stopping = net->stopping;
    pthread_mutex_unlock(&net->lock);

    for (struct net_request *request; (request = TAILQ_FIRST(&arrived));) {
        TAILQ_REMOVE(&arrived, request, queue);
        enqueue(net, request);
    }
    for (enum net_purpose purpose = 0; purpose < NET_PURPOSES; purpose++)
        if (cancelling & 1U << purpose)
            cancel_requests(net, purpose);
    return !stopping;
}

/* Resumes the transfers that wait for memory, if some has been freed, and ends those past their deadline. */
static void resume_or_time_out(struct net *net)
{
    int64_t now_us = clock_steady_us();
    if (!atomic_exchange(&net->setup.memory.returned, false) && now_us < net->deadline_us)
        return;
    net->deadline_us = INT64_MAX;
    for (struct transfer *transfer = LIST_FIRST(&net->transfers), *next; transfer; transfer = next) {
        next = LIST_NEXT(transfer, link);
        CURLcode result = transfer_resume(transfer);
        if (result == CURLE_OK && !transfer->paused_us && transfer->deadline_us <= now_us)
            result = CURLE_OPERATION_TIMEDOUT;
        if (result != CURLE_OK)
            end_transfer(net, transfer, result);
        else if (!transfer->paused_us)
            net->deadline_us = LESSER(net->deadline_us, transfer->deadline_us);
    }
}

/* Returns when a host's rate next lets a request start. */
static int64_t serve_hosts(struct net *net)
{
    int64_t wake_us = HOST_QUEUES_NEVER;
    struct net_status status = {0};
    for (size_t purpose = 0; purpose < NET_PURPOSES; purpose++) {
        int64_t next_us = host_queues_serve(&net->hosts[purpose], clock_steady_us(), start_request, net);
        wake_us = LESSER(wake_us, next_us);
        status.queued[purpose] = net->hosts[purpose].queued;
        status.in_flight[purpose] = net->hosts[purpose].in_flight;
    }
    pthread_mutex_lock(&net->lock);
    net->status = status;
    pthread_mutex_unlock(&net->lock);
    return wake_us;
}

static void *run(void *argument)
{
    struct net *net = argument;
    while (take_inbox(net)) {
        int64_t wake_us = serve_hosts(net);
        sockets_run(&net->setup.sockets, LESSER(wake_us, net->deadline_us));
        CURLcode result;
        for (CURL *easy; (easy = sockets_next_ended(&net->setup.sockets, &result));)
            end_transfer(net, transfer_of(easy), result);
        resume_or_time_out(net);
    }
    return NULL;
}

static void net_free(struct net *net)
{
    for (size_t purpose = 0; purpose < NET_PURPOSES; purpose++)
        host_queues_free(&net->hosts[purpose]);
    sockets_close(&net->setup.sockets);
    ca_store_close(&net->setup.authorities);
    curl_global_cleanup();
    pthread_mutex_destroy(&net->lock);
    arena_free(&net->arena);
    free(net);
}

static bool set_up(struct transfer_setup *setup, struct arena *arena, struct error *error)
{
    const struct net_options *options = &setup->options;
    setup->memory.budget.limit = options->memory;
    setup->memory.sockets = &setup->sockets;
    setup->user_agent = string_is_empty(options->contact_url)
                            ? NET_PRODUCT
                            : arena_format(arena, NET_PRODUCT " (+%s)", options->contact_url);
    if (!sockets_open(&setup->sockets, options->concurrency, error))
        return false;
    if (!cidr_list_parse(arena, options->allow_net, &setup->allowed, error))
        return error_set(error, ERROR_INVALID, "allow-net: %s", error->detail);
    return egress_parse(arena, options->source_addresses, options->proxies, &setup->routes, error) &&
           ca_store_open(&setup->authorities, options->ca_file, error);
}

struct net *net_start(const struct net_options *options, struct error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        error_set(error, ERROR_SYSTEM, "cannot start libcurl");
        return NULL;
    }
    struct net *net = memory_zeroed(sizeof *net);
    net->setup.options = *options;
    net->deadline_us = INT64_MAX;
    pthread_mutex_init(&net->lock, NULL);
    TAILQ_INIT(&net->inbox);
    for (enum net_purpose purpose = 0; purpose < NET_PURPOSES; purpose++)
        host_queues_init(&net->hosts[purpose], has_host_limits(purpose) ? options->concurrency : UINT64_MAX);
    if (!set_up(&net->setup, &net->arena, error)) {
        net_free(net);
        return NULL;
    }
    net->thread = thread_start("net", run, net);
    return net;
}

void net_cancel(struct net *net, enum net_purpose purpose)
{
    pthread_mutex_lock(&net->lock);
    net->cancelling |= 1U << purpose;
    pthread_mutex_unlock(&net->lock);
    sockets_wake(&net->setup.sockets);
}

void net_stop(struct net *net)
{
    pthread_mutex_lock(&net->lock);
    net->stopping = true;
    pthread_mutex_unlock(&net->lock);
    sockets_wake(&net->setup.sockets);
    pthread_join(net->thread, NULL);
    net_free(net);
}

void net_send(struct net *net, struct net_request *request)
{
    /* The wake is under the lock: once the request is done, its owner may stop the client. */
    pthread_mutex_lock(&net->lock);
    if (TAILQ_EMPTY(&net->inbox))
        sockets_wake(&net->setup.sockets);
    TAILQ_INSERT_TAIL(&net->inbox, request, queue);
    pthread_mutex_unlock(&net->lock);
}

struct awaited_request {
    struct net_request request;
    struct net_reply *reply;
    struct wakeup wakeup;
};

static void wake_waiter(struct net_request *request, struct net_reply *reply)
{
    struct awaited_request *awaited = CONTAINER_OF(request, struct awaited_request, request);
    awaited->reply = reply;
    wakeup_close(&awaited->wakeup);
}

struct net_reply *net_fetch(struct net *net, const struct net_request *request)
{
    struct awaited_request awaited = {.request = *request};
    awaited.request.done = wake_waiter;
    wakeup_init(&awaited.wakeup);
    net_send(net, &awaited.request);
    while (wakeup_wait(&awaited.wakeup, HOUR))
        continue;
    wakeup_destroy(&awaited.wakeup);
    return awaited.reply;
}

size_t net_egress_count(const struct net *net)
{
    return net->setup.routes.count;
}

const char *net_egress_name(const struct net *net, size_t route)
{
    return net->setup.routes.list[route].name;
}

void net_status(struct net *net, struct net_status *status)
{
    pthread_mutex_lock(&net->lock);
    *status = net->status;
    pthread_mutex_unlock(&net->lock);
    status->body_bytes = net->setup.memory.budget.used;
}
