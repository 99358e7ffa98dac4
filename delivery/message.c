#include "delivery/message.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "delivery/batch.h"
#include "delivery/format.h"

#include <inttypes.h>

enum {
    REPLY_SIZE = 16 * 1024,
    LARGE_FIELD = 1024,
    SHORTEST_SECRET = 3,
    SHORTEST_SECRET_PART = 10, /* shorter parts of a path are plain words, such as "webhooks" */
};

static void add_header_line(struct message *message, const char *line)
{
    struct net_request *request = &message->request;
    const char **headers =
        arena_extend(message->arena, (void *)request->headers, request->header_count, sizeof *headers);
    headers[request->header_count++] = line;
    request->headers = headers;
}

void message_add_header(struct message *message, const char *name, const char *value)
{
    const char *start = arena_format(message->arena, "%s: ", name);
    for (size_t i = 0; i < message->request.header_count; i++)
        if (bytes_start_with_any_case(bytes_of(message->request.headers[i]), bytes_of(start)))
            return;
    add_header_line(message, arena_format(message->arena, "%s%s", start, value));
}

static void add_secret(struct message *message, struct bytes secret, size_t shortest)
{
    if (secret.size < shortest)
        return;
    message->secrets =
        arena_extend(message->arena, message->secrets, message->secret_count, sizeof *message->secrets);
    message->secrets[message->secret_count++] = arena_string(message->arena, secret);
}

/* The whole, and the parts of it that may be quoted alone. */
static void add_secret_parts(struct message *message, const char *text)
{
    add_secret(message, bytes_of(text), SHORTEST_SECRET);
    for (size_t size; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, "/?&=: ");
        add_secret(message, (struct bytes){text, size}, text[size] ? SHORTEST_SECRET_PART : SHORTEST_SECRET);
    }
}

static struct message begin(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                            const struct webhook *webhook)
{
    const struct webhook_target *target = &webhook->target;
    struct message message = {
        .arena = arena,
        .format = format_of(webhook),
        .txn = txn,
        .webhook = webhook,
        .id = arena_format(arena, "msg_%" PRIu64 "_%016" PRIx64, webhook->id, webhook->batch.number),
        .now = clock_now(),
        .reached = webhook->batch.reached,
    };
    message.request = (struct net_request){
        .purpose = webhook->registration.output ? NET_CALLBACK : NET_WEBHOOK,
        .for_stranger = webhook->registration.output != 0,
        .url = arena_string(arena, bytes_of(target->url)),
        .username = arena_string(arena, bytes_of(target->username)),
        .password = arena_string(arena, bytes_of(target->password)),
        .max_size = REPLY_SIZE,
        .timeout = delivery_options(delivery)->webhook_timeout,
        .trusted = target->trusted,
        .urgent =
            !webhook->failures, /* on a host with limits, callbacks that work go before those that fail */
    };
    add_secret(&message, bytes_of(target->password), SHORTEST_SECRET);
    if (target->secret_url)
        add_secret_parts(&message, url_split(bytes_of(target->url)).path.data);
    for (size_t i = 0; i < target->header_count; i++) {
        add_header_line(&message, arena_string(arena, bytes_of(target->headers[i])));
        add_secret_parts(&message, strchr(target->headers[i], ' ') + 1);
    }
    return message;
}

static struct message finish(struct message *message)
{
    if (message->body.data)
        message->request.body = arena_bytes(message->arena, buffer_bytes(&message->body));
    buffer_free(&message->body);
    return *message;
}

static struct stored_value truncate_item(struct arena *arena, struct stored_value item,
                                         enum truncation truncation)
{
    if (!truncation)
        return item;
    struct buffer out = {0};
    json_open_object(&out, NULL);
    /* An object reads as a list of names and values in turn. */
    for (struct stored_value name, value; stored_next(&item, &name) && stored_next(&item, &value);)
        if (!bytes_equal(stored_escaped_text(name), BYTES("content_html")) &&
            (truncation == TRUNCATE_CONTENT || value.json.size <= LARGE_FIELD))
            json_put_raw(&out, stored_text(arena, name), value.json);
    json_put_bool(&out, "truncated", true);
    json_close_object(&out);
    item.json = arena_bytes(arena, buffer_bytes(&out));
    buffer_free(&out);
    return item;
}

/* After a merge, the subscription is on the feed that is fetched in this one's place. */
static const char *own_feed_title(struct txn *txn, const char *subscriber, uint64_t feed)
{
    subscriber = string_is_empty(subscriber) ? DEFAULT_SUBSCRIBER : subscriber;
    size_t count;
    uint64_t *ids = subscriptions_of_feed(txn, feed, subscriber, &count);
    if (!count)
        ids = subscriptions_of_feed(txn, feeds_fetched_for(txn, feed), subscriber, &count);
    struct subscription subscription;
    for (size_t i = 0; i < count; i++)
        if (subscriptions_get(txn, ids[i], &subscription) && !string_is_empty(subscription.title))
            return subscription.title;
    return "";
}

/* Looks up all that a chat's text needs besides the event, so that writing it needs no store. */
static void add_names(const struct message *message, struct message_event *event)
{
    const struct item_filter *filter = &message->webhook->filter;
    event->feed_title = own_feed_title(message->txn, filter->subscriber, event->feed);
    if (filter->updates)
        event->former =
            headlines_get(message->txn, event->feed, stored_escaped_text(stored_member(event->json, "key")));
}

static void write_from_list(struct message *message)
{
    const struct webhook_batch *batch = &message->webhook->batch;
    struct batch_list list = batch_get(message->txn, message->webhook->id);
    if (!list.count) {
        txn_fail(message->txn, "a webhook's batch is missing");
        return;
    }
    for (size_t i = 1; i < list.count; i++)
        if (list.entries[i].sequence == batch->refusals.probe) {
            list = (struct batch_list){&list.entries[i], 1};
            message->is_probe = true;
            message->reached = batch->refusals.probe;
        }
    enum truncation truncation = message->is_probe ? TRUNCATE_NOTHING : batch->truncation;
    message->count = batch->most_events ? LESSER(batch->most_events, list.count) : list.count;
    message->events = ARENA_NEW(txn_arena(message->txn), struct message_event, message->count);
    for (size_t i = 0; i < message->count; i++) {
        const struct batch_entry *entry = &list.entries[i];
        struct stored_value json = {batch_entry_json(message->txn, entry)};
        if (!json.json.size) {
            message->damaged = entry->sequence;
            return;
        }
        message->events[i] = (struct message_event){entry->feed, entry->sequence,
                                                    .json = truncate_item(message->arena, json, truncation)};
        if (message->format->chat.size)
            add_names(message, &message->events[i]);
    }
    if (message->count < list.count) /* the format may put this in the body */
        message->reached = list.entries[message->count - 1].sequence;
    message->format->write(message);
    if (message->count < list.count)
        message->reached = list.entries[message->count - 1].sequence;
    message->can_shrink = message->count > 1 || (!message->is_probe && truncation + 1 < TRUNCATIONS);
}

struct message message_next(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                            const struct webhook *webhook, const struct syndicated_feed *earlier)
{
    struct message message = begin(arena, delivery, txn, webhook);
    message.earlier = earlier;
    if (webhook->registration.state != REGISTRATION_ACTIVE)
        message.format->write(&message);
    else
        write_from_list(&message);
    return finish(&message);
}

/* It names no picture or file, since a chat would try to fetch that. */
static void put_test_words(struct buffer *out)
{
    json_put_string(out, "url", "https://example.com/");
    json_put_string(out, "title", "A test from tidings");
    json_put_string(out, "content_html", "<p>This webhook works.</p>");
    json_put_string(out, "feed_title", "tidings");
}

static void put_preview_words(struct buffer *out)
{
    json_put_string(out, "url", "https://example.com/storm");
    json_put_string(out, "title", "Storm closes the harbour");
    json_put_string(out, "summary", "No ferries run before noon.");
    json_put_string(out, "content_html", "<p>No ferries run before noon.</p><p>The bridge is open.</p>");
    json_put_string(out, "image", "https://example.com/storm.jpg");
    json_put_string(out, "comments_url", "https://example.com/storm#comments");
    json_put_raw(out, "authors", BYTES("[{\"name\":\"Ann Example\"}]"));
    json_put_raw(out, "tags", BYTES("[\"weather\",\"travel\"]"));
    json_put_raw(out, "attachments",
                 BYTES("[{\"url\":\"https://example.com/storm.mp3\",\"mime_type\":\"audio/mpeg\"}]"));
    json_put_string(out, "feed_title", "Example News");
}

static void write_sample_item(struct buffer *out, const struct message *message,
                              void (*put_words)(struct buffer *out))
{
    json_open_object(out, NULL);
    json_put_string(out, "id", message->id);
    put_words(out);
    json_put_time(out, "date_published", message->now);
    json_put_string(out, "key", message->id);
    json_put_string(out, "cursor", event_log_cursor(message->txn, message->reached).text);
    json_put_string(out, "feed", "0");
    json_put_string(out, "event", event_kind_names[EVENT_NEW]);
    json_put_number(out, "revision", 1);
    json_put_string(out, "via", item_via_names[VIA_PUSH]);
    json_put_time(out, "received_at", message->now);
    json_put_bool(out, "backfill", false);
    json_put_bool(out, "test", true);
    json_close_object(out);
}

static struct message make_up(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                              const struct webhook *webhook, void (*put_words)(struct buffer *out))
{
    struct webhook sample = *webhook;
    sample.batch = (struct webhook_batch){.reached = webhook->position, .staged_at = clock_now()};
    crypto_random(&sample.batch.number, sizeof sample.batch.number);
    struct message message = begin(arena, delivery, txn, &sample);
    message.request.purpose = NET_CALLBACK; /* a user can ask for many, so host limits apply */

    struct buffer item = {0};
    write_sample_item(&item, &message, put_words);
    message.events = &(struct message_event){.json = {buffer_bytes(&item)}};
    message.count = 1;
    message.format->write(&message);
    buffer_free(&item);
    message.webhook = NULL;
    message.events = NULL;
    return finish(&message);
}

struct message message_sample(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                              const struct webhook *webhook)
{
    return make_up(arena, delivery, txn, webhook, put_test_words);
}

struct message message_preview(struct arena *arena, const struct delivery *delivery, struct txn *txn,
                               const struct webhook *webhook)
{
    return make_up(arena, delivery, txn, webhook, put_preview_words);
}

struct bytes message_quote_reply(const struct message *message, const struct net_reply *reply, size_t size)
{
    struct buffer hidden = {0}, valid = {0};
    for (struct bytes rest = reply->body; rest.size && hidden.size < size;) {
        size_t secret = 0;
        for (size_t i = 0; i < message->secret_count && !secret; i++)
            if (bytes_start_with(rest, bytes_of(message->secrets[i])))
                secret = strlen(message->secrets[i]);
        buffer_add(&hidden, secret ? BYTES("…") : bytes_take(rest, 1));
        rest = bytes_skip(rest, secret ? secret : 1);
    }
    utf8_add_valid(&valid, buffer_bytes(&hidden));
    struct bytes quote = arena_bytes(message->arena, utf8_take(buffer_bytes(&valid), size));
    buffer_free(&hidden);
    buffer_free(&valid);
    return quote;
}
