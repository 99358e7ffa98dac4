/* The two requests that a hub makes to a subscriber's callback (WebSub, sections 5.2, 5.3 and 7). */
#include "delivery/format.h"

#include "base/crypto.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "delivery/hub.h"
#include "delivery/topic.h"

#include <inttypes.h>

enum {
    VERIFICATION_TIMEOUT =
        10 * SECOND, /* strangers can ask for one, so it must not hold a connection for long */
    LARGE_PUSH = 1 << 20,
};

static const char *hex_of(struct arena *arena, const unsigned char *raw, size_t size)
{
    struct buffer hex = {0};
    buffer_add_hex(&hex, (struct bytes){(const char *)raw, size});
    const char *text = arena_string(arena, buffer_bytes(&hex));
    buffer_free(&hex);
    return text;
}

void callback_write_verification(struct message *message)
{
    static const char *const modes[OUTPUT_LEASE_STATES] = {
        [OUTPUT_LEASE_SUBSCRIBING] = "subscribe",
        [OUTPUT_LEASE_UNSUBSCRIBING] = "unsubscribe",
        [OUTPUT_LEASE_DENIED] = "denied",
    };
    const struct webhook *webhook = message->webhook;
    const struct output_lease *lease = &webhook->lease;
    struct buffer url = {0};
    buffer_format(&url, "%s%chub.mode=%s&hub.topic=", webhook->target.url,
                  strchr(webhook->target.url, '?') ? '&' : '?', modes[lease->state]);
    url_add_escaped(&url, bytes_of(lease->topic));
    if (lease->state == OUTPUT_LEASE_DENIED) {
        buffer_add_string(&url, "&hub.reason=");
        url_add_escaped(&url, BYTES("the topic has its limit of subscribers from your host"));
    } else {
        message->challenge = hex_of(message->arena, webhook->secret, sizeof webhook->secret / 2);
        buffer_format(&url, "&hub.challenge=%s", message->challenge);
    }
    if (lease->state == OUTPUT_LEASE_SUBSCRIBING)
        buffer_format(&url, "&hub.lease_seconds=%" PRId64, lease->duration / SECOND);
    if (lease->verify_token.size) {
        buffer_add_string(&url, "&hub.verify_token=");
        url_add_escaped(&url, lease->verify_token);
    }
    message->request.url = arena_string(message->arena, buffer_bytes(&url));
    message->request.timeout = LESSER(message->request.timeout, VERIFICATION_TIMEOUT);
    message->request.urgent = false;
    buffer_free(&url);
}

static const char *topic_name_of(const struct output_lease *lease)
{
    return strrchr(lease->topic, '/') + 1;
}

bool callback_is_pushed_whole(struct txn *txn, const struct webhook *webhook, struct output *output)
{
    struct topic topic;
    if (!webhook->lease.output || !webhook->batch.number || webhook->batch.most_events ||
        !topic_find(txn, topic_name_of(&webhook->lease), &topic))
        return false;
    *output = topic.output;
    return topic.format->pushed_whole;
}

/* Flask-WebSub answers 400 past 1 MiB. FreshRSS stops reading at 3 MiB, and cannot parse what it has read. */
bool callback_refuses_size(const struct message *message, int64_t status)
{
    return message->request.purpose == NET_CALLBACK && message->request.body.size > LARGE_PUSH &&
           (status == 400 || status == 422);
}

void callback_write_push(struct message *message)
{
    /* The addresses are those that the subscriber knows, even if public-url has changed since. */
    const struct output_lease *lease = &message->webhook->lease;
    const char *name = topic_name_of(lease);
    struct bytes base = {lease->topic, (size_t)(name - lease->topic) - strlen(TOPIC_PATH)};
    struct topic topic;
    if (!topic_find(message->txn, name, &topic)) {
        txn_fail(message->txn, "a lease's output is missing");
        return;
    }
    struct arena *scratch = txn_arena(message->txn);
    struct syndicated_feed feed =
        topic_feed(message->txn, scratch, &topic, arena_string(scratch, base), true);
    for (size_t i = message->count; i--;)
        topic_add(&feed, message->events[i].feed, message->events[i].json);
    topic_fill(&feed, message->earlier);
    topic.format->write(&message->body, &feed);

    message_add_header(message, "Content-Type", topic.format->content_type);
    message_add_header(message, "Link", topic_links(scratch, &feed));
    if (lease->secret.size) {
        struct digest digest = crypto_hmac_sha256(lease->secret, buffer_bytes(&message->body));
        message_add_header(
            message, "X-Hub-Signature",
            arena_format(scratch, "sha256=%s", hex_of(scratch, digest.bytes, sizeof digest.bytes)));
    }
}
