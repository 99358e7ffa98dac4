/* /v1/webhooks. A token sees the webhooks that it made, and an admin sees all. */
#include "base/json.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/totals.h"
#include "delivery/delivery.h"
#include "delivery/message.h"
#include "server/api/filters.h"
#include "server/api/handlers.h"
#include "server/http/input.h"

static const struct filter_form filter_form = {.skip_backfill = true, .url_as = "item_url"};

static bool is_admin(const struct request *request)
{
    return request->access.scope == SCOPE_ADMIN && !request->access.subscriber;
}

static bool may_see(const struct request *request, const struct webhook *webhook)
{
    return is_admin(request) || webhook->token == request->access.token;
}

static bool find(struct request *request, struct txn *txn, uint64_t id, struct webhook *webhook)
{
    return (webhooks_get(txn, id, webhook) && may_see(request, webhook)) ||
           request_fail(request, ERROR_NOT_FOUND, "there is no such webhook");
}

/* How many items wait for the webhook. The count is given little time, and events that it did not reach count
 * as items. */
static uint64_t lag_of(struct request *request, struct txn *txn, const struct webhook *webhook)
{
    const struct totals *totals = txn_totals(txn);
    struct filter filter;
    struct item_query query = delivery_query(request->app->delivery, &filter, NULL);
    query.limit = SIZE_MAX;
    struct item_page page = {.reached = GREATER(webhook->position, totals->pruned)};
    struct error error;
    if (match_compile(txn_arena(txn), &webhook->filter, &filter, &error))
        items_query(txn, &query, EFFORT_QUICK, &page, &error);
    uint64_t lag = page.count + totals->head - page.reached;
    return GREATER(lag, webhook->batch.number != 0);
}

static void put_status(struct request *request, struct txn *txn, const struct webhook *webhook)
{
    struct buffer *out = &request->out;
    json_open_object(out, "status");
    json_put_string(out, "state", webhook->failures ? "failing" : "ok");
    json_put_number(out, "lag", (int64_t)lag_of(request, txn, webhook));
    json_put_number(out, "failures", (int64_t)webhook->failures);
    json_put_optional(out, "last_error", webhook->last_error);
    if (webhook->last_status)
        json_put_number(out, "last_status", webhook->last_status);
    else
        json_put_null(out, "last_status");
    json_put_time(out, "last_attempt_at", webhook->last_attempt_at);
    json_put_time(out, "last_success_at", webhook->last_success_at);
    json_put_time(out, "failing_since", webhook->failing_since);
    json_put_time(out, "next_attempt_at", webhook->next_attempt_at);
    message_put_gap(out, &webhook->gap);
    json_close_object(out);
}

static void put_webhook(struct request *request, struct txn *txn, const struct webhook *webhook,
                        bool with_secret)
{
    struct buffer *out = &request->out;
    json_open_object(out, NULL);
    json_put_id(out, "id", webhook->id);
    json_put_string(out, "url", webhook->url);
    if (with_secret)
        message_put_secret(out, webhook);
    json_put_string(out, "after", event_log_cursor(txn, webhook->position).text);
    filters_write_json(out, &filter_form, &webhook->filter);
    json_put_time(out, "created_at", webhook->created_at);
    put_status(request, txn, webhook);
    json_close_object(out);
}

static void show(struct request *request, uint64_t id, bool created)
{
    struct txn *txn = store_read(request->app->store);
    struct webhook webhook;
    if (find(request, txn, id, &webhook))
        put_webhook(request, txn, &webhook, created);
    reply_from(request, txn, created ? 201 : 200);
}

void api_get_webhook(struct request *request)
{
    show(request, parameter_id(request), false);
}

void api_list_webhooks(struct request *request)
{
    uint64_t limit = argument_number(request, "limit", 1, MAX_PAGE, DEFAULT_PAGE);
    uint64_t after = argument_number(request, "after", 0, UINT64_MAX, 0), next = 0;
    if (request_refused(request))
        return;
    struct txn *txn = store_read(request->app->store);
    json_open_object(&request->out, NULL);
    json_open_array(&request->out, "webhooks");
    for (struct webhook webhook = {.id = after}; !next && webhooks_next(txn, webhook.id, &webhook);) {
        if (!may_see(request, &webhook))
            continue;
        if (limit-- == 0) {
            next = after;
        } else {
            put_webhook(request, txn, &webhook, false);
            after = webhook.id;
        }
    }
    json_close_array(&request->out);
    json_put_id(&request->out, "next", next);
    json_close_object(&request->out);
    reply_from(request, txn, 200);
}

static void read_url(struct request *request, struct webhook_command *command)
{
    const char *text = field_text(request, "url", URL_MAX_SIZE);
    struct url_address address;
    struct error error;
    command->trusted = is_admin(request);
    if (!text) {
        request_fail(request, ERROR_INVALID, "`url` is required");
    } else if (!url_canonical(&request->arena, bytes_of(text), &address, &error) ||
               (!command->trusted && !net_may_reach(request->app->net, address.url, &error))) {
        request_fail(request, error.code, "url: %s", error.detail);
    } else {
        command->url = address.url;
        command->username = address.username;
        command->password = address.password;
    }
}

static void read_position(struct request *request, struct txn *txn, struct webhook_command *command)
{
    const char *after = field_text(request, "after", MAX_NAME);
    struct error error;
    if (!after)
        command->parts &= ~(uint64_t)WEBHOOK_POSITION;
    else if (!event_log_read_cursor(txn, bytes_of(after), &command->position, &error) ||
             !event_log_can_follow(txn, command->position, &error))
        request_fail(request, error.code, "after: %s", error.detail);
}

static void read_body(struct request *request, struct txn *txn, struct webhook_command *command)
{
    body_read(request, filters_names(request, &filter_form, "url after"));
    command->parts = WEBHOOK_POSITION | (!command->id || field_given(request, "url") ? WEBHOOK_URL : 0);
    if (command->parts & WEBHOOK_URL)
        read_url(request, command);
    command->filter_rows = filters_from_body(request, txn, &filter_form, &command->filter);
    read_position(request, txn, command);
}

struct change {
    struct webhook_command command;
    uint64_t id;
};

static void show_changed(struct request *request)
{
    const struct change *change = request->state;
    show(request, change->id, !change->command.id);
}

static void on_applied(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    struct change *change = request->state;
    change->id = outcome->id;
    if (outcome->error.code)
        reply_error(request, &outcome->error);
    else if (change->command.remove)
        reply_empty(request, 204);
    else
        request_continue(request, POOL_URGENT, show_changed);
}

static void submit(struct request *request, bool exists, bool remove)
{
    struct change *change = request->state = ARENA_NEW(&request->arena, struct change, 1);
    struct webhook_command *command = &change->command;
    *command = (struct webhook_command){
        .id = exists ? parameter_id(request) : 0, .remove = remove, .token = request->access.token};

    struct txn *txn = store_read(request->app->store);
    struct webhook webhook;
    if ((!exists || find(request, txn, command->id, &webhook)) && !remove)
        read_body(request, txn, command);
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (!request_refused(request))
        REQUEST_SUBMIT(request, webhook, command, on_applied, request);
}

void api_post_webhook(struct request *request)
{
    submit(request, false, false);
}

void api_patch_webhook(struct request *request)
{
    submit(request, true, false);
}

void api_delete_webhook(struct request *request)
{
    submit(request, true, true);
}
