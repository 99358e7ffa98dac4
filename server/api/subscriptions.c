/* /v1/subscriptions */
#include "server/api/handlers.h"

#include "base/json.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"
#include "server/api/credentials.h"
#include "server/api/feed_json.h"
#include "server/api/waiters.h"

#include <inttypes.h>

static void write_subscription(struct request *request, struct txn *txn,
                               const struct subscription *subscription)
{
    struct buffer *out = &request->out;
    subscription_json_open(out, subscription);
    struct feed feed;
    if (feeds_get(txn, subscription->feed, &feed))
        feed_json_write(request, "feed", txn, &feed);
    json_close_object(out);
}

/* Another subscriber's subscription gets the same 404 as a missing one. */
static bool find(struct request *request, struct txn *txn, uint64_t id, struct subscription *subscription)
{
    const char *own = request->access.subscriber;
    return (subscriptions_get(txn, id, subscription) &&
            (!own || string_equal(own, subscription->subscriber))) ||
           request_fail(request, ERROR_NOT_FOUND, "there is no such subscription");
}

static void show(struct request *request, uint64_t id, unsigned status)
{
    struct txn *txn = store_read(request->app->store);
    struct subscription subscription;
    if (find(request, txn, id, &subscription))
        write_subscription(request, txn, &subscription);
    reply_from(request, txn, status);
}

void api_get_subscription(struct request *request)
{
    show(request, parameter_id(request), 200);
}

static struct subscription_changes read_changes(struct request *request)
{
    struct subscription_changes changes = {
        .has_title = field_given(request, "title"),
        .has_tags = field_given(request, "tags"),
        .has_boost = field_given(request, "boost"),
        .has_credentials = field_given(request, "auth"),
    };
    changes.title = field_text(request, "title", MAX_TITLE);
    changes.tags = field_texts(request, "tags", MAX_TAG, MAX_TAGS, &changes.tag_count);
    changes.boost = field_bool(request, "boost", false);
    changes.credentials = credentials_read(request);
    for (size_t i = 0; i < changes.tag_count; i++)
        if (!bytes_trim(bytes_of(changes.tags[i])).size || has_control_characters(changes.tags[i]))
            request_fail(request, ERROR_INVALID, "\"tags\" cannot be blank or hold control characters");
    return changes;
}

struct subscribing {
    bool wait;
    bool added;
    uint64_t id, same_as;
};

static void answer_subscribing(struct request *request)
{
    if (request->error.code == ERROR_TOO_LARGE) { /* the feed is too large, not the request */
        reply_error_as(request, 422, &request->error);
        return;
    }
    if (request_refused(request))
        return;
    const struct subscribing *subscribing = request->state;
    uint64_t id = subscribing->same_as ? subscribing->same_as : subscribing->id;
    unsigned status = !subscribing->added || subscribing->same_as ? 200 : subscribing->wait ? 201 : 202;
    if (status != 200) /* relative, so that it holds behind any proxy */
        reply_header(request, "Location", arena_format(&request->arena, "subscriptions/%" PRIu64, id));
    show(request, id, status);
}

static void on_subscribed(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    struct subscribing *subscribing = request->state;
    subscribing->id = outcome->id;
    subscribing->added = outcome->number & SUBSCRIBE_ADDED;
    if (!outcome->error.code && (outcome->number & SUBSCRIBE_PENDING))
        waiters_await_subscription(request, outcome->id, &subscribing->same_as, answer_subscribing);
    else
        continue_if_applied(request, outcome, answer_subscribing);
}

void api_subscribe(struct request *request)
{
    body_read(request, "url subscriber title tags boost auth wait keep_existing");
    const char *named = field_text(request, "subscriber", MAX_NAME);
    struct subscribe_command command = {.subscriber = subscribing_for(request, named)};
    command.changes = read_changes(request);
    command.wait = field_bool(request, "wait", true);
    command.keep_existing = field_bool(request, "keep_existing", false);
    command.url = credentials_read_url(request, &command.changes.credentials, &command.scheme_guessed);
    command.changes.has_credentials = credentials_are_set(&command.changes.credentials);
    if (command.wait)
        request_claim_stream(request);
    if (request_refused(request))
        return;

    struct subscribing *subscribing = request->state = ARENA_NEW(&request->arena, struct subscribing, 1);
    subscribing->wait = command.wait;
    REQUEST_SUBMIT(request, subscribe, &command, on_subscribed, request);
}

/* A subscription never changes hands and an id is never used again, so what is checked here still holds when
 * the command is applied. */
static void submit_if_own(struct request *request, const struct subscription_command *command,
                          command_done *done)
{
    struct txn *txn = store_read(request->app->store);
    struct subscription subscription;
    if (!find(request, txn, command->id, &subscription) || request->error.code) {
        reply_from(request, txn, 200);
        return;
    }
    txn_end(txn);
    REQUEST_SUBMIT(request, subscription, command, done, request);
}

static void on_changed(void *context, const struct outcome *outcome)
{
    continue_if_applied(context, outcome, api_get_subscription);
}

void api_change_subscription(struct request *request)
{
    body_read(request, "title tags boost auth");
    struct subscription_command command = {.id = parameter_id(request), .changes = read_changes(request)};
    submit_if_own(request, &command, on_changed);
}

void api_remove_subscription(struct request *request)
{
    struct subscription_command command = {.id = parameter_id(request), .remove = true};
    submit_if_own(request, &command, answer_no_content);
}

struct subscription_filter {
    const char *subscriber, *tag, *url;
    uint64_t feed;
};

static bool passes(const struct subscription_filter *filter, const struct subscription *subscription)
{
    bool tagged = !filter->tag;
    for (size_t i = 0; !tagged && i < subscription->tag_count; i++)
        tagged = string_equal(subscription->tags[i], filter->tag);
    return tagged && (!filter->url || string_equal(subscription->url, filter->url));
}

/* False once the page is full. */
static bool offer(struct list_page *page, struct txn *txn, const struct subscription_filter *filter,
                  const struct subscription *subscription)
{
    if (!passes(filter, subscription))
        return true;
    if (!page_admits(page, subscription->id))
        return false;
    write_subscription(page->request, txn, subscription);
    return true;
}

static void list_of_feed(struct list_page *page, struct txn *txn, const struct subscription_filter *filter)
{
    size_t count;
    uint64_t *ids = subscriptions_of_feed(txn, filter->feed, filter->subscriber, &count);
    sort_ids(ids, count);
    struct subscription subscription;
    for (size_t i = 0; i < count; i++)
        if (ids[i] > page->after && subscriptions_get(txn, ids[i], &subscription) &&
            !offer(page, txn, filter, &subscription))
            break;
}

static void list_all(struct list_page *page, struct txn *txn, const struct subscription_filter *filter)
{
    struct subscription subscription = {.id = page->after};
    while (subscriptions_next(txn, filter->subscriber, subscription.id, &subscription) &&
           offer(page, txn, filter, &subscription))
        arena_reset(txn_arena(txn));
}

void api_list_subscriptions(struct request *request)
{
    struct subscription_filter filter = {0};
    filter.subscriber = request_subscriber(request, argument_text(request, "subscriber", MAX_NAME));
    filter.tag = argument_text(request, "tag", MAX_TAG);
    filter.url = argument_url(request, "url");
    filter.feed = argument_id(request, "feed");
    struct list_page page = page_open(request, "subscriptions");
    if (request_refused(request))
        return;

    struct txn *txn = store_read(request->app->store);
    if (filter.feed)
        list_of_feed(&page, txn, &filter);
    else
        list_all(&page, txn, &filter);
    page_close(&page);
    reply_from(request, txn, 200);
}
