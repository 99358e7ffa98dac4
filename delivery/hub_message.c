/* The two requests that a hub makes to a subscriber's callback (WebSub, sections 5.2, 5.3 and 7). */
#include "delivery/format.h"

#include "base/crypto.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "delivery/hub.h"
#include "delivery/topic.h"

#include <inttypes.h>

enum {
    /* Strangers can ask for a verification, so it must not hold a connection for long. */
    VERIFICATION_TIMEOUT = 10 * SECOND,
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

void hub_message_write_verification(struct message *message)
{
    static const char *const modes[REGISTRATION_STATES] = {
        [REGISTRATION_SUBSCRIBING] = "subscribe",
        [REGISTRATION_UNSUBSCRIBING] = "unsubscribe",
        [REGISTRATION_DENIED] = "denied",
    };
    const struct webhook *webhook = message->webhook;
    const struct registration *registration = &webhook->registration;
    struct buffer url = {0};
    buffer_format(&url, "%s%chub.mode=%s&hub.topic=", webhook->target.url,
                  strchr(webhook->target.url, '?') ? '&' : '?', modes[registration->state]);
    url_add_escaped(&url, bytes_of(registration->topic));
    if (registration->state == REGISTRATION_DENIED) {
        buffer_add_string(&url, "&hub.reason=");
        url_add_escaped(&url, BYTES("the topic has its limit of subscribers from your host"));
    } else {
        message->challenge = hex_of(message->arena, webhook->secret, sizeof webhook->secret / 2);
        buffer_format(&url, "&hub.challenge=%s", message->challenge);
    }
    if (registration->state == REGISTRATION_SUBSCRIBING)
        buffer_format(&url, "&hub.lease_seconds=%" PRId64, registration->duration / SECOND);
    if (registration->verify_token.size) {
        buffer_add_string(&url, "&hub.verify_token=");
        url_add_escaped(&url, registration->verify_token);
    }
    message->request.url = arena_string(message->arena, buffer_bytes(&url));
    message->request.timeout = LESSER(message->request.timeout, VERIFICATION_TIMEOUT);
    message->request.urgent = false;
    buffer_free(&url);
}

static const char *topic_name_of(const struct registration *registration)
{
    return strrchr(registration->topic, '/') + 1;
}

bool hub_message_is_whole(struct txn *txn, const struct webhook *webhook, struct output *output)
{
    struct topic topic;
    if (!webhook->registration.output || !webhook->batch.number || webhook->batch.most_events ||
        !topic_find(txn, topic_name_of(&webhook->registration), &topic))
        return false;
    *output = topic.output;
    return topic.format->pushed_whole;
}

/* Flask-WebSub answers 400 past 1 MiB. FreshRSS stops reading at 3 MiB, and cannot parse what it has read. */
bool hub_message_is_too_large(const struct message *message, int64_t status)
{
    return message->request.purpose == NET_CALLBACK && message->request.body.size > LARGE_PUSH &&
           (status == 400 || status == 422);
}

void hub_message_write_push(struct message *message)
{
    /* The addresses are those that the subscriber knows, even if public-url has changed since. */
    const struct registration *registration = &message->webhook->registration;
    const char *name = topic_name_of(registration);
    struct bytes base = {registration->topic, (size_t)(name - registration->topic) - strlen(TOPIC_PATH)};
    struct topic topic;
    if (!topic_find(message->txn, name, &topic)) {
        txn_fail(message->txn, "a registration's output is missing");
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
    if (registration->secret.size) {
        struct digest digest = crypto_hmac_sha256(registration->secret, buffer_bytes(&message->body));
        message_add_header(
            message, "X-Hub-Signature",
            arena_format(scratch, "sha256=%s", hex_of(scratch, digest.bytes, sizeof digest.bytes)));
    }
}
