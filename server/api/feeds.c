/* /v1/feeds/{id}, and what lies below it. */
#include "server/api/handlers.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/url/url.h"
#include "catalog/feed_archive.h"
#include "catalog/feed_overrides.h"
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "server/api/common.h"
#include "server/api/feed_json.h"
#include "server/api/waiters.h"

/* Answers the 404 itself. */
static bool may_touch_feed(struct request *request)
{
    struct txn *txn = store_read(request->app->store);
    if (!request_sees_feed(request, txn, parameter_id(request)) || request->error.code) {
        reply_from(request, txn, 200);
        return false;
    }
    txn_end(txn);
    return true;
}

/* Skips the access check: the caller passed it on arrival, and a merge may have moved their subscription
 * since. */
static void show_feed_as(struct request *request, unsigned status)
{
    struct txn *txn = store_read(request->app->store);
    struct feed feed;
    if (feeds_get(txn, parameter_id(request), &feed))
        feed_json_write(request, NULL, txn, &feed);
    else
        request_fail(request, ERROR_NOT_FOUND, "there is no such feed");
    reply_from(request, txn, status);
}

static void show_feed(struct request *request)
{
    show_feed_as(request, 200);
}

void api_get_feed(struct request *request)
{
    if (may_touch_feed(request))
        show_feed(request);
}

static const char *read_hub(struct request *request)
{
    const char *text = field_text(request, "hub", URL_MAX_SIZE);
    struct url_address address;
    struct error fault;
    if (string_is_empty(text))
        return "";
    if (!url_canonical(&request->arena, bytes_of(text), &address, &fault))
        request_fail(request, ERROR_INVALID, "\"hub\": %s", fault.detail);
    else if (*address.username || *address.password)
        request_fail(request, ERROR_INVALID,
                     "\"hub\" cannot hold credentials: every reader of the feed sees it");
    else
        return address.url;
    return "";
}

/* A hub compares topics byte for byte, so this one is kept as it was typed. */
static const char *read_topic(struct request *request)
{
    const char *topic = field_text(request, "topic", URL_MAX_SIZE);
    if (!string_is_empty(topic) && (!url_is_web(bytes_of(topic)) || has_control_characters(topic)))
        request_fail(request, ERROR_INVALID, "\"topic\" must be an http or https URL");
    return topic;
}

static void on_changed(void *context, const struct outcome *outcome)
{
    continue_if_applied(context, outcome, show_feed);
}

void api_change_feed(struct request *request)
{
    body_read(request, "hub topic interval_s keep_days");
    struct feed_override_command command = {
        .feed = parameter_id(request),
        .has_hub = field_given(request, "hub"),
        .has_topic = field_given(request, "topic"),
        .has_keep = field_given(request, "keep_days"),
        .has_interval = field_given(request, "interval_s"),
    };
    command.hub = read_hub(request);
    command.topic = read_topic(request);
    command.keep = field_value(request, "keep_days")
                       ? (int64_t)field_number(request, "keep_days", 0, 36500, 0) * DAY
                       : -1;
    command.interval =
        (int64_t)field_number(request, "interval_s", MINUTE / SECOND, 365 * DAY / SECOND, 0) * SECOND;
    if (may_touch_feed(request))
        REQUEST_SUBMIT(request, feed_override, &command, on_changed, request);
}

static void answer_refresh(struct request *request)
{
    if (request->error.code == ERROR_DOMAIN_BLOCKED)
        reply_error_as(request, 409, &request->error);
    else if (!request_refused(request))
        show_feed(request);
}

static void on_refresh_asked(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    request->error = outcome->error;
    if (outcome->error.code)
        answer_refresh(request);
    else
        waiters_await_refresh(request, outcome->id, outcome->number, answer_refresh);
}

void api_refresh_feed(struct request *request)
{
    body_read(request, "");
    request_claim_stream(request);
    struct refresh_command command = {parameter_id(request)};
    if (may_touch_feed(request))
        REQUEST_SUBMIT(request, refresh, &command, on_refresh_asked, request);
}

static void show_started_archive(struct request *request)
{
    show_feed_as(request, 202);
}

static void on_archive_asked(void *context, const struct outcome *outcome)
{
    if (outcome->error.code == ERROR_DOMAIN_BLOCKED)
        reply_error_as(context, 409, &outcome->error);
    else
        continue_if_applied(context, outcome, show_started_archive);
}

void api_archive_feed(struct request *request)
{
    body_read(request, "");
    struct archive_command command = {parameter_id(request)};
    if (may_touch_feed(request))
        REQUEST_SUBMIT(request, archive, &command, on_archive_asked, request);
}

static void write_history_entry(struct buffer *out, const struct history_entry *entry)
{
    const struct history_meaning *meaning = &history_meanings[entry->outcome];
    json_open_object(out, NULL);
    json_put_time(out, "at", entry->at);
    json_put_string(out, "kind", history_kind_names[meaning->kind]);
    json_put_string(out, "outcome", meaning->name);
    json_put_bool(out, "failure", meaning->failure);
    if (entry->status)
        json_put_number(out, "status", entry->status);
    else
        json_put_null(out, "status");
    json_put_number(out, "duration_ms", entry->duration);
    json_open_object(out, "items");
    json_put_number(out, "new", (int64_t)entry->items.added);
    json_put_number(out, "updated", (int64_t)entry->items.updated);
    json_put_number(out, "deleted", (int64_t)entry->items.deleted);
    json_close_object(out);
    json_put_optional(out, "detail", entry->detail);
    json_close_object(out);
}

void api_get_history(struct request *request)
{
    struct list_page page = page_open(request, "history");
    page.room = argument_number(request, "limit", 1, MAX_PAGE, MAX_PAGE);
    struct txn *txn = store_read(request->app->store);
    uint64_t feed = parameter_id(request);
    size_t count = 0;
    const struct history_entry *entries =
        request_sees_feed(request, txn, feed) ? history_get(txn, feed, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if ((!page.after || entries[i].serial < page.after) && page_admits(&page, entries[i].serial))
            write_history_entry(&request->out, &entries[i]);
    page_close(&page);
    reply_from(request, txn, 200);
}
