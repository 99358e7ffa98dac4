/* A push brings items only. An ordinary one writes neither its feed nor its lease. */
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "items/feed_index.h"
#include "storage/tree.h"
#include "subscriber/leases.h"

static void push_layout(struct codec *codec, void *value)
{
    struct push_command *command = value;
    codec_u64(codec, &command->lease);
    CODEC_ENUM(codec, command->outcome, HISTORY_OUTCOMES);
    codec_string(codec, &command->detail);
    codec_part(codec, ingest_layout, &command->ingest);
}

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

    if (command->ingest.entry_count || command->ingest.deletion_count)
        entry.items = ingest_apply(txn, lease.feed, &command->ingest, VIA_PUSH, false).items;
    if (valid)
        activity_note_push(txn, lease.feed);
    history_add(txn, lease.feed, entry);

    bool heals = valid && lease.silent, prompts = command->outcome != PUSHED_STORED;
    struct feed feed;
    if (!(heals || prompts) || !feeds_get(txn, lease.feed, &feed))
        return;
    if (heals)
        leases_note_push(txn, &feed);
    if (prompts)
        feed_prompt_poll(&txn_policy(txn)->poll, &feed, txn_now(txn));
    feeds_reconcile(txn, &feed);
}

const struct command_type push_command_type = {sizeof(struct push_command), push_layout, push_apply};
