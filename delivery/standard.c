/* A program must be able to tell that a delivery is genuine, and whether it is a repeat. */
#include "delivery/format.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json.h"

#include <inttypes.h>

void standard_put_gap(struct buffer *out, const struct webhook_gap *gap)
{
    if (!gap->at) {
        json_put_null(out, "gap");
        return;
    }
    json_open_object(out, "gap");
    json_put_time(out, "at", gap->at);
    json_put_number(out, "events", (int64_t)gap->events);
    json_close_object(out);
}

static struct bytes key_of(const unsigned char secret[WEBHOOK_SECRET_SIZE])
{
    return (struct bytes){(const char *)secret, WEBHOOK_SECRET_SIZE};
}

void standard_put_secret(struct buffer *out, const struct webhook *webhook)
{
    struct buffer secret = {0};
    buffer_add(&secret, BYTES("whsec_"));
    crypto_add_base64(&secret, key_of(webhook->secret));
    json_put_bytes(out, "secret", buffer_bytes(&secret));
    buffer_free(&secret);
}

static void add_signature(struct buffer *out, struct bytes key, struct bytes text)
{
    struct digest digest = crypto_hmac_sha256(key, text);
    buffer_add_string(out, out->size ? " v1," : "v1,");
    crypto_add_base64(out, (struct bytes){(const char *)digest.bytes, sizeof digest.bytes});
}

static void sign(struct message *message)
{
    const struct webhook *webhook = message->webhook;
    const char *timestamp = arena_format(message->arena, "%" PRId64, message->now / SECOND);
    struct buffer text = {0}, signatures = {0};
    buffer_format(&text, "%s.%s.", message->id, timestamp);
    buffer_add(&text, buffer_bytes(&message->body));
    add_signature(&signatures, key_of(webhook->secret), buffer_bytes(&text));
    if (message->now < webhook->old_secret_until)
        add_signature(&signatures, key_of(webhook->old_secret), buffer_bytes(&text));

    message_add_header(message, "Content-Type", "application/json");
    message_add_header(message, "webhook-id", message->id);
    message_add_header(message, "webhook-timestamp", timestamp);
    message_add_header(message, "webhook-signature", buffer_string(&signatures));
    buffer_free(&text);
    buffer_free(&signatures);
}

void standard_write(struct message *message)
{
    const struct webhook_batch *batch = &message->webhook->batch;
    struct buffer *body = &message->body;
    json_open_object(body, NULL);
    json_put_string(body, "type", "items");
    json_put_time(body, "timestamp", batch->staged_at);
    json_open_object(body, "data");
    json_open_array(body, "items");
    for (size_t i = 0; i < message->count; i++)
        json_put_raw(body, NULL, message->events[i].json.json);
    json_close_array(body);
    json_put_string(body, "next", event_log_cursor(message->txn, message->reached).text);
    if (batch->gap.unreported)
        standard_put_gap(body, &batch->gap);
    json_close_object(body);
    json_close_object(body);
    sign(message);
}
