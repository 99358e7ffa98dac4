/* /v1/webhooks. A token sees the webhooks that it made, and an admin sees all. */
#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/totals.h"
#include "delivery/consumer.h"
#include "delivery/format.h"
#include "delivery/headlines.h"
#include "server/api/common.h"
#include "server/api/handlers.h"
#include "server/api/webhook_input.h"

enum {
    TEST_REPLY_SHOWN = 1024,
};

static bool can_read(struct request *request, struct txn *txn)
{
    return totals_are_migrated(txn_totals(txn)) ||
           request_fail(request, ERROR_UNAVAILABLE,
                        "webhooks wait until the store has been upgraded; /healthz says why it cannot write");
}

static bool find(struct request *request, struct txn *txn, uint64_t id, struct webhook *webhook)
{
    if (!can_read(request, txn))
        return false;
    return (webhooks_get(txn, id, webhook) && !webhook->registration.output &&
            request_owns(request, webhook->token)) ||
           request_fail(request, ERROR_NOT_FOUND, "there is no such webhook");
}

/* How many items wait for the webhook. The count is given little time, and events that it did not reach count
 * as items. */
static uint64_t lag_of(struct request *request, struct txn *txn, const struct webhook *webhook)
{
    const struct totals *totals = txn_totals(txn);
    struct consumer consumer;
    struct error error = {0};
    consumer_open(&consumer, &(struct consumer_type){0}, request->app->delivery, request_owner(request), NULL,
                  &error);
    consumer.query.out = NULL;
    consumer.page = (struct item_page){.reached = webhook->position, .known_pruned = totals->head};
    if (match_compile(txn_arena(txn), &webhook->filter, &consumer.filter, &error))
        consumer_read(&consumer, txn);
    uint64_t lag = consumer.page.count + totals->head - consumer.page.reached;
    return GREATER(lag, webhook->batch.number != 0);
}

static const char *state_of(const struct webhook *webhook)
{
    if (webhook->target.paused)
        return "paused";
    return webhook->gone ? "gone" : webhook->failures ? "failing" : "ok";
}

static void put_skip(struct buffer *out, struct txn *txn, const struct webhook_skip *skip)
{
    if (!skip->at) {
        json_put_null(out, "last_skipped");
        return;
    }
    struct headline headline = headlines_get(txn, skip->feed, bytes_of(skip->key));
    json_open_object(out, "last_skipped");
    json_put_time(out, "at", skip->at);
    json_put_id(out, "feed", skip->feed);
    json_put_optional(out, "key", skip->key);
    json_put_optional(out, "title", headline.title);
    json_put_optional(out, "url", headline.url);
    json_put_string(out, "error", skip->error);
    json_close_object(out);
}

static void put_status(struct request *request, struct txn *txn, const struct webhook *webhook)
{
    struct buffer *out = &request->out;
    json_open_object(out, "status");
    json_put_string(out, "state", state_of(webhook));
    json_put_number(out, "lag", (int64_t)lag_of(request, txn, webhook));
    json_put_number(out, "failures", (int64_t)webhook->failures);
    json_put_number(out, "skipped", (int64_t)webhook->skipped);
    put_skip(out, txn, &webhook->last_skipped);
    json_put_optional(out, "last_error", webhook->last_error);
    json_put_optional_number(out, "last_status", webhook->last_status);
    json_put_time(out, "last_attempt_at", webhook->last_attempt_at);
    json_put_time(out, "last_success_at", webhook->last_success_at);
    json_put_time(out, "failing_since", webhook->failing_since);
    json_put_time(out, "next_attempt_at", webhook->next_attempt_at);
    json_put_time(out, "next_digest_at",
                  webhook->target.every ? webhook_next_digest(webhook, clock_now()) : 0);
    standard_put_gap(out, &webhook->gap);
    json_close_object(out);
}

static const char *shown_url(struct arena *arena, const struct webhook_target *target)
{
    int origin_size = (int)(url_split(bytes_of(target->url)).path.data - target->url);
    return target->secret_url ? arena_format(arena, "%.*s" HIDDEN_PATH, origin_size, target->url)
                              : target->url;
}

static void put_webhook(struct request *request, struct txn *txn, const struct webhook *webhook,
                        bool with_secret)
{
    struct buffer *out = &request->out;
    json_open_object(out, NULL);
    json_put_id(out, "id", webhook->id);
    json_put_optional(out, "name", webhook->target.name);
    json_put_string(out, "url", shown_url(&request->arena, &webhook->target));
    if (with_secret)
        standard_put_secret(out, webhook);
    json_put_string(out, "format", format_of(webhook)->name);
    json_put_optional(out, "template", webhook->target.template);
    json_put_raw(out, "body",
                 bytes_of(string_is_empty(webhook->target.body) ? "null" : webhook->target.body));
    json_put_optional(out, "escape", custom_escape_names[webhook->target.escape]);
    json_put_optional_number(out, "every", webhook->target.every / SECOND);
    json_put_bool(out, "paused", webhook->target.paused);
    json_put_string(out, "after", event_log_cursor(txn, webhook->position).text);
    filters_write_json(out, &webhook_filter_form, &webhook->filter);
    json_put_id(out, "token_id", webhook->token);
    json_put_time(out, "created_at", webhook->created_at);
    put_status(request, txn, webhook);
    json_close_object(out);
}

static void show(struct request *request, uint64_t id, bool with_secret, unsigned status)
{
    struct txn *txn = store_read(request->app->store);
    struct webhook webhook;
    if (find(request, txn, id, &webhook))
        put_webhook(request, txn, &webhook, with_secret);
    reply_from(request, txn, status);
}

void api_get_webhook(struct request *request)
{
    show(request, parameter_id(request), false, 200);
}

void api_list_webhooks(struct request *request)
{
    const char *subscriber = request_subscriber(request, argument_text(request, "subscriber", MAX_NAME));
    struct list_page page = page_open(request, "webhooks");
    struct txn *txn = store_read(request->app->store);
    for (struct webhook webhook = {.id = page.after};
         can_read(request, txn) && webhooks_next(txn, webhook.id, &webhook);) {
        if (!request_owns(request, webhook.token) ||
            (subscriber && !string_equal(webhook.filter.subscriber, subscriber)))
            continue;
        if (!page_admits(&page, webhook.id))
            break;
        put_webhook(request, txn, &webhook, false);
    }
    page_close(&page);
    reply_from(request, txn, 200);
}

struct change {
    struct webhook_command command;
    uint64_t id;
    bool created;
};

static void show_changed(struct request *request)
{
    const struct change *change = request->state;
    bool created = change->created;
    show(request, change->id, created || change->command.parts & WEBHOOK_SECRET, created ? 201 : 200);
}

static void on_applied(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    struct change *change = request->state;
    change->id = outcome->id;
    change->created = outcome->number != 0;
    continue_if_applied(request, outcome, show_changed);
}

/* A command that neither removes nor has parts yet is filled in from the body. */
static void submit(struct request *request, struct webhook_command wanted)
{
    struct change *change = request->state = ARENA_NEW(&request->arena, struct change, 1);
    struct webhook_command *command = &change->command;
    *command = wanted;
    command->id = parameter_id(request);
    command->token = request->access.token;

    struct txn *txn = store_read(request->app->store);
    struct webhook current = {0};
    if ((!*request->parameter || find(request, txn, command->id, &current)) && !command->remove &&
        !command->parts)
        webhook_input_read(request, txn, &current, command);
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (!request_refused(request))
        REQUEST_SUBMIT(request, webhook, command, command->remove ? answer_no_content : on_applied, request);
}

void api_save_webhook(struct request *request)
{
    submit(request, (struct webhook_command){0});
}

void api_delete_webhook(struct request *request)
{
    submit(request, (struct webhook_command){.remove = true});
}

void api_rotate_webhook(struct request *request)
{
    body_read(request, "");
    submit(request, (struct webhook_command){.parts = WEBHOOK_SECRET});
}

struct webhook_test {
    struct request *request;
    uint64_t owner;
    struct message message;
};

static void on_test_reply(struct net_request *sent, struct net_reply *reply)
{
    struct webhook_test *test = CONTAINER_OF(sent, struct webhook_test, message.request);
    struct request *request = test->request;
    delivery_end_test(request->app->delivery, test->owner);
    if (reply->error.code != ERROR_FETCH_FAILED) /* the request was not made */
        request->error = reply->error;
    json_open_object(&request->out, NULL);
    json_put_optional_number(&request->out, "status", reply->status);
    json_put_bytes(&request->out, "body", message_quote_reply(&test->message, reply, TEST_REPLY_SHOWN));
    json_put_optional(&request->out, "error", reply->error.code ? reply->error.detail : NULL);
    json_close_object(&request->out);
    net_reply_free(reply);
    if (!request_refused(request))
        reply_json(request, 200);
}

void api_test_webhook(struct request *request)
{
    struct webhook_test *test = ARENA_NEW(&request->arena, struct webhook_test, 1);
    test->request = request;
    test->owner = request_owner(request);
    body_read(request, "");
    struct txn *txn = store_read(request->app->store);
    struct webhook webhook;
    if (find(request, txn, parameter_id(request), &webhook))
        test->message = message_sample(&request->arena, request->app->delivery, txn, &webhook);
    if (txn_is_sound(txn, &request->error) && !request->error.code)
        request_claim_stream(request);
    txn_end(txn);
    if (!request->error.code)
        delivery_begin_test(request->app->delivery, test->owner, &request->error);
    if (request_refused(request))
        return;
    test->message.request.done = on_test_reply;
    net_send(request->app->net, &test->message.request);
}

void api_preview_message(struct request *request)
{
    struct webhook webhook = {0};
    webhook_input_read_wording(request, &webhook.target);
    if (request_refused(request))
        return;
    struct txn *txn = store_read(request->app->store);
    struct message message = message_preview(&request->arena, request->app->delivery, txn, &webhook);
    json_open_object(&request->out, NULL);
    json_put_bytes(&request->out, "body", message.request.body);
    json_put_optional(&request->out, "text", message.text);
    json_close_object(&request->out);
    reply_from(request, txn, 200);
}
