/* /v1/webhooks. A token sees the webhooks that it made, and an admin sees all. */
#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "delivery/chat_text.h"
#include "delivery/consumer.h"
#include "delivery/format.h"
#include "delivery/headlines.h"
#include "server/api/common.h"
#include "server/api/credentials.h"
#include "server/api/filters.h"
#include "server/api/handlers.h"

#define HIDDEN_PATH "/…"

enum {
    MAX_EVERY_S = 31 * 24 * 3600,
    TEST_REPLY_SHOWN = 1024,
};

static const struct filter_form filter_form = {.skip_backfill = true, .url_as = "item_url"};

static const struct {
    const char *name;
    enum webhook_part part;
} fields[] = {
    {"url", WEBHOOK_URL},           {"headers", WEBHOOK_HEADERS}, {"format", WEBHOOK_FORMAT},
    {"template", WEBHOOK_TEMPLATE}, {"every", WEBHOOK_EVERY},     {"paused", WEBHOOK_PAUSED},
};

static bool find(struct request *request, struct txn *txn, uint64_t id, struct webhook *webhook)
{
    return (webhooks_get(txn, id, webhook) && !webhook->lease.output &&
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

static void put_number_or_null(struct buffer *out, const char *name, int64_t number)
{
    if (number)
        json_put_number(out, name, number);
    else
        json_put_null(out, name);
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
    put_number_or_null(out, "last_status", webhook->last_status);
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
    json_put_string(out, "url", shown_url(&request->arena, &webhook->target));
    if (with_secret)
        standard_put_secret(out, webhook);
    json_put_string(out, "format", format_of(webhook)->name);
    json_put_optional(out, "template", webhook->target.template);
    put_number_or_null(out, "every", webhook->target.every / SECOND);
    json_put_bool(out, "paused", webhook->target.paused);
    json_put_string(out, "after", event_log_cursor(txn, webhook->position).text);
    filters_write_json(out, &filter_form, &webhook->filter);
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
    struct list_page page = page_open(request, "webhooks");
    struct txn *txn = store_read(request->app->store);
    for (struct webhook webhook = {.id = page.after}; webhooks_next(txn, webhook.id, &webhook);) {
        if (!request_owns(request, webhook.token))
            continue;
        if (!page_admits(&page, webhook.id))
            break;
        put_webhook(request, txn, &webhook, false);
    }
    page_close(&page);
    reply_from(request, txn, 200);
}

static void read_url(struct request *request, struct webhook_target *target)
{
    const char *text = field_text(request, "url", URL_MAX_SIZE);
    struct url_address address;
    struct error error;
    target->trusted = request_is_admin(request);
    if (!text) {
        request_fail(request, ERROR_INVALID, "`url` is required");
    } else if (bytes_end_with(bytes_of(text), BYTES(HIDDEN_PATH))) {
        request_fail(request, ERROR_INVALID,
                     "`url` lacks its secret part; give the whole address, or leave `url` out to keep it");
    } else if (!url_canonical(&request->arena, bytes_of(text), &address, &error)) {
        /* The error would quote it, and it may be a secret. */
        request_fail(request, error.code,
                     "`url` must be an http or https address with a valid host and port");
    } else if (!target->trusted && !net_may_reach(request->app->net, address.url, &error)) {
        request_fail(request, error.code, "url: %s", error.detail);
    } else {
        target->url = address.url;
        target->username = address.username;
        target->password = address.password;
    }
}

static void read_headers(struct request *request, struct webhook_target *target)
{
    target->headers =
        credentials_read_headers(request, field_value(request, "headers"), "headers", &target->header_count);
    for (size_t i = 0; i < target->header_count; i++)
        if (bytes_start_with_any_case(bytes_of(target->headers[i]), BYTES("webhook-")))
            request_fail(request, ERROR_INVALID,
                         "\"headers\" cannot set webhook-*, which carry a delivery's id and signature");
}

/* `current` is the stored target, whose parts count where the request gives none. */
static void read_format(struct request *request, const struct webhook_target *current,
                        struct webhook_command *command)
{
    struct webhook_target *given = &command->target;
    const char **names = NULL;
    unsigned count = 0;
    for (; formats[count].name; count++) {
        names = arena_extend(&request->arena, names, count, sizeof *names);
        names[count] = formats[count].name;
    }
    const struct format *format = &formats[field_choice(request, "format", names, count, 0)];
    given->format = format == formats ? "" : format->name;
    given->template = field_text(request, "template", MAX_TEMPLATE);
    if (!(command->parts & WEBHOOK_FORMAT))
        format = format_find(current->format);
    if (request->error.code || !format)
        return;
    given->secret_url = format->chat.size != 0;
    if (!format_check_url(format, (command->parts & WEBHOOK_URL ? given : current)->url, &request->error) ||
        string_is_empty(given->template))
        return;
    if (format->chat.size)
        chat_check_template(given->template, &request->error);
    else
        request_fail(request, ERROR_INVALID, "`template` is for chats; set `format` too");
}

static void read_position(struct request *request, struct txn *txn, struct webhook_command *command)
{
    const char *after = field_text(request, "after", MAX_NAME);
    struct error error;
    if (!after)
        return;
    command->parts |= WEBHOOK_POSITION;
    if (!event_log_read_cursor(txn, bytes_of(after), &command->position, &error) ||
        (!event_log_cursor_is_from_oldest(bytes_of(after)) &&
         !event_log_can_follow(txn, command->position, command->filter.feed_events, &error)))
        request_fail(request, error.code, "after: %s", error.detail);
}

static void read_body(struct request *request, struct txn *txn, const struct webhook *current,
                      struct webhook_command *command)
{
    body_read(request,
              filters_names(request, &filter_form, "url after format template headers every paused"));
    command->parts = command->id ? 0 : WEBHOOK_URL;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (field_given(request, fields[i].name))
            command->parts |= fields[i].part;
    if (command->parts & WEBHOOK_URL)
        read_url(request, &command->target);
    read_headers(request, &command->target);
    read_format(request, &current->target, command);
    command->target.every = (int64_t)field_number(request, "every", 1, MAX_EVERY_S, 0) * SECOND;
    command->target.paused = field_bool(request, "paused", false);
    const struct format *format =
        format_find((command->parts & WEBHOOK_FORMAT ? &command->target : &current->target)->format);
    struct filter_form form = filter_form;
    form.skip_minor = format && format->chat.size;
    command->filter_rows = filters_from_body(request, txn, &form, &command->filter);
    read_position(request, txn, command);
}

struct change {
    struct webhook_command command;
    uint64_t id;
};

static void show_changed(struct request *request)
{
    const struct change *change = request->state;
    bool created = !change->command.id;
    show(request, change->id, created || change->command.parts & WEBHOOK_SECRET, created ? 201 : 200);
}

static void on_applied(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    ((struct change *)request->state)->id = outcome->id;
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
        read_body(request, txn, &current, command);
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
    struct message message;
};

static void on_test_reply(struct net_request *sent, struct net_reply *reply)
{
    struct webhook_test *test = CONTAINER_OF(sent, struct webhook_test, message.request);
    struct request *request = test->request;
    if (reply->error.code != ERROR_FETCH_FAILED) /* the request was not made */
        request->error = reply->error;
    json_open_object(&request->out, NULL);
    put_number_or_null(&request->out, "status", reply->status);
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
    body_read(request, "");
    struct txn *txn = store_read(request->app->store);
    struct webhook webhook;
    if (find(request, txn, parameter_id(request), &webhook))
        test->message = message_sample(&request->arena, request->app->delivery, txn, &webhook);
    if (txn_is_sound(txn, &request->error) && !request->error.code)
        request_claim_stream(request);
    txn_end(txn);
    if (request_refused(request))
        return;
    test->message.request.done = on_test_reply;
    net_send(request->app->net, &test->message.request);
}
