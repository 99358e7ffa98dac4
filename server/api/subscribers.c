/* /v1/subscribers */
#include "server/api/handlers.h"

#include "base/json.h"
#include "base/memory.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"

#include <stdlib.h>
#include <strings.h>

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

/* The argument `q`. */
struct name_search {
    struct buffer words, name; /* folded */
};

static bool next_match(struct txn *txn, struct name_search *search, uint64_t *position,
                       struct subscriber *subscriber)
{
    while (subscribers_next(txn, position, subscriber))
        if (!search->words.size ||
            bytes_find(fold_case(&search->name, subscriber->name), buffer_bytes(&search->words)))
            return true;
    return false;
}

static void write_page(struct request *request, struct txn *txn, struct name_search *search)
{
    struct list_page page = page_open(request, "subscribers");
    struct subscriber subscriber;
    for (uint64_t at = page.after; next_match(txn, search, &at, &subscriber) && page_admits(&page, at);)
        write_subscriber(&request->out, &subscriber);
    page_close(&page);
}

static int compare_names(const char *a, const char *b)
{
    int order = strcasecmp(a, b);
    return order ? order : strcmp(a, b);
}

static int compare_subscribers(const void *a, const void *b)
{
    return compare_names(((const struct subscriber *)a)->name, ((const struct subscriber *)b)->name);
}

/* In this order a name is the cursor. */
static void write_page_by_name(struct request *request, struct txn *txn, struct name_search *search)
{
    size_t room = argument_number(request, "limit", 1, MAX_PAGE, DEFAULT_PAGE), count = 0;
    const char *after = argument_text(request, "after", MAX_NAME);
    struct subscriber *found = NULL, subscriber;
    for (uint64_t at = 0; next_match(txn, search, &at, &subscriber);)
        if (!after || compare_names(subscriber.name, after) > 0) {
            found = arena_extend(&request->arena, found, count, sizeof *found);
            found[count++] = subscriber;
        }
    if (count)
        qsort(found, count, sizeof *found, compare_subscribers);

    struct buffer *out = &request->out;
    const char *last = NULL;
    json_open_object(out, NULL);
    json_open_array(out, "subscribers");
    for (size_t i = 0; i < count && i < room; i++) {
        write_subscriber(out, &found[i]);
        last = found[i].name;
    }
    json_close_array(out);
    json_put_optional(out, "next", count > room ? last : NULL);
    json_close_object(out);
}

static void list_subscribers(struct request *request)
{
    struct name_search search = {0};
    fold_case(&search.words, argument_text(request, "q", MAX_NAME));
    struct txn *txn = store_read(request->app->store);
    if (argument_choice(request, "order", (const char *const[]){"name"}, 1, 1) == 0)
        write_page_by_name(request, txn, &search);
    else
        write_page(request, txn, &search);
    buffer_free(&search.words);
    buffer_free(&search.name);
    reply_from(request, txn, 200);
}

/* `q` and `order` have no index, and may read every subscriber. */
void api_list_subscribers(struct request *request)
{
    if (request_argument(request, "q").data || request_argument(request, "order").data)
        request_continue(request, POOL_BACKGROUND, list_subscribers);
    else
        list_subscribers(request);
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
