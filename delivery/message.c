#include "delivery/message.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json.h"
#include "base/memory.h"

#include <inttypes.h>
#include <openssl/hmac.h>

enum {
    HEADERS = 4,
    REPLY_SIZE = 1024, /* only its status matters */
};

void message_begin(struct buffer *body, int64_t now)
{
    json_open_object(body, NULL);
    json_put_string(body, "type", "items");
    json_put_time(body, "timestamp", now);
    json_open_object(body, "data");
    json_open_array(body, "items");
}

void message_put_gap(struct buffer *out, const struct webhook_gap *gap)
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

void message_end(struct buffer *body, struct txn *txn, const struct webhook *webhook, uint64_t reached)
{
    json_close_array(body);
    json_put_string(body, "next", event_log_cursor(txn, reached).text);
    if (webhook->gap.unreported)
        message_put_gap(body, &webhook->gap);
    json_close_object(body);
    json_close_object(body);
}

void message_put_secret(struct buffer *out, const struct webhook *webhook)
{
    struct buffer secret = {0};
    buffer_add(&secret, BYTES("whsec_"));
    crypto_add_base64(&secret, (struct bytes){(const char *)webhook->secret, sizeof webhook->secret});
    json_put_bytes(out, "secret", buffer_bytes(&secret));
    buffer_free(&secret);
}

static const char *signature_header(struct arena *arena, const struct webhook *webhook, const char *id,
                                    int64_t seconds, struct bytes body)
{
    struct buffer text = {0};
    buffer_format(&text, "%s.%" PRId64 ".", id, seconds);
    buffer_add(&text, body);
    struct digest digest;
    memory_require(HMAC(EVP_sha256(), webhook->secret, sizeof webhook->secret,
                        (const unsigned char *)text.data, text.size, digest.bytes, NULL));
    text.size = 0;
    crypto_add_base64(&text, (struct bytes){(const char *)digest.bytes, sizeof digest.bytes});
    const char *header = arena_format(arena, "webhook-signature: v1,%s", buffer_string(&text));
    buffer_free(&text);
    return header;
}

struct net_request message_request(struct arena *arena, const struct webhook *webhook, struct bytes body,
                                   int64_t now)
{
    const char *id = arena_format(arena, "msg_%" PRIu64 "_%016" PRIx64, webhook->id, webhook->batch.number);
    const char **headers = ARENA_NEW(arena, const char *, HEADERS);
    headers[0] = "Content-Type: application/json";
    headers[1] = arena_format(arena, "webhook-id: %s", id);
    headers[2] = arena_format(arena, "webhook-timestamp: %" PRId64, now / SECOND);
    headers[3] = signature_header(arena, webhook, id, now / SECOND, body);
    return (struct net_request){
        .purpose = NET_WEBHOOK,
        .url = arena_string(arena, bytes_of(webhook->url)),
        .body = arena_bytes(arena, body),
        .headers = headers,
        .header_count = HEADERS,
        .username = arena_string(arena, bytes_of(webhook->username)),
        .password = arena_string(arena, bytes_of(webhook->password)),
        .max_size = REPLY_SIZE,
        .trusted = webhook->trusted,
    };
}
