/* /v1/subscribers */
#include "server/api/handlers.h"

#include "base/json.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"

static void write_subscriber(struct buffer *out, const struct subscriber *subscriber)
{
    json_open_object(out, NULL);
    json_put_string(out, "name", subscriber->name);
    json_put_string(out, "tier", tier_names[subscriber->tier]);
    json_put_bool(out, "active", subscriber->active);
    json_put_time(out, "created_at", subscriber->created_at);
    for (size_t quota = 0; quota < QUOTAS; quota++)
        if (subscriber->quotas[quota] == QUOTA_NONE)
            json_put_null(out, quota_names[quota]);
        else
            json_put_number(out, quota_names[quota], (int64_t)subscriber->quotas[quota]);
    json_close_object(out);
}

void api_list_subscribers(struct request *request)
{
    struct list_page page = page_open(request, "subscribers");
    struct txn *txn = store_read(request->app->store);
    struct subscriber subscriber;
    for (uint64_t at = page.after; subscribers_next(txn, &at, &subscriber) && page_admits(&page, at);)
        write_subscriber(&request->out, &subscriber);
    page_close(&page);
    reply_from(request, txn, 200);
}

void api_get_subscriber(struct request *request)
{
    struct txn *txn = store_read(request->app->store);
    struct subscriber subscriber;
    if (subscribers_get(txn, request->parameter, &subscriber))
        write_subscriber(&request->out, &subscriber);
    else
        request_fail(request, ERROR_NOT_FOUND, "there is no such subscriber");
    reply_from(request, txn, 200);
}

static void on_put(void *context, const struct outcome *outcome)
{
    continue_if_applied(context, outcome, api_get_subscriber);
}

void api_put_subscriber(struct request *request)
{
    struct subscriber_command command = {.name = check_subscriber_name(request, request->parameter)};
    request->subscriber = command.name;
    body_read(request, "tier active max_subscriptions max_boosts max_webhooks");
    command.has_tier = field_given(request, "tier");
    command.tier = field_choice(request, "tier", tier_names, TIERS, TIER_FREE);
    command.has_active = field_given(request, "active");
    command.active = field_bool(request, "active", true);
    for (size_t quota = 0; quota < QUOTAS; quota++) {
        command.has_quota[quota] = field_given(request, quota_names[quota]);
        command.quotas[quota] = field_number(request, quota_names[quota], 0, INT32_MAX, QUOTA_NONE);
    }
    if (!request_refused(request))
        REQUEST_SUBMIT(request, subscriber, &command, on_put, request);
}

void api_remove_subscriber(struct request *request)
{
    struct subscriber_command command = {.name = request->parameter, .remove = true};
    if (argument_bool(request, "purge", false))
        api_purge_subscriber(request);
    else if (!request_refused(request))
        REQUEST_SUBMIT(request, subscriber, &command, answer_no_content, request);
}
