#include "server/public/callback.h"

#include "base/memory.h"
#include "server/http/request.h"
#include "subscriber/push.h"
#include "subscriber/verification.h"

/* Behind a proxy, hubs have the address of every stranger. Only they know a callback, and so they get a share
 * of their own. */
static uint64_t hub_owner(struct request *request)
{
    return bytes_hash(BYTES("hub"), request_owner(request));
}

static void verified(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    const struct verification *verification = request->state;
    if (outcome->error.code)
        reply_error(request, &outcome->error);
    else
        reply_bytes(request, 200, "text/plain", verification->challenge);
}

void callback_verify(struct request *request)
{
    struct verification *verification = ARENA_NEW(&request->arena, struct verification, 1);
    *verification = (struct verification){
        .owner = hub_owner(request),
        .token = bytes_of(request->parameter),
        .mode = request_argument(request, "hub.mode"),
        .topic = request_argument(request, "hub.topic"),
        .challenge = arena_bytes(&request->arena, request_argument(request, "hub.challenge")),
        .lease_seconds = request_argument(request, "hub.lease_seconds"),
        .reason = request_argument(request, "hub.reason"),
    };
    request->state = verification;
    verification_receive(request->app->websub, verification, verified, request);
}

struct pushing {
    struct push push;
    struct request *request;
};

static void pushed(struct push *push, const struct error *error)
{
    struct request *request = CONTAINER_OF(push, struct pushing, push)->request;
    if (error)
        reply_error(request, error);
    else
        reply_empty(request, 204);
}

void callback_push(struct request *request)
{
    struct pushing *pushing = ARENA_NEW(&request->arena, struct pushing, 1);
    pushing->request = request;
    pushing->push = (struct push){
        .owner = hub_owner(request),
        .token = bytes_of(request->parameter),
        .body = request->body,
        .oversized = request->oversized,
        .signature = request_header(request, "X-Hub-Signature"),
        .content_type = request_header(request, "Content-Type"),
        .content_encoding = request_header(request, "Content-Encoding"),
        .arena = &request->arena,
        .done = pushed,
    };
    push_receive(request->app->websub, &pushing->push);
}

void callback_admit(struct request *request)
{
    push_is_wanted(request->app->websub, bytes_of(request->parameter), &request->error);
}
