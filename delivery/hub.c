#include "delivery/hub.h"

#include "base/shares.h"
#include "base/url/url.h"
#include "delivery/outputs.h"
#include "delivery/trees.h"

struct tally {
    size_t all, of_caller, of_host;
};

/* An output's registrations, as they bear on one request. */
struct census {
    struct tally active, requests;
    struct webhook current; /* the active one with the request's topic and callback; else its id is 0 */
};

static bool same_subscription(const struct webhook *a, const struct webhook *b)
{
    return string_equal(a->target.url, b->target.url) &&
           string_equal(a->registration.topic, b->registration.topic);
}

static struct census take_census(struct txn *txn, const struct webhook *request)
{
    struct census census = {0};
    struct bytes host = url_host(request->target.url);
    for (struct webhook each = {0};
         outputs_next_registration(txn, request->registration.output, each.id, &each);) {
        bool active = each.registration.state == REGISTRATION_ACTIVE;
        struct tally *tally = active ? &census.active : &census.requests;
        bool same_caller = each.registration.caller == request->registration.caller;
        tally->all++;
        tally->of_caller += same_caller;
        tally->of_host += same_caller && bytes_equal(url_host(each.target.url), host);
        if (active && same_subscription(&each, request))
            census.current = each;
    }
    return census;
}

size_t hub_count_registrations(struct txn *txn, uint64_t output)
{
    return take_census(txn, &(struct webhook){.target.url = "", .registration.output = output}).active.all;
}

static bool has_room(const struct tally *tally, size_t limit, size_t host_limit)
{
    return tally->of_host < host_limit && share_has_room(tally->of_caller, tally->all, limit);
}

static bool exceeds_limit(const struct webhook *request, const struct census *census)
{
    return request->registration.state == REGISTRATION_SUBSCRIBING && !census->current.id &&
           !has_room(&census->active, HUB_MAX_REGISTRATIONS, HUB_MAX_HOST_REGISTRATIONS);
}

static void command_layout(struct codec *codec, void *value)
{
    struct hub_intent_command *command = value;
    codec_string(codec, &command->callback);
    codec_string(codec, &command->username);
    codec_string(codec, &command->password);
    codec_part(codec, registration_layout, &command->registration);
}

static void apply_command(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct hub_intent_command *command = value;
    struct webhook_target target = {
        .url = command->callback, .username = command->username, .password = command->password};
    struct output output;
    struct census census =
        take_census(txn, &(struct webhook){.target = target, .registration = command->registration});
    if (!outputs_get(txn, command->registration.output, &output)) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "the topic has been removed");
        return;
    }
    if (!has_room(&census.requests, HUB_MAX_REQUESTS, HUB_MAX_HOST_REQUESTS)) {
        error_set(&outcome->error, ERROR_OVERLOADED,
                  "too many of your requests for this topic await verification; try again later");
        return;
    }
    struct webhook request = webhooks_create(txn, output.token);
    request.target = target;
    request.registration = command->registration;
    if (exceeds_limit(&request, &census))
        request.registration.state = REGISTRATION_DENIED;
    tree_mark(txn, &registrations_tree, KEY(output.id, request.id), true);
    webhooks_put_changed(txn, &request);
}

const struct command_type hub_intent_command_type = {sizeof(struct hub_intent_command), command_layout,
                                                     apply_command};

/* Verifications may end in any order, but the subscriber's last word must stand. */
static void remove_earlier_requests(struct txn *txn, const struct webhook *request)
{
    for (struct webhook each = {0};
         outputs_next_registration(txn, request->registration.output, each.id, &each) &&
         each.id < request->id;)
        if (each.registration.state != REGISTRATION_ACTIVE && same_subscription(&each, request))
            webhooks_remove(txn, &each);
}

void hub_grant(struct txn *txn, struct webhook *request)
{
    struct output output;
    if (!outputs_get(txn, request->registration.output, &output))
        return;
    remove_earlier_requests(txn, request);
    struct census census = take_census(txn, request);
    if (exceeds_limit(request, &census)) {
        request->registration.state = REGISTRATION_DENIED;
        webhooks_put_changed(txn, request);
        return;
    }

    /* A renewal keeps the position and the batch of the registration that it renews. */
    struct webhook *registration = census.current.id ? &census.current : request;
    if (registration != request)
        webhooks_remove(txn, request);
    if (request->registration.state == REGISTRATION_UNSUBSCRIBING) {
        webhooks_remove(txn, registration);
        return;
    }
    registration->target = request->target;
    registration->registration = request->registration;
    registration->registration.state = REGISTRATION_ACTIVE;
    registration->registration.verify_token = BYTES("");
    registration->registration.expires_at = txn_now(txn) + registration->registration.duration;
    registration->filter = output.filter;
    registration->next_attempt_at = 0;
    webhooks_put_changed(txn, registration);
}
