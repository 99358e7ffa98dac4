/* POST /v1/refresh. A publisher's software knows its feeds' addresses but not their ids, and cannot wait for
 * a fetch. */
#include "server/api/handlers.h"

#include "base/json.h"
#include "base/url/url.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"

enum {
    MAX_URLS = 1000,
};

static bool may_ping(const struct request *request, struct txn *txn, const struct feed *feed)
{
    const char *subscriber = request->access.subscriber;
    return feed->listed && (!subscriber || selection_has(txn, selection_of(subscriber, NULL), feed->id));
}

static void add_feeds_at(struct request *request, struct txn *txn, const char *url,
                         struct ping_command *command)
{
    struct feed feed;
    for (uint64_t id = 0; (id = feeds_next_with_url(txn, url, id));) {
        if (!feeds_get(txn, id, &feed) || (feed.merged_into && !feeds_get(txn, feed.merged_into, &feed)) ||
            !may_ping(request, txn, &feed))
            continue;
        command->feeds = arena_extend(&request->arena, command->feeds, command->count, sizeof id);
        command->feeds[command->count++] = feed.id;
    }
}

static void drop_repeats(struct ping_command *command)
{
    size_t count = 0;
    sort_ids(command->feeds, command->count);
    for (size_t i = 0; i < command->count; i++)
        if (!count || command->feeds[i] != command->feeds[count - 1])
            command->feeds[count++] = command->feeds[i];
    command->count = count;
}

static void on_pinged(void *context, const struct outcome *outcome)
{
    if (outcome->error.code)
        reply_error(context, &outcome->error);
    else
        reply_json(context, 202);
}

void api_ping(struct request *request)
{
    body_read(request, "urls");
    size_t count = 0;
    const char **urls = field_texts(request, "urls", URL_MAX_SIZE, MAX_URLS, &count);
    if (!field_value(request, "urls"))
        request_fail(request, ERROR_INVALID,
                     "\"urls\" is missing: it lists the addresses of the feeds to poll");

    struct ping_command command = {0};
    struct txn *txn = store_read(request->app->store);
    for (size_t i = 0; i < count && !request->error.code; i++) {
        struct url_address address;
        struct error fault;
        if (url_canonical(&request->arena, bytes_of(urls[i]), &address, &fault))
            add_feeds_at(request, txn, address.url, &command);
        else
            request_fail(request, ERROR_INVALID, "address %zu of \"urls\": %s", i + 1, fault.detail);
    }
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (request_refused(request))
        return;

    drop_repeats(&command);
    json_open_object(&request->out, NULL);
    json_put_number(&request->out, "feeds", (int64_t)command.count);
    json_close_object(&request->out);
    REQUEST_SUBMIT(request, ping, &command, on_pinged, request);
}
