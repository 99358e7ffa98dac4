#include "subscriber/hub_request.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "net/client.h"
#include "subscriber/commands.h"
#include "subscriber/internal.h"
#include "subscriber/lease_store.h"

#include <stdlib.h>

enum {
    REPLY_KEPT = 4096, /* of a hub's answer */
};

struct hub_request {
    const struct websub *websub;
    struct dispatcher_task *task;
    uint64_t lease;
    size_t redirects;
    const char *plain_hub; /* the advertised address, while its https form is being tried */
    struct arena arena;
    struct buffer form;
    struct net_request http;
};

static void finish(struct hub_request *request, bool recorded)
{
    struct dispatcher_task *task = request->task;
    arena_free(&request->arena);
    buffer_free(&request->form);
    free(request);
    dispatcher_finish(task, recorded);
}

/* A lease that has ended meanwhile, or moved on, is off the due queue just the same. */
static void answer_recorded(void *context, const struct outcome *outcome)
{
    finish(context, outcome->error.code == ERROR_NONE || outcome->error.code == ERROR_NOT_FOUND);
}

/* 301 and 302 are taken like 307 and 308: hubs that moved to https send them, and a GET would be of no use.
 */
static bool redirect(struct hub_request *request, const struct net_reply *reply, struct error *error)
{
    const char *target;
    if (request->redirects++ == request->websub->options.max_redirects)
        return error_set(error, ERROR_FETCH_FAILED, "the hub redirects more than %zu times",
                         request->websub->options.max_redirects);
    if (!net_reply_redirect(reply, &request->arena, request->http.url, &target, error))
        return false;
    if (url_scheme(bytes_of(target)).size < url_scheme(bytes_of(request->http.url)).size)
        return error_set(error, ERROR_FETCH_FAILED,
                         "the hub redirects from https to plain http, which would expose the secret");
    request->http.url = target;
    return true;
}

static struct lease_event event_of(const struct net_reply *reply, const struct error *error)
{
    if (error->code == ERROR_TOLD_TO_WAIT)
        return (struct lease_event){.kind = LEASE_ON_HELD, .retry_at = reply->retry_at};
    if (error->code)
        return (struct lease_event){.kind = LEASE_ON_REPLY, .text = bytes_of(error->detail)};

    struct lease_event event = {.kind = LEASE_ON_REPLY, .status = reply->status};
    if (reply->status >= 300) {
        event.text = reply->body;
        event.retry_at = reply->retry_at;
    }
    return event;
}

/* Whether nothing, or something other than a hub, answers at that address. */
static bool has_no_hub(const struct net_reply *reply)
{
    return reply->error.code == ERROR_FETCH_FAILED || reply->status == 404 || reply->status == 405 ||
           reply->status == 421 ||
           (net_reply_is_redirect(reply) &&
            bytes_start_with_any_case(bytes_of(reply->location), BYTES("http:")));
}

static void fallback_recorded(void *context, const struct outcome *outcome)
{
    struct hub_request *request = context;
    if (outcome->error.code)
        answer_recorded(request, outcome);
    else
        net_send(request->websub->options.net, &request->http);
}

static void answered(struct net_request *http, struct net_reply *reply)
{
    struct hub_request *request = CONTAINER_OF(http, struct hub_request, http);
    const struct websub_options *options = &request->websub->options;
    struct error error = reply->error;

    if (error.code == ERROR_UNAVAILABLE) {
        /* The server is stopping. The lease stays due, for the next start. */
        net_reply_free(reply);
        finish(request, false);
    } else if (request->plain_hub && has_no_hub(reply)) {
        http->url = request->plain_hub;
        request->plain_hub = NULL;
        net_reply_free(reply);
        /* The store must know that the secret is exposed before anyone can have read it. */
        struct lease_command command = {request->lease, {.kind = LEASE_ON_FALLBACK}};
        STORE_SUBMIT(options->store, lease, &command, fallback_recorded, request);
    } else if (!error.code && net_reply_is_redirect(reply) && reply->status != 303 &&
               redirect(request, reply, &error)) {
        net_reply_free(reply);
        net_send(options->net, http);
    } else {
        /* Commands are copied, so the reply can go at once; the request may be gone by then. */
        struct lease_command command = {request->lease, event_of(reply, &error)};
        STORE_SUBMIT(options->store, lease, &command, answer_recorded, request);
        net_reply_free(reply);
    }
}

static void add_field(struct buffer *form, const char *name, const char *value)
{
    buffer_format(form, "%s%s=", form->size ? "&" : "", name);
    url_add_escaped(form, bytes_of(value));
}

static void compose(struct hub_request *request, const struct lease *lease, const struct lease_policy *policy)
{
    static const char *const headers[] = {"Content-Type: application/x-www-form-urlencoded"};
    struct buffer *form = &request->form;
    bool subscribe = !lease_is_given_up(lease);

    add_field(form, "hub.mode", subscribe ? "subscribe" : "unsubscribe");
    add_field(form, "hub.topic", lease->topic);
    add_field(form, "hub.callback",
              arena_format(&request->arena, "%s/websub/%s", lease->public_url, lease->token));
    /* PubSubHubbub 0.3 requires it, and later hubs must ignore it. */
    add_field(form, "hub.verify", "async");
    if (subscribe && !lease->without_secret)
        add_field(form, "hub.secret", lease->secret);
    if (subscribe && !lease->without_length) {
        add_field(form, "hub.lease_seconds", "");
        buffer_add_number(form, (uint64_t)GREATER(policy->length / SECOND, 1));
    }

    const char *hub = arena_string(&request->arena, bytes_of(lease->hub));
    const char *secure_hub = lease_secure_hub(&request->arena, lease);
    request->plain_hub = secure_hub ? hub : NULL;
    request->http = (struct net_request){
        .purpose = NET_HUB,
        .url = secure_hub ? secure_hub : hub,
        .body = buffer_bytes(form),
        .headers = headers,
        .header_count = COUNT_OF(headers),
        .max_size = REPLY_KEPT,
        .done = answered,
    };
}

static void request_recorded(void *context, const struct outcome *outcome)
{
    struct hub_request *request = context;
    const struct websub_options *options = &request->websub->options;
    if (outcome->error.code) {
        answer_recorded(request, outcome);
        return;
    }

    struct txn *txn = store_read(options->store);
    struct lease lease;
    bool asking = leases_get(txn, request->lease, &lease) && lease.phase == LEASE_REQUESTING;
    if (asking)
        compose(request, &lease, &txn_policy(txn)->lease);
    struct error damage;
    bool sound = txn_is_sound(txn, &damage);
    txn_end(txn);

    if (asking)
        net_send(options->net, &request->http);
    else
        finish(request, sound);
}

void hub_request_start(void *context, struct txn *txn, uint64_t id, struct dispatcher_task *task)
{
    (void)txn;
    struct hub_request *request = memory_zeroed(sizeof *request);
    *request = (struct hub_request){.websub = context, .task = task, .lease = id};

    /* The request is on disk before it is made, since the hub may verify before it answers. */
    struct lease_command command = {id, {.kind = LEASE_ON_DUE}};
    STORE_SUBMIT(request->websub->options.store, lease, &command, request_recorded, request);
}
