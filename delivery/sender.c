#include "delivery/sender.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "delivery/collect.h"
#include "delivery/format.h"
#include "storage/deferred.h"

#include <stdlib.h>

enum {
    STORE_RETRY = SECOND,
    /* A position that only passed over events is stored this often, so that a restart does not take pruned
     * events for a gap. */
    SAVE_INTERVAL = 30 * SECOND,
    SAVE_DELAY = SAVE_INTERVAL / 2,
};

/* A lease must also wake when it expires. 0 is never. */
static void wake_at(struct sender *sender, int64_t instant)
{
    if (sender->expires_at && (!instant || sender->expires_at < instant))
        instant = sender->expires_at;
    if (instant)
        webhook_dispatcher_wake_at(sender, instant);
}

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
static struct delivery_command step_of(const struct sender *sender, const struct webhook *webhook,
                                       enum delivery_step step)
{
    return (struct delivery_command){.webhook = webhook->id,
                                     .version = webhook->version,
                                     .position = webhook->position,
                                     .batch = webhook->batch.number,
                                     .step = step,
                                     .reached = sender->position};
}

static void report(struct sender *sender, const struct webhook *webhook, enum delivery_step step)
{
    sender->report = step_of(sender, webhook, step);
    submit_report(sender);
}

/* Neither the URL nor the reply's body is logged: either may hold a secret. */
static void report_reply(struct sender *sender, const struct net_reply *reply)
{
    struct delivery *delivery = sender->delivery;
    const struct log *log = delivery->options.log;
    struct delivery_command *report = &sender->report;
    answer_read(&sender->message, reply, sender->failures, &delivery->options, report);
    pacer_count(&sender->pacer, &sender->message, reply, clock_steady());
    const char *error = reply->error.code ? reply->error.detail
                                          : arena_format(&sender->attempt_arena, "the endpoint answered %d",
                                                         (int)reply->status);
    if (sender->is_lease) { /* its failures are its subscriber's business, and strangers can cause them */
        LOG_AT(log, LOG_LEVEL_DEBUG, "callback answered", LOG_NUMBER("lease", sender->id),
               LOG_TEXT("answer", error), {0});
    } else if (report->step == DELIVERY_ACKNOWLEDGED) {
        delivery->webhook_successes++;
        LOG_AT(log, sender->failures ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "webhook delivered",
               LOG_NUMBER("webhook", sender->id), LOG_NUMBER("attempt", sender->failures + 1), {0});
    } else {
        delivery->webhook_failures++;
        log_warn(log, "webhook failed", LOG_NUMBER("webhook", sender->id),
                 LOG_NUMBER("attempt", sender->failures + 1), LOG_TEXT("error", error),
                 LOG_NUMBER("retry_in_s", report->pause / SECOND));
    }
    submit_report(sender);
}

/* Frees the message, which may be large, but not the error that the report may have to offer again. */
static void free_message(struct sender *sender)
{
    struct arena kept = {0};
    if (sender->report.error)
        sender->report.error = arena_string(&kept, bytes_of(sender->report.error));
    arena_free(&sender->attempt_arena);
    sender->attempt_arena = kept;
}

/* False if the attempt was cancelled, which is not the endpoint's fault. */
static bool finish_attempt(struct sender *sender)
{
    struct net_reply *reply = sender->reply;
    sender->reply = NULL;
    webhook_dispatcher_return_slot(sender);
    bool counts = reply->error.code != ERROR_UNAVAILABLE;
    if (counts)
        report_reply(sender, reply);
    free_message(sender);
    net_reply_free(reply);
    return counts;
}

static void on_reply(struct net_request *request, struct net_reply *reply)
{
    struct sender *sender = CONTAINER_OF(request, struct sender, message.request);
    sender->reply = reply;
    webhook_dispatcher_end_operation(sender);
}

static void send_message(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    sender->failures = webhook->failures;
    if (!webhook_dispatcher_take_slot(sender))
        return;
    struct error error;
    sender->report = step_of(sender, webhook, DELIVERY_FAILED);
    sender->message = message_next(&sender->attempt_arena, sender->delivery, txn, webhook);
    if (!txn_is_sound(txn, &error)) {
        free_message(sender);
        webhook_dispatcher_return_slot(sender);
        wake_at(sender, clock_now() + STORE_RETRY);
        return;
    }
    sender->message.request.done = on_reply;
    webhook_dispatcher_begin_operation(sender);
    net_send(sender->delivery->options.net, &sender->message.request);
}

static void wake_sender(struct sleeper *sleeper)
{
    webhook_dispatcher_wake(CONTAINER_OF(sleeper, struct sender, sleeper));
}

/* The sender does not wait for this command: a step that overtakes it only makes it void. */
static void save_position_if_due(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    int64_t now = clock_now();
    if (now < sender->save_at)
        return;
    sender->save_at = now + SAVE_INTERVAL;
    struct delivery_command advanced = step_of(sender, webhook, DELIVERY_ADVANCED);
    if (sender->position > webhook->position)
        STORE_DEFER(txn, delivery, &advanced, SAVE_DELAY, NULL, NULL);
}

static void wait_for_events(struct sender *sender, const struct collection *collection)
{
    sender->sleeper.wake = wake_sender;
    sender->asleep = collection->at_end && watch_sleep(sender->delivery->watch, &sender->sleeper,
                                                       &sender->filter, sender->position);
    if (collection->held_until)
        wake_at(sender, collection->held_until);
    else if (sender->asleep)
        wake_at(sender, sender->save_at);
    else
        webhook_dispatcher_wake(sender);
}

static void stage_batch(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    struct error error = {0};
    struct collection collection =
        collect_events(sender->delivery, txn, webhook, &sender->filter, sender->position, &error);
    if (error.code == ERROR_GONE) {
        log_warn(sender->delivery->options.log, "webhook overtaken by retention",
                 LOG_NUMBER("webhook", sender->id),
                 LOG_NUMBER("events", event_log_pruned(txn, webhook->filter.feed_events) - sender->position));
        report(sender, webhook, DELIVERY_OVERTAKEN);
    } else if (error.code) {
        wake_at(sender, clock_now() + STORE_RETRY);
    } else if (collection.list.count) {
        sender->report = step_of(sender, webhook, DELIVERY_STAGED);
        sender->report.reached = collection.reached;
        sender->report.list = collection.list;
        submit_report(sender);
    } else {
        sender->position = collection.reached;
        save_position_if_due(sender, txn, webhook);
        wait_for_events(sender, &collection);
    }
}

/* A chat's pace also holds back the next batch, so that what comes meanwhile shares a message. */
static void proceed(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    int64_t now = clock_now(),
            not_before = GREATER(webhook->next_attempt_at, now + sender->pacer.next_at - clock_steady());
    if (webhook->target.paused)
        return;
    if (sender->expires_at && now >= sender->expires_at)
        report(sender, webhook, DELIVERY_ENDED);
    else if (now < not_before)
        wake_at(sender, not_before);
    else if (webhook->batch.number || webhook->lease.state != OUTPUT_LEASE_ACTIVE)
        send_message(sender, txn, webhook);
    else
        stage_batch(sender, txn, webhook);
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
        if (!sender->version) { /* a chat's pace holds across a restart */
            int64_t rested = GREATER(clock_now() - webhook->last_attempt_at, 0);
            sender->pacer.next_at = clock_steady() + format_of(webhook)->pace.gap - rested;
        }
        sender->version = webhook->version;
        sender->expires_at = webhook->lease.expires_at;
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
            report(sender, &webhook, DELIVERY_ADVANCED);
    } else if (!txn_is_sound(txn, &error)) {
        goes_on = true;
        webhook_dispatcher_wake_at(sender, clock_now() + STORE_RETRY);
    } else if (goes_on) {
        proceed(sender, txn, &webhook);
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
    if (sender->report.step < DELIVERY_ACKNOWLEDGED)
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
