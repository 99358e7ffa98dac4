#include "items/seen_id.h"

#include "base/clock.h"
#include "base/memory.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "storage/tree.h"

static void ghost_layout(struct codec *codec, void *value)
{
    struct ghost *ghost = value;
    codec_u64(codec, &ghost->feed);
    codec_hash(codec, &ghost->name);
    codec_u64(codec, &ghost->alias);
    likeness_layout(codec, &ghost->likeness);
    codec_i64(codec, &ghost->deleted_at);
    codec_i64(codec, &ghost->listed_at);
    codec_i64(codec, &ghost->due_at);
}

bool ghost_get(struct txn *txn, uint64_t sequence, struct ghost *ghost)
{
    ghost->sequence = sequence;
    return record_get(txn, TREE_GHOSTS, KEY(sequence), ghost_layout, ghost);
}

void ghost_put(struct txn *txn, const struct ghost *ghost)
{
    record_put(txn, TREE_GHOSTS, KEY(ghost->sequence), ghost_layout, ghost);
}

int64_t ghost_expiry(struct txn *txn, const struct ghost *ghost)
{
    /* A feed that answers 304 is parsed only now and then, so an entry may have stayed that much longer. */
    const struct policy *policy = txn_policy(txn);
    return ghost->listed_at + policy->item.remember + policy->poll.unconditional + policy->poll.year_interval;
}

void ghost_keep(struct txn *txn, struct ghost *ghost)
{
    tree_delete(txn, TREE_GHOSTS_DUE, KEY((uint64_t)ghost->due_at, ghost->sequence));
    ghost->due_at = GREATER(ghost_expiry(txn, ghost), txn_now(txn) + 30 * DAY);
    tree_put(txn, TREE_GHOSTS_DUE, KEY((uint64_t)ghost->due_at, ghost->sequence), NO_KEY);
    ghost_put(txn, ghost);
}

void ghost_forget(struct txn *txn, const struct ghost *ghost)
{
    tree_delete(txn, TREE_NAMES, KEY(ghost->feed, ghost->name));
    if (ghost->alias)
        tree_delete(txn, TREE_NAMES, KEY(ghost->feed, ghost->alias));
    tree_delete(txn, TREE_LIKENESS, LIKENESS_KEY(ghost->feed, ghost->likeness, ghost->sequence));
    tree_delete(txn, TREE_GHOSTS_DUE, KEY((uint64_t)ghost->due_at, ghost->sequence));
    tree_delete(txn, TREE_GHOSTS, KEY(ghost->sequence));
}
