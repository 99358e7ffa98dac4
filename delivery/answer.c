#include "delivery/answer.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "delivery/format.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#define GONE_RETRY DAY
#define LONGEST_ASKED_WAIT DAY

enum {
    JITTER_PARTS = 10, /* a wait is lengthened by up to one of so many */
    QUOTED_SIZE = 300,
};

static int64_t bounded_wait(double milliseconds)
{
    return milliseconds > 0 ? (int64_t)LESSER(milliseconds + 1, (double)LONGEST_ASKED_WAIT) : 0;
}

/* Discord, Telegram and Matrix each have a member for it. */
static int64_t wait_asked_in_body(const json_t *body)
{
    double seconds = json_number_value(json_object_get(body, "retry_after")) +
                     json_number_value(json_object_get(json_object_get(body, "parameters"), "retry_after")) +
                     json_number_value(json_object_get(body, "retry_after_ms")) / SECOND;
    return bounded_wait(seconds * SECOND);
}

static int64_t wait_asked_in_header(const struct net_reply *reply)
{
    int64_t wait = reply->retry_at - clock_now();
    return GREATER(wait, 0);
}

struct rate_notice answer_rate_notice(const struct format *format, const struct net_reply *reply)
{
    struct rate_notice notice = {0};
    if (!format->chat.size)
        return notice;
    json_t *body = json_loadb(reply->body.data, reply->body.size, 0, NULL);
    if (string_equal(reply->rate_limit_remaining, "0"))
        notice.spent_for = bounded_wait(strtod(reply->rate_limit_reset_after, NULL) * SECOND);
    if (reply->status == 429) {
        int64_t in_header = wait_asked_in_header(reply), in_body = wait_asked_in_body(body);
        notice.wait = in_header || in_body ? GREATER(in_header, in_body) : format->pace.period;
    }
    if (format->host_pace.period) {
        notice.is_global =
            !string_is_empty(reply->rate_limit_global) || json_is_true(json_object_get(body, "global"));
        if (!bytes_to_number(bytes_of(json_string_value(json_object_get(body, "channel_id"))),
                             &notice.channel))
            notice.channel = 0;
    }
    json_decref(body);
    return notice;
}

static int64_t wait_asked(const struct format *format, const struct net_reply *reply)
{
    return format->chat.size && reply->status == 429 ? answer_rate_notice(format, reply).wait
                                                     : wait_asked_in_header(reply);
}

static int64_t backoff(const struct delivery_options *options, uint64_t failures)
{
    int64_t pause = options->webhook_retry_first;
    for (uint64_t i = 0; i < failures && pause < options->webhook_retry_max; i++)
        pause *= 2;
    pause = LESSER(pause, options->webhook_retry_max);
    uint32_t chance;
    crypto_random(&chance, sizeof chance);
    return pause + chance % (pause / JITTER_PARTS + 1);
}

static const char *describe_failure(const struct message *message, const struct net_reply *reply)
{
    if (reply->error.code)
        return arena_string(message->arena, bytes_of(reply->error.detail));
    struct bytes quote = bytes_trim(message_quote_reply(message, reply, QUOTED_SIZE));
    struct buffer text = {0};
    buffer_format(&text, "the endpoint answered %" PRId64 "%s%s", reply->status,
                  net_reply_is_redirect(reply) ? "; redirects are not followed, so change the URL" : "",
                  quote.size ? ": " : "");
    utf8_add_printable(&text, quote);
    const char *description = arena_string(message->arena, buffer_bytes(&text));
    buffer_free(&text);
    return description;
}

static enum delivery_step step_after(const struct message *message, const struct net_reply *reply)
{
    int64_t status = reply->status;
    bool is_chat = message->format->chat.size, is_registration = message->request.purpose == NET_CALLBACK;
    if (!message->count) { /* a verification, which is made once */
        bool confirmed =
            status / 100 == 2 && message->challenge && bytes_equal(reply->body, bytes_of(message->challenge));
        return confirmed ? DELIVERY_VERIFIED : DELIVERY_ENDED;
    }
    if (status / 100 == 2)
        return DELIVERY_ACKNOWLEDGED;
    if ((status == 413 || hub_message_is_too_large(message, status)) && message->can_shrink)
        return DELIVERY_TOO_LARGE;
    if (status == 410)
        return is_registration ? DELIVERY_ENDED : DELIVERY_GONE;
    if (is_chat && (status == 401 || status == 403 || status == 404))
        return DELIVERY_GONE;
    return is_chat && (status == 400 || status == 413 || status == 422) ? DELIVERY_REJECTED : DELIVERY_FAILED;
}

void answer_read(const struct message *message, const struct net_reply *reply, uint64_t failures,
                 const struct delivery_options *options, struct delivery_command *report)
{
    report->step = step_after(message, reply);
    report->status = reply->status;
    report->count = message->count;
    report->reached = message->reached;
    report->is_probe = message->is_probe;
    if (report->step == DELIVERY_ACKNOWLEDGED || report->step == DELIVERY_VERIFIED)
        return;
    report->error = describe_failure(message, reply);
    if (report->step == DELIVERY_TOO_LARGE)
        return;
    int64_t least = report->step == DELIVERY_GONE ? GONE_RETRY : backoff(options, failures);
    int64_t asked = wait_asked(message->format, reply);
    report->pause = GREATER(least, asked);
}
