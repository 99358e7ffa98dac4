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
    /* A position that only passed over events is stored this often, so that a restart does not take pruned
     * events for a gap. */
    SAVE_INTERVAL = 30 * SECOND,
    JITTER_PARTS = 10, /* a wait is lengthened by up to one of so many */
};

static void on_reported(void *context, const struct outcome *outcome)
{
    struct sender *sender = context;
    enum error_code code = outcome->error.code;
    sender->report_refused = code && code != ERROR_CONFLICT && code != ERROR_NOT_FOUND;
    webhook_dispatcher_end_operation(sender);
}

static void submit_report(struct sender *sender)
{
    sender->due_at = 0;
    webhook_dispatcher_begin_operation(sender);
    STORE_SUBMIT(sender->delivery->options.store, delivery, &sender->report, on_reported, sender);
}

/* The store takes a step only if the webhook is still as the sender saw it. */
static struct delivery_command report_on(const struct webhook *webhook)
{
    return (struct delivery_command){.webhook = webhook->id,
                                     .version = webhook->version,
                                     .position = webhook->position,
                                     .batch = webhook->batch.number};
}

static void report(struct sender *sender, const struct webhook *webhook, enum delivery_step step,
                   uint64_t reached, struct bytes body)
{
    sender->report = report_on(webhook);
    sender->report.step = step;
    sender->report.reached = reached;
    sender->report.body = body;
    submit_report(sender);
    sender->report.body = BYTES("");
}

static int64_t pause_after(const struct sender *sender, const struct net_reply *reply)
{
    const struct delivery_options *options = &sender->delivery->options;
    int64_t pause = options->webhook_retry_first;
    for (uint64_t i = 0; i < sender->failures && pause < options->webhook_retry_max; i++)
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
static void report_reply(struct sender *sender, const struct net_reply *reply)
{
    struct delivery *delivery = sender->delivery;
    struct delivery_command *report = &sender->report;
    report->status = reply->status;
    if (reply->status / 100 == 2) {
        report->step = DELIVERY_ACKNOWLEDGED;
        delivery->webhook_successes++;
        LOG_AT(delivery->options.log, sender->failures ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
               "webhook delivered", LOG_NUMBER("webhook", sender->id),
               LOG_NUMBER("attempt", sender->failures + 1), {0});
    } else {
        report->step = DELIVERY_FAILED;
        report->error = describe_failure(&sender->attempt_arena, reply);
        report->pause = pause_after(sender, reply);
        delivery->webhook_failures++;
        log_warn(delivery->options.log, "webhook failed", LOG_NUMBER("webhook", sender->id),
                 LOG_NUMBER("attempt", sender->failures + 1), LOG_TEXT("error", report->error),
                 LOG_NUMBER("retry_in_s", report->pause / SECOND));
    }
    submit_report(sender);
}

/* False if the attempt was cancelled, which is not the endpoint's fault. */
static bool finish_attempt(struct sender *sender)
{
    struct net_reply *reply = sender->reply;
    sender->reply = NULL;
    arena_free(&sender->attempt_arena);
    webhook_dispatcher_return_slot(sender);
    bool counts = reply->error.code != ERROR_UNAVAILABLE;
    if (counts)
        report_reply(sender, reply);
    net_reply_free(reply);
    return counts;
}

static void on_reply(struct net_request *attempt, struct net_reply *reply)
{
    struct sender *sender = CONTAINER_OF(attempt, struct sender, attempt);
    sender->reply = reply;
    webhook_dispatcher_end_operation(sender);
}

static void send_batch(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    int64_t now = clock_now();
    struct bytes body = webhooks_body(txn, webhook->id);
    if (now < webhook->next_attempt_at || !body.size) {
        webhook_dispatcher_wake_at(sender,
                                   GREATER(webhook->next_attempt_at, body.size ? now : now + STORE_RETRY));
        return;
    }
    sender->failures = webhook->failures;
    if (!webhook_dispatcher_take_slot(sender))
        return;
    sender->report = report_on(webhook);
    sender->attempt = message_request(&sender->attempt_arena, webhook, body, now);
    sender->attempt.timeout = sender->delivery->options.webhook_timeout;
    sender->attempt.done = on_reply;
    webhook_dispatcher_begin_operation(sender);
    net_send(sender->delivery->options.net, &sender->attempt);
}

static void wake_sender(struct sleeper *sleeper)
{
    webhook_dispatcher_wake(CONTAINER_OF(sleeper, struct sender, sleeper));
}

static void wait_for_events(struct sender *sender, const struct webhook *webhook, bool at_end)
{
    int64_t now = clock_now();
    if (now >= sender->save_at) {
        sender->save_at = now + SAVE_INTERVAL;
        if (sender->position > webhook->position) {
            report(sender, webhook, DELIVERY_ADVANCED, sender->position, BYTES(""));
            return;
        }
    }
    sender->sleeper.wake = wake_sender;
    sender->asleep =
        at_end && watch_sleep(sender->delivery->watch, &sender->sleeper, &sender->filter, sender->position);
    if (sender->asleep)
        webhook_dispatcher_wake_at(sender, sender->save_at);
    else
        webhook_dispatcher_wake(sender);
}

static void collect_batch(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    const struct delivery_options *options = &sender->delivery->options;
    struct buffer body = {0};
    struct item_query query = delivery_query(sender->delivery, &sender->filter, &body);
    query.limit = options->webhook_batch;
    query.byte_limit = options->webhook_size;
    struct item_page page = {.reached = sender->position};
    struct error error = {0};
    message_begin(&body, clock_now());
    items_query(txn, &query, EFFORT_PATIENT, &page, &error);

    if (error.code == ERROR_GONE) {
        log_warn(options->log, "webhook overtaken by retention", LOG_NUMBER("webhook", sender->id),
                 LOG_NUMBER("events", txn_totals(txn)->pruned - sender->position));
        report(sender, webhook, DELIVERY_OVERTAKEN, sender->position, BYTES(""));
    } else if (error.code) {
        webhook_dispatcher_wake_at(sender, clock_now() + STORE_RETRY);
    } else if (page.count) {
        message_end(&body, txn, webhook, page.reached);
        report(sender, webhook, DELIVERY_STAGED, page.reached, buffer_bytes(&body));
    } else {
        sender->position = page.reached;
        wait_for_events(sender, webhook, page.state == PAGE_AT_END);
    }
    buffer_free(&body);
}

static void load_webhook(struct sender *sender, const struct webhook *webhook)
{
    if (sender->version != webhook->version) {
        struct error error; /* the filter was checked when it was given; one that fails now matches nothing */
        arena_reset(&sender->filter_arena);
        if (!match_compile(&sender->filter_arena, &webhook->filter, &sender->filter, &error))
            sender->filter.expression = ARENA_NEW(&sender->filter_arena, struct expression, 1);
        if (webhook->seek_version > sender->version)
            sender->position = 0;
        sender->version = webhook->version;
    }
    sender->position = GREATER(sender->position, webhook->position);
}

static bool follow_store(struct sender *sender, bool closing)
{
    struct store *store = sender->delivery->options.store;
    struct txn *txn = store_read(store);
    struct webhook webhook;
    struct error error;
    bool goes_on = webhooks_get(txn, sender->id, &webhook) && webhook_dispatcher_owns(store, sender->id);
    if (goes_on)
        load_webhook(sender, &webhook);

    if (closing) {
        goes_on = goes_on && !webhook.batch.number && sender->position > webhook.position;
        if (goes_on)
            report(sender, &webhook, DELIVERY_ADVANCED, sender->position, BYTES(""));
    } else if (!txn_is_sound(txn, &error)) {
        goes_on = true;
        webhook_dispatcher_wake_at(sender, clock_now() + STORE_RETRY);
    } else if (goes_on && webhook.batch.number) {
        send_batch(sender, txn, &webhook);
    } else if (goes_on) {
        collect_batch(sender, txn, &webhook);
    }
    txn_end(txn);
    return goes_on;
}

/* An attempt's outcome is offered until it is stored, so that a full disk does not make the endpoint get the
 * same batch again and again. Any other step is simply taken again. False if the sender should go on to its
 * next step. */
static bool report_again(struct sender *sender)
{
    if (!sender->due_at || clock_now() < sender->due_at) {
        webhook_dispatcher_wake_at(sender, sender->due_at ? sender->due_at : clock_now() + STORE_RETRY);
        return true;
    }
    sender->report_refused = false;
    if (!sender->report.batch)
        return false;
    submit_report(sender);
    return true;
}

bool sender_step(struct sender *sender, bool closing)
{
    if (sender->asleep)
        sender->position = watch_leave(sender->delivery->watch, &sender->sleeper);
    sender->asleep = false;

    if (sender->reply)
        return finish_attempt(sender);
    if (sender->report_refused && closing)
        return false;
    if (sender->report_refused && report_again(sender))
        return true;
    sender->due_at = 0;
    return follow_store(sender, closing);
}

void sender_free(struct sender *sender)
{
    arena_free(&sender->filter_arena);
    arena_free(&sender->attempt_arena);
    free(sender);
}
