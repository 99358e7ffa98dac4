#include "delivery/progress.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "delivery/format.h"
#include "delivery/headlines.h"
#include "delivery/hub.h"
#include "delivery/refusals.h"
#include "items/event_log.h"

#include <inttypes.h>

static void command_layout(struct codec *codec, void *value)
{
    struct delivery_command *command = value;
    codec_u64(codec, &command->webhook);
    codec_u64(codec, &command->version);
    codec_u64(codec, &command->position);
    codec_hash(codec, &command->batch);
    CODEC_ENUM(codec, command->step, DELIVERY_STEPS);
    codec_u64(codec, &command->reached);
    batch_list_layout(codec, &command->list);
    codec_u64(codec, &command->count);
    codec_i64(codec, &command->status);
    codec_string(codec, &command->error);
    codec_i64(codec, &command->pause);
    codec_part(codec, covered_edits_layout, &command->covered);
    codec_bool(codec, &command->is_probe);
}

/* Moves the place from which the log is read next. That lies after the batch, if there is one. */
static uint64_t read_on_to(struct webhook *webhook, uint64_t reached)
{
    uint64_t *place = webhook->batch.number ? &webhook->batch.reached : &webhook->position;
    return *place = GREATER(*place, reached);
}

static void note_gap(struct txn *txn, struct webhook *webhook, uint64_t reached)
{
    uint64_t pruned = event_log_pruned(txn, webhook->filter.feed_events),
             unreported = webhook->gap.unreported ? webhook->gap.events : 0;
    reached = read_on_to(webhook, reached);
    uint64_t known = GREATER(reached, webhook->known_pruned);
    if (pruned > known) {
        webhook->gap = (struct webhook_gap){txn_now(txn), unreported + pruned - known, true};
        webhook->known_pruned = pruned;
        /* Items that retention has spared are still owed to it. */
        read_on_to(webhook, event_log_start(txn));
    }
}

static bool stage(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    if (!batch_put(txn, webhook->id, command->list, &webhook->filter))
        return false;
    if (webhook->filter.updates && format_of(webhook)->chat.size)
        for (size_t i = 0; i < command->list.count; i++)
            headlines_remember(txn, &command->list.entries[i]);
    if (webhook->batch.number) { /* the chat has refused all of it, and now there is something new to try */
        webhook->batch.refusals.wants_events = false;
        webhook->next_attempt_at = 0;
    } else {
        webhook->batch = (struct webhook_batch){.staged_at = txn_now(txn), .gap = webhook->gap};
        webhook->gap.unreported = false;
    }
    webhook->batch.reached = command->reached;
    webhook->covered = command->covered;
    webhook_renew_batch(txn, webhook);
    return true;
}

static void finish_message(struct txn *txn, struct webhook *webhook, uint64_t reached, bool skipped)
{
    struct webhook_batch *batch = &webhook->batch;
    batch_remove_through(txn, webhook->id, reached);
    webhook->position = reached;
    batch->gap.unreported = false;
    if (batch->truncation) /* one large item says nothing of those after it */
        batch->most_events = 0;
    batch->truncation = TRUNCATE_NOTHING;
    refusals_move_on(txn, webhook, reached, skipped);
    webhook_renew_batch(txn, webhook);
    webhook->failures = 0;
    webhook->failing_since = webhook->next_attempt_at = 0;
}

static void shrink_message(struct txn *txn, struct webhook *webhook, uint64_t count)
{
    struct webhook_batch *batch = &webhook->batch;
    /* A push that repeated an output's earlier items sheds those before its own item loses anything. */
    bool is_alone = count == 1 && !hub_message_is_whole(txn, webhook, &(struct output){0});
    batch->most_events = (count + 1) / 2;
    if (is_alone && batch->truncation + 1 < TRUNCATIONS)
        batch->truncation++;
    webhook_renew_batch(txn, webhook);
}

static void note_failure(struct txn *txn, struct webhook *webhook, int64_t next_attempt_at)
{
    webhook->next_attempt_at = next_attempt_at;
    if (!webhook->failures++)
        webhook->failing_since = txn_now(txn);
}

/* A change ends the wait after a failure, even one that came just before the answer. But an endpoint that has
 * asked for a slower pace gets it. */
static void wait_after_failure(struct txn *txn, struct webhook *webhook,
                               const struct delivery_command *command)
{
    bool waits = webhook->version == command->version || command->status == 429;
    note_failure(txn, webhook, waits ? txn_now(txn) + command->pause : 0);
}

static void take_refusal(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    switch (refusals_judge(txn, webhook, command)) {
    case REFUSAL_TRY_ANOTHER: /* the search counts as one failure, so that it does not lengthen the waits */
        if (!webhook->failures)
            note_failure(txn, webhook, 0);
        webhook->next_attempt_at = 0;
        break;
    case REFUSAL_WAIT:
        wait_after_failure(txn, webhook, command);
        break;
    case REFUSAL_SKIP:
        finish_message(txn, webhook, command->reached, true);
    }
}

static void take_answer(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    int64_t now = txn_now(txn);
    uint64_t skipped_before = webhook->skipped;
    webhook->batch.refusals.wants_events = false;
    if (command->step == DELIVERY_ACKNOWLEDGED) {
        webhook->last_success_at = now;
        if (command->is_probe)
            refusals_take_probe(txn, webhook, command->reached);
        else
            finish_message(txn, webhook, command->reached, false);
    } else if (command->step == DELIVERY_TOO_LARGE) {
        shrink_message(txn, webhook, command->count);
    } else if (command->step == DELIVERY_REJECTED) {
        take_refusal(txn, webhook, command);
    } else {
        wait_after_failure(txn, webhook, command);
    }
    webhook->gone = command->step == DELIVERY_GONE;
    webhook->last_attempt_at = now;
    webhook->last_status = command->status;
    /* A skip ends the failure, and keeps its cause in last_skipped. */
    webhook->last_error = webhook->skipped == skipped_before ? command->error : "";
}

/* A message with other bytes needs another id, so then the batch is renewed. */
static void repair_batch(struct txn *txn, struct webhook *webhook, uint64_t sequence)
{
    struct batch_list list = batch_get(txn, webhook->id);
    for (size_t i = 0; i < list.count; i++) {
        const struct batch_entry *entry = &list.entries[i];
        if (entry->sequence != sequence)
            continue;
        enum batch_repair repair = batch_repair(txn, webhook->id, entry, &webhook->filter);
        if (repair == BATCH_LOST) {
            webhook->skipped++;
            webhook->last_skipped = (struct webhook_skip){
                txn_now(txn), entry->feed, "", "its stored copy was damaged, and the log no longer has it"};
        }
        if (repair != BATCH_RESTORED)
            webhook_renew_batch(txn, webhook);
    }
}

/* The position lies before the batch, so the webhook reads those events from the log again. */
static void collect_again(struct txn *txn, struct webhook *webhook)
{
    batch_discard(txn, webhook->id);
    webhook->gap.unreported |= webhook->batch.gap.unreported;
    webhook->covered.count = 0;
    webhook_drop_batch(txn, webhook);
    webhook->seek_version = webhook->version + 1;
    webhooks_put_changed(txn, webhook);
}

/* False, with nothing written, if the step cannot be taken. */
static bool take_step(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    switch (command->step) {
    case DELIVERY_VERIFIED:
        hub_grant(txn, webhook);
        return true;
    case DELIVERY_ENDED:
        webhooks_remove(txn, webhook);
        return true;
    case DELIVERY_ADVANCED:
        read_on_to(webhook, command->reached);
        break;
    case DELIVERY_OVERTAKEN:
        note_gap(txn, webhook, command->reached);
        break;
    case DELIVERY_STAGED:
        if (!stage(txn, webhook, command))
            return false;
        break;
    case DELIVERY_DAMAGED:
        repair_batch(txn, webhook, command->reached);
        break;
    case DELIVERY_LIST_DAMAGED:
        collect_again(txn, webhook);
        return true;
    default:
        take_answer(txn, webhook, command);
    }
    webhooks_put(txn, webhook);
    return true;
}

/* The owner may change a webhook while a message is on its way. And in a cluster, a step of the node that had
 * the webhook before may come after those of the one that has it. */
static bool is_current(const struct webhook *webhook, const struct delivery_command *command)
{
    bool has_same_message = webhook->batch.number == command->batch && webhook->position == command->position;
    bool has_same_url = webhook->url_version <= command->version;
    bool was_moved = webhook->seek_version > command->version;
    switch (command->step) {
    case DELIVERY_ACKNOWLEDGED: /* the endpoint has these events, whatever has become of their batch */
        return has_same_message || (!was_moved && webhook->position < command->reached);
    case DELIVERY_FAILED: /* these two are about the endpoint */
    case DELIVERY_GONE:
        return has_same_url && !was_moved && webhook->position == command->position;
    case DELIVERY_TOO_LARGE: /* and these about the message */
    case DELIVERY_REJECTED:
        return has_same_url && has_same_message;
    default:
        return has_same_message && webhook->version == command->version;
    }
}

static void apply_command(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct delivery_command *command = value;
    struct webhook webhook;
    if (!webhooks_get(txn, command->webhook, &webhook)) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no webhook %" PRIu64, command->webhook);
        return;
    }
    uint64_t skipped = webhook.skipped;
    if (!is_current(&webhook, command) || !take_step(txn, &webhook, command))
        error_set(&outcome->error, ERROR_CONFLICT, "webhook %" PRIu64 " has changed", webhook.id);
    outcome->number = webhook.skipped > skipped;
}

const struct command_type delivery_command_type = {sizeof(struct delivery_command), command_layout,
                                                   apply_command};
