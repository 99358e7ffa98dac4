#include "items/seen_id.h"

#include "base/clock.h"
#include "base/memory.h"
#include "items/copies.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/inherited.h"
#include "items/layout.h"
#include "items/trees.h"

static void seen_id_layout(struct codec *codec, void *value)
{
    struct seen_id *seen_id = value;
    codec_u64(codec, &seen_id->feed);
    codec_hash(codec, &seen_id->id_hash);
    codec_u64(codec, &seen_id->alias);
    fallback_key_layout(codec, &seen_id->format_1_key);
    codec_i64(codec, &seen_id->deleted_at);
    codec_i64(codec, &seen_id->listed_at);
    codec_i64(codec, &seen_id->due_at);
    codec_u64(codec, &seen_id->id_reused_by);
    codec_u64(codec, &seen_id->parser);
    evidence_layout(codec, &seen_id->evidence, &(struct evidence){0});
    codec_bool(codec, &seen_id->is_foreign);
    codec_bool(codec, &seen_id->is_outlived);
    CODEC_ENUM(codec, seen_id->origin, ITEM_ORIGINS);
}

struct seen_id seen_id_of(const struct item *item, int64_t now)
{
    return (struct seen_id){
        .sequence = item->sequence,
        .feed = item->feed,
        .id_hash = item->id_hash,
        .alias = item->alias,
        .id_reused_by = item->id_reused_by,
        .parser = item->version.parser,
        .evidence = item->version.evidence,
        .format_1_key = item->version.format_1_key,
        .is_foreign = item->is_foreign,
        .origin = item->origin,
        .deleted_at = item->deleted ? item->version.modified : 0,
        .listed_at = now,
    };
}

bool seen_id_get(struct txn *txn, uint64_t sequence, struct seen_id *seen_id)
{
    seen_id->sequence = sequence;
    return record_get(txn, &seen_ids_tree, KEY(sequence), seen_id_layout, seen_id);
}

void seen_id_put(struct txn *txn, const struct seen_id *seen_id)
{
    record_put(txn, &seen_ids_tree, KEY(seen_id->sequence), seen_id_layout, seen_id);
}

int64_t seen_id_expiry(struct txn *txn, const struct seen_id *seen_id)
{
    /* A feed that answers 304 is parsed only now and then, so an entry may have stayed that much longer. */
    const struct policy *policy = txn_policy(txn);
    return seen_id->listed_at + policy->item.remember + policy->poll.unconditional +
           policy->poll.year_interval;
}

void seen_id_keep(struct txn *txn, struct seen_id *seen_id)
{
    tree_delete(txn, &seen_ids_due_tree, KEY((uint64_t)seen_id->due_at, seen_id->sequence));
    seen_id->due_at = GREATER(seen_id_expiry(txn, seen_id), txn_now(txn) + 30 * DAY);
    tree_put(txn, &seen_ids_due_tree, KEY((uint64_t)seen_id->due_at, seen_id->sequence), NO_KEY);
    seen_id_put(txn, seen_id);
}

void seen_id_forget(struct txn *txn, const struct seen_id *seen_id)
{
    tree_delete(txn, &item_ids_tree, KEY(seen_id->feed, seen_id->id_hash));
    if (seen_id->alias)
        tree_delete(txn, &item_ids_tree, KEY(seen_id->feed, seen_id->alias));
    tree_delete(txn, &fallback_keys_tree,
                FALLBACK_KEY_KEY(seen_id->feed, seen_id_key(seen_id), seen_id->sequence));
    tree_delete(txn, &seen_ids_due_tree, KEY((uint64_t)seen_id->due_at, seen_id->sequence));
    tree_delete(txn, &seen_ids_tree, KEY(seen_id->sequence));
    copies_forget(txn, seen_id->sequence, seen_id->feed);
    inherited_forget(txn, seen_id->sequence);
}
