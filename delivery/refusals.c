#include "delivery/refusals.h"

#include "base/memory.h"
#include "delivery/headlines.h"
#include "items/fields.h"

static void note_skip(struct txn *txn, struct webhook *webhook, const struct batch_entry *entry,
                      const char *error)
{
    headlines_remember(txn, entry);
    struct stored_value event = {batch_entry_json(txn, entry)};
    webhook->skipped++;
    webhook->last_skipped = (struct webhook_skip){
        txn_now(txn), entry->feed, stored_text(txn_arena(txn), stored_member(event, "key")), error};
}

/* Each event is a probe once. After that, each try of the first event is followed by one other, drawn at
 * random: the chat may work again and still refuse the first. 0 if there is none. */
static uint64_t next_probe(struct txn *txn, const struct webhook_refusals *refusals, struct batch_list list,
                           bool after_probe)
{
    for (size_t i = 1; i < list.count; i++)
        if (list.entries[i].sequence > refusals->refused_to)
            return list.entries[i].sequence;
    return after_probe || list.count < 2 ? 0
                                         : list.entries[1 + txn_random_below(txn, list.count - 1)].sequence;
}

enum refusal_verdict refusals_judge(struct txn *txn, struct webhook *webhook,
                                    const struct delivery_command *command)
{
    struct webhook_refusals *refusals = &webhook->batch.refusals;
    webhook->batch.most_events = (command->count + 1) / 2;
    webhook_renew_batch(txn, webhook);
    struct batch_list list = batch_get(txn, webhook->id);
    if (command->count > 1 || !list.count)
        return REFUSAL_TRY_ANOTHER;

    uint64_t refused = command->is_probe ? command->reached : list.entries[0].sequence;
    if (!command->is_probe && refused < refusals->accepted) {
        note_skip(txn, webhook, &list.entries[0], command->error);
        return REFUSAL_SKIP;
    }
    refusals->refused_to = GREATER(refusals->refused_to, refused);
    refusals->probe = next_probe(txn, refusals, list, command->is_probe);
    refusals->wants_events = !refusals->probe && list.count < REFUSALS_MAX_BATCH;
    return refusals->probe ? REFUSAL_TRY_ANOTHER : REFUSAL_WAIT;
}

void refusals_take_probe(struct txn *txn, struct webhook *webhook, uint64_t sequence)
{
    struct webhook_refusals *refusals = &webhook->batch.refusals;
    if (refusals->probe == sequence) /* else its owner has changed the chat since, and it proves nothing */
        refusals->accepted = sequence;
    refusals->probe = 0;
    batch_remove(txn, webhook->id, sequence);
    webhook_renew_batch(txn, webhook);
}

void refusals_move_on(struct txn *txn, struct webhook *webhook, uint64_t reached, bool skipped)
{
    struct webhook_batch *batch = &webhook->batch;
    if (!batch->refusals.refused_to)
        return;
    /* An event that was refused before and is now accepted shows that the chat was to blame. */
    struct batch_list rest = batch_get(txn, webhook->id);
    bool next_is_suspect = skipped && rest.count && rest.entries[0].sequence < batch->refusals.accepted;
    batch->most_events = next_is_suspect ? 1 : 0;
    batch->refusals.probe = 0;
    if (reached >= batch->refusals.refused_to)
        batch->refusals.refused_to = 0;
}
