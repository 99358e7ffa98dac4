#include "delivery/sender.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "catalog/owner.h"
#include "delivery/format.h"
#include "delivery/topic.h"
#include "storage/deferred.h"

#include <stdlib.h>

enum {
    STORE_RETRY = SECOND,
    /* A position that only passed over events is stored this often, so that a restart does not take pruned
     * events for a gap. */
    SAVE_INTERVAL = 30 * SECOND,
    SAVE_DELAY = SAVE_INTERVAL / 2,
    HOST_SHARES = 16, /* the callbacks of one host get at most one of so many parts of the slots */
};

/* The reading of an output's earlier items, for a push that must repeat them. */
struct whole_push {
    struct sender *sender;
    struct consumer consumer;
    struct syndicated_feed earlier;
};

/* It must also wake when its registration expires, or its refused batch is due. 0 is never. */
static void wake_at(struct sender *sender, int64_t instant)
{
    int64_t latest = sender->is_registration ? sender->expires_at : sender->retry_at;
    if (latest && (!instant || latest < instant))
        instant = latest;
    if (instant)
        sender_loop_wake_at(sender, instant);
}

static void on_reported(void *context, const struct outcome *outcome)
{
    struct sender *sender = context;
    enum error_code code = outcome->error.code;
    sender->report_refused = code && code != ERROR_CONFLICT && code != ERROR_NOT_FOUND;
    if (!code && outcome->number) {
        sender->delivery->webhook_skips++;
        log_warn(sender->delivery->options.log,
                 sender->report.step == DELIVERY_DAMAGED ? "webhook skipped a damaged item"
                                                         : "webhook skipped an item that its chat refuses",
                 LOG_NUMBER("webhook", sender->id));
    }
    sender_loop_end_operation(sender);
}

static void submit_report(struct sender *sender)
{
    sender_loop_begin_operation(sender);
    STORE_SUBMIT(sender->delivery->options.store, delivery, &sender->report, on_reported, sender);
}

/* A step says how the sender saw the webhook, so that the store can refuse it if that has changed. */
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
    struct rate_notice notice = answer_rate_notice(sender->message.format, reply);
    pacing_finish(&sender->pacing, sender_loop_pacers(sender->loop), &notice, clock_steady());
    const char *error = reply->error.code ? reply->error.detail
                                          : arena_format(&sender->attempt_arena, "the endpoint answered %d",
                                                         (int)reply->status);
    if (sender->is_registration) { /* its failures are its subscriber's business, and strangers can cause them
                                    */
        LOG_AT(log, LOG_LEVEL_DEBUG, "callback answered", LOG_NUMBER("registration", sender->id),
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
    sender_loop_return_slot(sender);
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
    sender_loop_end_operation(sender);
}

/* Whether the webhook is still as it was when the sender began the step that it will report. */
static bool is_unchanged(const struct sender *sender, struct txn *txn, struct webhook *webhook)
{
    return !sender_loop_is_closing(sender->loop) && webhooks_get(txn, sender->id, webhook) &&
           webhook->version == sender->report.version && webhook->batch.number == sender->report.batch;
}

static void abandon_attempt(struct sender *sender)
{
    free_message(sender);
    sender_loop_return_slot(sender);
}

static void send_message(struct sender *sender, struct txn *txn, const struct webhook *webhook,
                         const struct syndicated_feed *earlier)
{
    sender->message = message_next(&sender->attempt_arena, sender->delivery, txn, webhook, earlier);
    if (!txn_is_sound(txn, &sender->error) || sender->error.code) {
        abandon_attempt(sender);
        if (batch_list_is_damaged(txn, webhook->id))
            report(sender, webhook, DELIVERY_LIST_DAMAGED);
        else
            wake_at(sender, clock_now() + STORE_RETRY);
        return;
    }
    if (sender->message.damaged) {
        sender->report.step = DELIVERY_DAMAGED;
        sender->report.reached = sender->message.damaged;
        abandon_attempt(sender);
        submit_report(sender);
        return;
    }
    sender->message.request.done = on_reply;
    sender_loop_begin_operation(sender);
    net_send(sender->delivery->options.net, &sender->message.request);
}

static bool whole_push_is_wanted(struct consumer *consumer, struct txn *txn)
{
    return is_unchanged(CONTAINER_OF(consumer, struct whole_push, consumer)->sender, txn,
                        &(struct webhook){0});
}

static void whole_push_was_read(struct consumer *consumer, struct txn *txn)
{
    txn_end(txn);
    sender_loop_end_operation(CONTAINER_OF(consumer, struct whole_push, consumer)->sender);
}

static void begin_whole_push(struct sender *sender, struct txn *txn, const struct webhook *webhook,
                             const struct output *output)
{
    static const struct consumer_type type = {SIZE_MAX, whole_push_is_wanted,
                                              .was_read = whole_push_was_read};
    struct whole_push *push = ARENA_NEW(&sender->attempt_arena, struct whole_push, 1);
    *push = (struct whole_push){sender, .earlier.arena = &sender->attempt_arena};
    consumer_open(&push->consumer, &type, sender->delivery, sender->consumer.job.owner, NULL, &sender->error);
    struct batch_list list = batch_get(txn, sender->id);
    if (!list.count || !topic_begin(&push->consumer, output, list.entries[0].sequence, &push->earlier) ||
        consumer_read(&push->consumer, txn)) {
        send_message(sender, txn, webhook, &push->earlier);
        return;
    }
    sender->whole_push = push;
    sender_loop_begin_operation(sender);
    consumer_continue(&push->consumer);
}

static void finish_whole_push(struct sender *sender)
{
    const struct whole_push *push = sender->whole_push;
    sender->whole_push = NULL;
    struct txn *txn = store_read(sender->delivery->options.store);
    struct webhook webhook;
    if (is_unchanged(sender, txn, &webhook)) {
        send_message(sender, txn, &webhook, &push->earlier);
    } else {
        abandon_attempt(sender);
        sender_loop_wake(sender);
    }
    txn_end(txn);
}

/* For a domain with limits: enough to use them, and few enough that none waits long in the HTTP client. */
static size_t host_slots_of(const struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    size_t slots = sender->delivery->options.webhook_concurrency;
    if (sender->is_registration)
        return GREATER(slots / HOST_SHARES, 2);
    struct domain rule = domains_rule(txn, url_host(webhook->target.url));
    size_t by_rate = rule.rate > 0 ? 2 + (size_t)LESSER(rule.rate, (double)slots) : 0;
    return rule.connections && (!by_rate || rule.connections < by_rate) ? rule.connections : by_rate;
}

static void begin_attempt(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    struct pacers *pacers = sender_loop_pacers(sender->loop);
    int64_t now = clock_steady(), turn = pacing_turn(&sender->pacing, pacers, now);
    if (turn > now) {
        wake_at(sender, clock_now() + turn - now);
        return;
    }
    sender->failures = webhook->failures;
    sender->slot.owner = sender->owner;
    sender->slot.is_retry = webhook->failures > 0;
    sender->slot.host = bytes_hash(url_authority(webhook->target.url), sender->is_registration);
    sender->slot.host_slots = host_slots_of(sender, txn, webhook);
    if (!sender_loop_take_slot(sender))
        return;
    pacing_start(&sender->pacing, pacers, now);
    sender->report = step_of(sender, webhook, DELIVERY_FAILED);
    struct output output;
    if (hub_message_is_whole(txn, webhook, &output))
        begin_whole_push(sender, txn, webhook, &output);
    else
        send_message(sender, txn, webhook, &(struct syndicated_feed){0});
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

/* Reports what a read of the log has found. False if that is nothing to report: the sender has then moved
 * past what it read. */
static bool report_collection(struct sender *sender, struct txn *txn)
{
    const struct consumer *consumer = &sender->consumer;
    const struct collection *collection = &sender->collection;
    if (sender->error.code == ERROR_GONE) {
        sender->report.step = DELIVERY_OVERTAKEN;
        sender->report.reached = consumer->page.reached;
        log_warn(sender->delivery->options.log, "webhook overtaken by retention",
                 LOG_NUMBER("webhook", sender->id),
                 LOG_NUMBER("events",
                            event_log_pruned(txn, consumer->filter.feed_events) - consumer->page.reached));
    } else if (sender->error.code) {
        sender->read_at = clock_now() + STORE_RETRY;
        return false;
    } else if (collection->list.count) {
        sender->report.reached = consumer->page.reached;
        sender->report.list = collection->list;
        sender->report.covered = collection->covered;
    } else {
        sender->position = consumer->page.reached;
        sender->read_at = collection->held_until;
        return false;
    }
    submit_report(sender);
    return true;
}

static bool collection_is_wanted(struct consumer *consumer, struct txn *txn)
{
    return is_unchanged(CONTAINER_OF(consumer, struct sender, consumer), txn, &(struct webhook){0});
}

static void collection_was_read(struct consumer *consumer, struct txn *txn)
{
    struct sender *sender = CONTAINER_OF(consumer, struct sender, consumer);
    if (!report_collection(sender, txn))
        sender_loop_end_operation(sender);
    txn_end(txn);
}

static void wake_sender(struct consumer *consumer)
{
    sender_loop_wake(CONTAINER_OF(consumer, struct sender, consumer));
}

static void wait_for_events(struct sender *sender)
{
    struct consumer *consumer = &sender->consumer;
    if (sender->read_at)
        wake_at(sender, sender->read_at);
    else if (consumer_sleep(consumer))
        wake_at(sender, consumer->hold.until ? consumer->hold.until : sender->save_at);
    else
        sender_loop_wake(sender);
}

static void stage_batch(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    struct consumer *consumer = &sender->consumer;
    sender->report = step_of(sender, webhook, DELIVERY_STAGED);
    sender->read_at = 0;
    sender->position = GREATER(sender->position, webhook->batch.reached);
    collection_begin(&sender->collection, consumer, webhook, sender->position);
    if (!consumer_read(consumer, txn)) {
        save_position_if_due(sender, txn, webhook);
        sender_loop_begin_operation(sender);
        consumer_continue(consumer);
    } else if (!report_collection(sender, txn)) {
        save_position_if_due(sender, txn, webhook);
        wait_for_events(sender);
    }
}

/* A chat's pace also holds back the next batch, so that what comes meanwhile shares a message. */
static void proceed(struct sender *sender, struct txn *txn, const struct webhook *webhook)
{
    int64_t now = clock_now(), not_before = now + sender->pacing.rests_until - clock_steady();
    bool adds_to_batch = webhook->batch.refusals.wants_events && now < webhook->next_attempt_at;
    sender->retry_at = adds_to_batch ? GREATER(webhook->next_attempt_at, not_before) : 0;
    if (!adds_to_batch)
        not_before = GREATER(not_before, webhook->next_attempt_at);
    if (webhook->target.paused)
        return;
    if (sender->expires_at && now >= sender->expires_at)
        report(sender, webhook, DELIVERY_ENDED);
    else if (now < not_before)
        wake_at(sender, not_before);
    else if ((webhook->batch.number && !adds_to_batch) || webhook->registration.state != REGISTRATION_ACTIVE)
        begin_attempt(sender, txn, webhook);
    else if (now < sender->read_at)
        wake_at(sender, sender->read_at);
    else
        stage_batch(sender, txn, webhook);
}

/* A registration's attempts are charged to the stranger who asked for it, and its reads to the output's
 * owner. */
static uint64_t owner_of_attempts(const struct webhook *webhook)
{
    return webhook->registration.caller ? webhook->registration.caller
                                        : owner_of_token(webhook->filter.subscriber, webhook->token);
}

static void load_changes(struct sender *sender, const struct webhook *webhook)
{
    struct filter *filter = &sender->consumer.filter;
    struct error error; /* the filter was checked when it was given; one that fails now matches nothing */
    arena_reset(&sender->filter_arena);
    if (!match_compile(&sender->filter_arena, &webhook->filter, filter, &error))
        filter->expression = ARENA_NEW(&sender->filter_arena, struct expression, 1);
    filter->skip_imports = webhook->registration.output != 0;
    consumer_start_over(&sender->consumer, owner_of_token(webhook->filter.subscriber, webhook->token));
    if (webhook->seek_version > sender->version)
        sender->position = 0;
    pacing_aim(&sender->pacing, webhook);
    if (!sender->version) { /* a chat's pace holds across a restart */
        int64_t rested = GREATER(clock_now() - webhook->last_attempt_at, 0);
        sender->pacing.rests_until = clock_steady() + format_of(webhook)->pace.gap - rested;
    }
    sender->owner = owner_of_attempts(webhook);
    sender->version = webhook->version;
    sender->expires_at = webhook->registration.expires_at;
    sender->read_at = 0;
}

/* While a sender sleeps, the watch judges events by the filter that it fell asleep with. That counts only for
 * the events that were stored before the webhook next changed, and only the latest change has left its place.
 */
static uint64_t validly_slept_to(const struct sender *sender, const struct webhook *webhook,
                                 uint64_t slept_to)
{
    if (webhook->version == sender->version)
        return slept_to;
    return webhook->version == sender->version + 1 ? LESSER(slept_to, webhook->changed_after) : 0;
}

static void load_webhook(struct sender *sender, const struct webhook *webhook, uint64_t slept_to)
{
    slept_to = validly_slept_to(sender, webhook, slept_to);
    sender->position = GREATER(sender->position, slept_to);
    if (sender->version != webhook->version)
        load_changes(sender, webhook);
    sender->position = GREATER(sender->position, webhook->position);
}

static bool follow_store(struct sender *sender, bool closing)
{
    struct store *store = sender->delivery->options.store;
    /* The sleep ends first, so that the snapshot shows every change that was made during it. */
    uint64_t slept_to = consumer_end_sleep(&sender->consumer) ? sender->consumer.page.reached : 0;
    sender->error.code = ERROR_NONE;
    struct txn *txn = store_read(store);
    struct webhook webhook;
    struct error error;
    bool goes_on = webhooks_get(txn, sender->id, &webhook) && sender_loop_owns(store, sender->id);
    if (goes_on)
        load_webhook(sender, &webhook, slept_to);

    if (closing) {
        goes_on = goes_on && !webhook.batch.number && sender->position > webhook.position;
        if (goes_on)
            report(sender, &webhook, DELIVERY_ADVANCED);
    } else if (!txn_is_sound(txn, &error)) {
        goes_on = true;
        sender_loop_wake_at(sender, clock_now() + STORE_RETRY);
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
        sender_loop_wake_at(sender, sender->due_at ? sender->due_at : clock_now() + STORE_RETRY);
        return true;
    }
    sender->report_refused = false;
    sender->due_at = 0;
    if (sender->report.step < DELIVERY_ACKNOWLEDGED)
        return false;
    submit_report(sender);
    return true;
}

bool sender_step(struct sender *sender, bool closing)
{
    collection_free(&sender->collection);
    if (sender->whole_push) {
        finish_whole_push(sender);
        return true;
    }
    if (sender->reply)
        return finish_attempt(sender);
    if (sender->report_refused && closing)
        return false;
    if (sender->report_refused && report_again(sender))
        return true;
    sender->due_at = 0;
    return follow_store(sender, closing);
}

struct sender *sender_new(struct sender_loop *loop, struct delivery *delivery, const struct webhook *webhook)
{
    static const struct consumer_type type = {1, collection_is_wanted, collection_was_read, wake_sender,
                                              .waits_for_text = true};
    struct sender *sender = memory_zeroed(sizeof *sender);
    *sender = (struct sender){.loop = loop,
                              .delivery = delivery,
                              .id = webhook->id,
                              .is_registration = webhook->registration.output != 0,
                              .owner = owner_of_attempts(webhook)};
    consumer_open(&sender->consumer, &type, delivery, 0, NULL, &sender->error);
    return sender;
}

void sender_free(struct sender *sender)
{
    consumer_close(&sender->consumer);
    arena_free(&sender->filter_arena);
    arena_free(&sender->attempt_arena);
    free(sender);
}
