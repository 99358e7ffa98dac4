#include "subscriber/commands.h"

#include "base/url/url.h"
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "catalog/queues.h"
#include "items/feed_index.h"
#include "storage/tree.h"
#include "subscriber/lease_store.h"
#include "subscriber/reconcile.h"

static void push_layout(struct codec *codec, void *value)
{
    struct push_command *command = value;
    codec_u64(codec, &command->lease);
    CODEC_ENUM(codec, command->outcome, HISTORY_OUTCOMES);
    codec_string(codec, &command->detail);
    codec_part(codec, ingest_layout, &command->ingest);
}

/* An ordinary push only adds items: it rewrites neither its feed nor its lease. */
static void push_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct push_command *command = value;
    struct lease lease;
    if (!leases_get(txn, command->lease, &lease) || lease_is_given_up(&lease)) {
        error_set(&outcome->error, ERROR_GONE, "this subscription has ended");
        return;
    }

    struct history_entry entry = {.outcome = command->outcome, .status = 204, .detail = command->detail};
    if (command->outcome == PUSHED_BAD_SIGNATURE)
        entry.status = 403;
    if (command->outcome == PUSHED_TOO_LARGE)
        entry.status = 413;
    bool valid = entry.status == 204;

    struct ingest_result result = ingest_apply(txn, lease.feed, &command->ingest, VIA_PUSH, false);
    entry.items = result.items;
    outcome->number = result.outdated ? PUSH_OUTDATED : 0;
    if (valid)
        activity_note_push(txn, lease.feed);
    history_add(txn, lease.feed, entry);

    bool ends_silence = valid && lease.silent, needs_poll = command->outcome != PUSHED_STORED;
    struct feed feed;
    if (!(ends_silence || needs_poll) || !feeds_get(txn, lease.feed, &feed))
        return;
    if (ends_silence)
        leases_apply_event(txn, &feed, &lease, (struct lease_event){.kind = LEASE_ON_PUSH});
    if (needs_poll)
        feed_prompt_poll(&txn_policy(txn)->poll, &feed, txn_now(txn));
    feeds_reconcile(txn, &feed);
}

const struct command_type push_command_type = {sizeof(struct push_command), push_layout, push_apply};

static void lease_command_layout(struct codec *codec, void *value)
{
    struct lease_command *command = value;
    codec_u64(codec, &command->lease);
    CODEC_ENUM(codec, command->event.kind, LEASE_EVENT_KINDS);
    codec_i64(codec, &command->event.status);
    codec_i64(codec, &command->event.retry_at);
    codec_u64(codec, &command->event.seconds);
    codec_string(codec, &command->event.topic);
    codec_bytes(codec, &command->event.text);
}

/* These two statuses speak of the hub and not of one topic, so all its leases wait. */
static void hold_if_overloaded(struct txn *txn, const struct lease *lease, const struct lease_event *event)
{
    int64_t until = event->status == 429 || event->status == 503 ? event->retry_at : 0;
    if (event->status == 429 && !until)
        until = txn_now(txn) + txn_policy(txn)->lease.retry_first;
    if (until > txn_now(txn))
        due_queue_hold(txn, WORK_HUB, url_authority(lease->hub), until);
}

static void lease_command_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct lease_command *command = value;
    const struct lease_event *event = &command->event;
    struct lease lease;
    struct feed feed = {.url = ""};
    if (!leases_get(txn, command->lease, &lease)) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such subscription");
        return;
    }
    bool has_feed =
        feeds_get(txn, lease.feed, &feed); /* a deleted feed's lease lives until its hub is told */
    struct lease_result result = leases_apply_event(txn, &feed, &lease, *event);
    if (result.refused) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "that topic and mode are not wanted");
        return;
    }
    hold_if_overloaded(txn, &lease, event);
    if (result.try_next_hub)
        leases_try_next_hub(txn, &feed, &lease);
    if (has_feed && event->kind == LEASE_ON_SUBSCRIBE && lease.asked_securely &&
        lease_is_exposed(&lease, &feed))
        leases_replace_secret(txn, &feed, &lease);
    if (has_feed)
        feeds_reconcile(txn, &feed);
}

const struct command_type lease_command_type = {sizeof(struct lease_command), lease_command_layout,
                                                lease_command_apply};
