#include "delivery/sender.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "delivery/message.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    STORE_RETRY = SECOND,
    /* A position that only passed over events is stored now and then, lest retention seem to overtake it. */
    SAVE_INTERVAL = 30 * SECOND,
    JITTER_PARTS = 10, /* a wait is lengthened by up to one of so many */
};

static void on_reported(void *context, const struct outcome *outcome)
{
    struct courier *courier = context;
    enum error_code code = outcome->error.code;
    courier->report_refused = code && code != ERROR_CONFLICT && code != ERROR_NOT_FOUND;
    depot_end_errand(courier);
}

static void submit_report(struct courier *courier)
{
    courier->due_at = 0;
    depot_begin_errand(courier);
    STORE_SUBMIT(courier->delivery->options.store, delivery, &courier->report, on_reported, courier);
}

/* The store takes a step only if the webhook is still as the courier saw it. */
static struct delivery_command report_on(const struct webhook *webhook)
{
    return (struct delivery_command){.webhook = webhook->id,
                                     .version = webhook->version,
                                     .position = webhook->position,
                                     .batch = webhook->batch.number};
}

static void report(struct courier *courier, const struct webhook *webhook, enum delivery_step step,
                   uint64_t reached, struct bytes body)
{
    courier->report = report_on(webhook);
    courier->report.step = step;
    courier->report.reached = reached;
    courier->report.body = body;
    submit_report(courier);
    courier->report.body = BYTES("");
}

static int64_t pause_after(const struct courier *courier, const struct net_reply *reply)
{
    const struct delivery_options *options = &courier->delivery->options;
    int64_t pause = options->webhook_retry_first;
    for (uint64_t i = 0; i < courier->failures && pause < options->webhook_retry_max; i++)
        pause *= 2;
    pause = LESSER(pause, options->webhook_retry_max);
    uint32_t chance;
    crypto_random(&chance, sizeof chance);
    pause += chance % (pause / JITTER_PARTS + 1);
    return GREATER(pause, reply->retry_at - clock_now());
}

static const char *describe_failure(struct arena *arena, const struct net_reply *reply)
{
    if (reply->error.code)
        return arena_string(arena, bytes_of(reply->error.detail));
    return arena_format(arena, "the endpoint answered %" PRId64 "%s", reply->status,
                        net_reply_is_redirect(reply) ? "; redirects are not followed, so change the URL"
                                                     : "");
}

/* The webhook's URL is never logged: the path of many is a secret. */
static void report_reply(struct courier *courier, const struct net_reply *reply)
{
    struct delivery *delivery = courier->delivery;
    struct delivery_command *report = &courier->report;
    report->status = reply->status;
    if (reply->status / 100 == 2) {
        report->step = DELIVERY_ACKNOWLEDGED;
        delivery->webhook_successes++;
        LOG_AT(delivery->options.log, courier->failures ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
               "webhook delivered", LOG_NUMBER("webhook", courier->id),
               LOG_NUMBER("attempt", courier->failures + 1), {0});
    } else {
        report->step = DELIVERY_FAILED;
        report->error = describe_failure(&courier->attempt_arena, reply);
        report->pause = pause_after(courier, reply);
        delivery->webhook_failures++;
        log_warn(delivery->options.log, "webhook failed", LOG_NUMBER("webhook", courier->id),
                 LOG_NUMBER("attempt", courier->failures + 1), LOG_TEXT("error", report->error),
                 LOG_NUMBER("retry_in_s", report->pause / SECOND));
    }
    submit_report(courier);
}

/* False if the attempt was cancelled, which is not the endpoint's fault. */
static bool finish_attempt(struct courier *courier)
{
    struct net_reply *reply = courier->reply;
    courier->reply = NULL;
    arena_free(&courier->attempt_arena);
    depot_return_slot(courier);
    bool counts = reply->error.code != ERROR_UNAVAILABLE;
    if (counts)
        report_reply(courier, reply);
    net_reply_free(reply);
    return counts;
}

static void on_reply(struct net_request *attempt, struct net_reply *reply)
{
    struct courier *courier = CONTAINER_OF(attempt, struct courier, attempt);
    courier->reply = reply;
    depot_end_errand(courier);
}

static void send_batch(struct courier *courier, struct txn *txn, const struct webhook *webhook)
{
    int64_t now = clock_now();
    struct bytes body = webhooks_body(txn, webhook->id);
    if (now < webhook->next_attempt_at || !body.size) {
        depot_wake_at(courier, GREATER(webhook->next_attempt_at, body.size ? now : now + STORE_RETRY));
        return;
    }
    courier->failures = webhook->failures;
    if (!depot_take_slot(courier))
        return;
    courier->report = report_on(webhook);
    courier->attempt = message_request(&courier->attempt_arena, webhook, body, now);
    courier->attempt.timeout = courier->delivery->options.webhook_timeout;
    courier->attempt.done = on_reply;
    depot_begin_errand(courier);
    net_send(courier->delivery->options.net, &courier->attempt);
}

static void wake_courier(struct sleeper *sleeper)
{
    depot_wake(CONTAINER_OF(sleeper, struct courier, sleeper));
}

static void rest(struct courier *courier, const struct webhook *webhook, bool at_end)
{
    int64_t now = clock_now();
    if (now >= courier->save_at) {
        courier->save_at = now + SAVE_INTERVAL;
        if (courier->position > webhook->position) {
            report(courier, webhook, DELIVERY_ADVANCED, courier->position, BYTES(""));
            return;
        }
    }
    courier->sleeper.wake = wake_courier;
    courier->asleep = at_end && watch_sleep(courier->delivery->watch, &courier->sleeper, &courier->filter,
                                            courier->position);
    if (courier->asleep)
        depot_wake_at(courier, courier->save_at);
    else
        depot_wake(courier);
}

static void collect_batch(struct courier *courier, struct txn *txn, const struct webhook *webhook)
{
    const struct delivery_options *options = &courier->delivery->options;
    struct buffer body = {0};
    struct item_query query = delivery_query(courier->delivery, &courier->filter, &body);
    query.limit = options->webhook_batch;
    query.byte_limit = options->webhook_size;
    struct item_page page = {.reached = courier->position};
    struct error error = {0};
    message_begin(&body, clock_now());
    items_query(txn, &query, EFFORT_PATIENT, &page, &error);

    if (error.code == ERROR_GONE) {
        log_warn(options->log, "webhook overtaken by retention", LOG_NUMBER("webhook", courier->id),
                 LOG_NUMBER("events", txn_totals(txn)->pruned - courier->position));
        report(courier, webhook, DELIVERY_OVERTAKEN, courier->position, BYTES(""));
    } else if (error.code) {
        depot_wake_at(courier, clock_now() + STORE_RETRY);
    } else if (page.count) {
        message_end(&body, txn, webhook, page.reached);
        report(courier, webhook, DELIVERY_STAGED, page.reached, buffer_bytes(&body));
    } else {
        courier->position = page.reached;
        rest(courier, webhook, page.state == PAGE_AT_END);
    }
    buffer_free(&body);
}

static void adopt(struct courier *courier, const struct webhook *webhook)
{
    if (courier->version != webhook->version) {
        struct error error; /* the filter was checked when it was given; one that fails now matches nothing */
        arena_reset(&courier->filter_arena);
        if (!filter_compile(&courier->filter_arena, &webhook->filter, &courier->filter, &error))
            courier->filter.expression.count = 0;
        if (webhook->placed_in > courier->version)
            courier->position = 0;
        courier->version = webhook->version;
    }
    courier->position = GREATER(courier->position, webhook->position);
}

static bool follow_store(struct courier *courier, bool closing)
{
    struct store *store = courier->delivery->options.store;
    struct txn *txn = store_read(store);
    struct webhook webhook;
    struct error error;
    bool goes_on = webhooks_get(txn, courier->id, &webhook) && depot_owns(store, courier->id);
    if (goes_on)
        adopt(courier, &webhook);

    if (closing) {
        goes_on = goes_on && !webhook.batch.number && courier->position > webhook.position;
        if (goes_on)
            report(courier, &webhook, DELIVERY_ADVANCED, courier->position, BYTES(""));
    } else if (!txn_is_sound(txn, &error)) {
        goes_on = true;
        depot_wake_at(courier, clock_now() + STORE_RETRY);
    } else if (goes_on && webhook.batch.number) {
        send_batch(courier, txn, &webhook);
    } else if (goes_on) {
        collect_batch(courier, txn, &webhook);
    }
    txn_end(txn);
    return goes_on;
}

/* An attempt's outcome is offered until it is stored, so that a full disk does not make the endpoint get the
 * same batch again and again. Any other step is simply taken again. Whether that was its turn. */
static bool report_again(struct courier *courier)
{
    if (!courier->due_at || clock_now() < courier->due_at) {
        depot_wake_at(courier, courier->due_at ? courier->due_at : clock_now() + STORE_RETRY);
        return true;
    }
    courier->report_refused = false;
    if (!courier->report.batch)
        return false;
    submit_report(courier);
    return true;
}

bool courier_turn(struct courier *courier, bool closing)
{
    if (courier->asleep)
        courier->position = watch_leave(courier->delivery->watch, &courier->sleeper);
    courier->asleep = false;

    if (courier->reply)
        return finish_attempt(courier);
    if (courier->report_refused && closing)
        return false;
    if (courier->report_refused && report_again(courier))
        return true;
    courier->due_at = 0;
    return follow_store(courier, closing);
}

void courier_free(struct courier *courier)
{
    arena_free(&courier->filter_arena);
    arena_free(&courier->attempt_arena);
    free(courier);
}
