/* The client's thread. It takes requests from an inbox, queues them by host, and starts each when its turn
 * comes: on the TLS threads if it may cost much, as https and slow downloads do, and else on its own loop. */
#include "net/client.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/url/url.h"
#include "net/loop/downgrades.h"
#include "net/loop/host_queues.h"
#include "net/loop/tls_threads.h"

#include <stdlib.h>

/* How soon a changed rule reaches the requests that are already queued. */
#define RULES_REREAD_US (SECOND / 5 * 1000)
#define PROBE_TIMEOUT (10 * SECOND)

enum {
    MAX_TLS_THREADS = 16,
    DESCRIPTORS_PER_THREAD = 48, /* a loop takes eight, and is of no use without connections */
};

TAILQ_HEAD(request_list, net_request);

struct net {
    struct transfer_setup setup;
    struct arena arena;
    pthread_t thread;
    struct transfer_loop loop;
    struct tls_threads *tls_threads;

    pthread_mutex_t lock; /* guards the next three members */
    struct request_list inbox;

    bool stopping;
    struct net_status status;

    /* Only the client's thread uses these. */
    struct host_queues hosts[NET_PURPOSES];
    struct transfer_list spooled; /* ended, but waiting for memory. They keep their slots meanwhile */
    struct downgrades downgrades;
    int64_t rules_read_us;
};

static bool has_host_limits(enum net_purpose purpose)
{
    return purpose == NET_POLL || purpose == NET_HUB || purpose == NET_CALLBACK;
}

/* Whether a reply pauses all requests to its host. A site's 503 may be about one feed; a hub's is about all.
 */
static bool holds_host(const struct net_request *request, int64_t status)
{
    enum net_purpose purpose = request->purpose;
    return purpose == NET_HUB ? status == 429 || status == 503
                              : purpose == NET_POLL && status == 429 && !request->own_account;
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

static bool may_reach(const struct allowed_ranges *allowed, const char *url, struct error *error)
{
    struct bytes host = url_host(url);
    struct address address;
    return !address_parse(host, &address) || address_guard(allowed, host, &address, error);
}

static bool may_hand_on(const struct allowed_ranges *allowed, const char *url, struct error *error)
{
    struct bytes host = url_host(url);
    if (!host_is_within(host, BYTES("localhost")))
        return may_reach(allowed, url, error);
    struct address loopback = address_from_ipv4((unsigned char[]){127, 0, 0, 1});
    return address_guard(allowed, host, &loopback, error);
}

bool net_may_reach(const struct net *net, const char *url, struct error *error)
{
    return may_reach(&net->setup.allowed[ADDRESSES_GUARDED], url, error);
}

bool net_may_hand_on(const struct net *net, const char *url, struct error *error)
{
    return may_hand_on(&net->setup.allowed[ADDRESSES_GUARDED], url, error);
}

static void refuse(struct net *net, struct net_request *request, const struct error *error, int64_t retry_at)
{
    struct net_reply *reply = &reply_create(&net->setup.budgets)->public;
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
    return !egress_route_to(&net->setup.egress, request->egress, request->url)->proxy ||
           may_hand_on(&net->setup.allowed[address_policy_of(request)], request->url, error);
}

/* On the wall clock. */
static int64_t hold_ends_at(const struct net_host *host)
{
    int64_t left = host->held_until - clock_steady();
    return left > 0 ? clock_now() + left : 0;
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
    int64_t until = GREATER(hold_ends_at(host), request->purpose == NET_POLL ? rule.polls_held_until : 0);
    if (until > clock_now()) {
        refuse_for_hold(net, request, until);
        return false;
    }
    struct transfer *transfer = transfer_create(&net->setup, request, host);
    const struct proxy *proxy = transfer->route->proxy;
    transfer->http1 = request->downgraded || downgrades_have(&net->downgrades, request->url, clock_steady());
    if (bytes_start_with(bytes_of(request->url), BYTES("https:")) || (proxy && proxy->tls) ||
        request_class_of(request) == REQUEST_SLOW)
        tls_threads_add(net->tls_threads, host->key, transfer);
    else
        transfer_loop_add(&net->loop, transfer);
    return true;
}

static struct host_limits limits_for(const struct net *net, const struct net_request *request)
{
    if (request->purpose == NET_CHECK)
        return (struct host_limits){.connections = UINT64_MAX};
    struct host_rule rule = rule_for(net, request);
    if (!has_host_limits(request->purpose))
        return (struct host_limits){rule.connections ? rule.connections : UINT64_MAX, GREATER(rule.rate, 0)};
    return limits_of(net, rule.connections, rule.rate);
}

static void enqueue(struct net *net, struct net_request *request)
{
    struct bytes name = request->purpose == NET_POLL ? url_host(request->url) : url_authority(request->url);
    host_queues_add(&net->hosts[request->purpose], name, limits_for(net, request), request);
}

/* Whether the request is to be made again by HTTP/1.1. A POST without an answer may have been received, but
 * its sender would have to repeat it anyway. One that got its status has no error, and is not repeated. */
static bool falls_back(struct net *net, const struct transfer *transfer)
{
    const struct net_reply *reply = &transfer->reply->public;
    if (!transfer->http2_failed || transfer->http1)
        return false;
    downgrades_add(&net->downgrades, transfer->request->url, clock_steady());
    return reply->error.code == ERROR_FETCH_FAILED && !reply->retry_at;
}

static void finish_request(struct net *net, struct transfer *transfer)
{
    struct net_request *request = transfer->request;
    struct net_reply *reply = &transfer->reply->public;
    struct net_host *host = transfer->host;
    struct host_queues *hosts = &net->hosts[request->purpose];
    bool again = falls_back(net, transfer);
    free(transfer);
    host_queues_done(hosts, host, request);
    if (again) {
        request->downgraded = true;
        request->first_duration = reply->duration;
        net_reply_free(reply);
        enqueue(net, request);
        return;
    }

    bool holds = holds_host(request, reply->status) && reply->retry_at > clock_now();
    if (holds)
        net_host_hold(host, clock_steady() + reply->retry_at - clock_now(), clock_steady_us());
    request->done(request, reply);
    while (holds && (request = host_queues_take(hosts, host)))
        refuse_for_hold(net, request, hold_ends_at(host));
}

/* Spooled bodies get memory in the order of their requests' classes. */
static void await_memory(struct net *net, struct transfer *transfer)
{
    struct transfer *next = TAILQ_FIRST(&net->spooled);
    while (next && request_class_of(next->request) <= request_class_of(transfer->request))
        next = TAILQ_NEXT(next, link);
    if (next)
        TAILQ_INSERT_BEFORE(next, transfer, link);
    else
        TAILQ_INSERT_TAIL(&net->spooled, transfer, link);
}

static void finish_requests(struct net *net, struct transfer_list *ended)
{
    struct transfer *transfer;
    while ((transfer = TAILQ_FIRST(ended))) {
        TAILQ_REMOVE(ended, transfer, link);
        const struct net_reply *reply = &transfer->reply->public;
        if (transfer->reply->body.spooled && (!reply->error.code || reply->broke_off))
            await_memory(net, transfer);
        else
            finish_request(net, transfer);
    }
    while ((transfer = TAILQ_FIRST(&net->spooled)) && download_admit(&transfer->reply->body)) {
        TAILQ_REMOVE(&net->spooled, transfer, link);
        finish_request(net, transfer);
    }
}

static void reread_rules(struct net *net, struct host_queues *hosts)
{
    size_t position = 0;
    for (struct net_host *host; hosts->queued && (host = table_next(&hosts->by_key, &position));)
        if (!TAILQ_EMPTY(&host->requests))
            host_queues_set_limits(hosts, host, limits_for(net, TAILQ_FIRST(&host->requests)));
}

static void cancel_queued(struct net *net, struct host_queues *hosts)
{
    size_t position = 0;
    for (struct net_host *host; hosts->queued && (host = table_next(&hosts->by_key, &position));)
        for (struct net_request *request; (request = host_queues_take(hosts, host));)
            refuse(net, request, &TRANSFER_CANCELLED, 0);
}

/* False once the client is to stop. */
static bool take_inbox(struct net *net)
{
    struct request_list arrived = TAILQ_HEAD_INITIALIZER(arrived);
    pthread_mutex_lock(&net->lock);
    TAILQ_CONCAT(&arrived, &net->inbox, queue);
    bool stopping = net->stopping;
    pthread_mutex_unlock(&net->lock);

    for (struct net_request *request; (request = TAILQ_FIRST(&arrived));) {
        TAILQ_REMOVE(&arrived, request, queue);
        enqueue(net, request);
    }
    return !stopping;
}

/* Returns when to call it again, if nothing else happens. */
static int64_t serve_hosts(struct net *net)
{
    int64_t wake_us = HOST_QUEUES_NEVER, now_us = clock_steady_us();
    bool reread = now_us >= net->rules_read_us + RULES_REREAD_US;
    if (reread)
        net->rules_read_us = now_us;

    struct net_status status = {0};
    for (size_t purpose = 0; purpose < NET_PURPOSES; purpose++) {
        struct host_queues *hosts = &net->hosts[purpose];
        if (net->setup.cancelled & 1U << purpose)
            cancel_queued(net, hosts);
        if (reread)
            reread_rules(net, hosts);
        int64_t next_us = host_queues_serve(hosts, clock_steady_us(), start_request, net);
        if (hosts->queued)
            wake_us = LESSER(wake_us, LESSER(next_us, net->rules_read_us + RULES_REREAD_US));
        status.queued[purpose] = hosts->queued;
        status.in_flight[purpose] = hosts->in_flight;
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
        struct transfer_list ended = TAILQ_HEAD_INITIALIZER(ended);
        transfer_loop_run(&net->loop, serve_hosts(net), &ended);
        tls_threads_collect(net->tls_threads, &ended);
        finish_requests(net, &ended);
    }
    return NULL;
}

static void recheck_loops(struct net *net)
{
    transfer_loop_recheck(&net->loop);
    tls_threads_recheck(net->tls_threads);
}

static void body_freed(struct download_budgets *budgets)
{
    recheck_loops(CONTAINER_OF(budgets, struct net, setup.budgets));
}

static void net_free(struct net *net)
{
    for (size_t purpose = 0; purpose < NET_PURPOSES; purpose++)
        host_queues_free(&net->hosts[purpose]);
    tls_threads_stop(net->tls_threads);
    transfer_loop_close(&net->loop);
    ca_store_close(&net->setup.authorities);
    curl_global_cleanup();
    pthread_mutex_destroy(&net->lock);
    arena_free(&net->arena);
    free(net);
}

static bool parse_allowed(struct arena *arena, const char *setting, const char *text,
                          struct allowed_ranges *allowed, struct error *error)
{
    allowed->setting = setting;
    return cidr_list_parse(arena, text, &allowed->list, error) ||
           error_set(error, ERROR_INVALID, "%s: %s", setting, error->detail);
}

static bool set_up(struct transfer_setup *setup, struct arena *arena, struct error *error)
{
    const struct net_options *options = &setup->options;
    setup->budgets.memory.limit = options->memory;
    setup->budgets.spool.limit = options->spool;
    setup->budgets.spool_folder = options->spool_folder;
    setup->budgets.freed = body_freed;
    setup->user_agent = string_is_empty(options->contact_url)
                            ? NET_PRODUCT
                            : arena_format(arena, NET_PRODUCT " (+%s)", options->contact_url);
    return parse_allowed(arena, "allow-net", options->allow_net, &setup->allowed[ADDRESSES_GUARDED], error) &&
           parse_allowed(arena, "hub-allow-net", options->hub_allow_net,
                         &setup->allowed[ADDRESSES_FOR_STRANGERS], error) &&
           egress_parse(arena, options, &setup->egress, error) &&
           ca_store_open(&setup->authorities, options->ca_file, error);
}

/* A request in flight takes up to two descriptors: a socket and a spool file, or two for a name lookup. So
 * requests get two thirds of the descriptors, and the connections that are kept for reuse the rest. */
static bool open_loops(struct net *net, struct error *error)
{
    struct net_options *options = &net->setup.options;
    size_t descriptors = options->descriptors ? options->descriptors : SIZE_MAX;
    size_t threads =
        LESSER(LESSER(options->processors, MAX_TLS_THREADS), descriptors / DESCRIPTORS_PER_THREAD);
    threads = GREATER(threads, 1);
    options->concurrency = LESSER(options->concurrency, GREATER(descriptors / 3, 1));
    size_t pools = (threads + 1) * ADDRESS_POLICIES;
    uint64_t kept = LESSER(options->concurrency, GREATER(descriptors / 3 / pools, 1));
    if (!transfer_loop_open(&net->loop, &net->setup, kept, error))
        return false;
    net->tls_threads = tls_threads_start(&net->setup, threads, kept, &net->loop.sockets, error);
    return net->tls_threads;
}

struct net *net_start(const struct net_options *options, struct error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        error_set(error, ERROR_SYSTEM, "cannot start libcurl");
        return NULL;
    }
    struct net *net = memory_zeroed(sizeof *net);
    net->setup.options = *options;

    pthread_mutex_init(&net->lock, NULL);
    TAILQ_INIT(&net->inbox);
    TAILQ_INIT(&net->spooled);
    if (!open_loops(net, error) || !set_up(&net->setup, &net->arena, error)) {
        net_free(net);
        return NULL;
    }
    for (enum net_purpose purpose = 0; purpose < NET_PURPOSES; purpose++)
        host_queues_init(&net->hosts[purpose],
                         has_host_limits(purpose) ? net->setup.options.concurrency : UINT64_MAX);
    net->thread = thread_start("net", run, net);
    return net;
}

void net_cancel(struct net *net, enum net_purpose purpose)
{
    net->setup.cancelled |= 1U << purpose;
    recheck_loops(net);
}

void net_stop(struct net *net)
{
    pthread_mutex_lock(&net->lock);
    net->stopping = true;
    pthread_mutex_unlock(&net->lock);
    sockets_wake(&net->loop.sockets);
    pthread_join(net->thread, NULL);
    net_free(net);
}

void net_send(struct net *net, struct net_request *request)
{
    request->downgraded = false;
    request->first_duration = 0;

    /* The wake is under the lock: once the request is done, its owner may stop the client. */
    pthread_mutex_lock(&net->lock);
    if (TAILQ_EMPTY(&net->inbox))
        sockets_wake(&net->loop.sockets);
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
    return net->setup.egress.count;
}

bool net_egress_is_distinct(const struct net *net, size_t route, const char *url)
{
    const struct egress *egress = &net->setup.egress;
    return !route || egress_route_to(egress, route, url) != egress_route_to(egress, 0, url);
}

const char *net_egress_name(const struct net *net, size_t route, const char *url)
{
    return egress_route_to(&net->setup.egress, route, url)->name;
}

/* The proxy is asked for a tunnel to itself. It need not grant that: a refusal also shows that it works. */
bool net_probe_egress_proxy(struct net *net, struct error *error)
{
    struct buffer url = {0};
    buffer_format(&url, "http://%s/", net->setup.egress.probe.proxy->authority);
    struct net_request request = {.purpose = NET_CHECK,
                                  .url = buffer_string(&url),
                                  .timeout = PROBE_TIMEOUT,
                                  .egress = EGRESS_PROBE,
                                  .trusted = true};
    struct net_reply *reply = net_fetch(net, &request);
    enum proxy_fault fault = CONTAINER_OF(reply, struct reply, public)->proxy_fault;
    bool answers = fault != PROXY_UNUSABLE && fault != PROXY_UNAUTHORIZED;
    if (!answers)
        *error = reply->error;
    net_reply_free(reply);
    buffer_free(&url);
    return answers;
}

const char *net_ignored_proxy_variable(void)
{
    static const char *const names[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                        "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!string_is_empty(getenv(names[i])))
            return names[i];
    return NULL;
}

void net_status(struct net *net, struct net_status *status)
{
    pthread_mutex_lock(&net->lock);
    *status = net->status;
    pthread_mutex_unlock(&net->lock);
    status->body_bytes = net->setup.budgets.memory.used;
    status->spooled_bytes = net->setup.budgets.spool.used;
}
