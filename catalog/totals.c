#include "catalog/totals.h"

#include "base/clock.h"
#include "base/memory.h"
#include "storage/internal.h"

static void numbers_layout(struct codec *codec, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        codec_u64(codec, &numbers[i]);
}

static void tally_layout(struct codec *codec, void *value)
{
    struct tally *tally = value;
    codec_i64(codec, &tally->start);
    numbers_layout(codec, tally->items, VIAS);
    codec_u64(codec, &tally->backfill);
    numbers_layout(codec, tally->successes, HISTORY_KINDS);
    numbers_layout(codec, tally->failures, HISTORY_KINDS);
    for (size_t via = 0; via < VIAS; via++)
        numbers_layout(codec, tally->delays[via], DELAY_BUCKETS);
}

static void states_layout(struct codec *codec, void *counts)
{
    numbers_layout(codec, counts, PUSH_STATES);
}

void totals_layout(struct codec *codec, void *value)
{
    struct totals *totals = value;
    uint64_t *const numbers[] = {
        &totals->head,
        &totals->pruned,
        &totals->items,
        &totals->feeds,
        &totals->failing_feeds,
        &totals->last_feed,
        &totals->last_subscription,
        &totals->last_lease,
        &totals->last_token,
        &totals->last_webhook,
        &totals->last_chore,
        &totals->last_ghost,
        &totals->last_history,
    };
    codec_part(codec, tally_layout, &totals->tally);
    codec_part(codec, states_layout, totals->feeds_by_state);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        codec_u64(codec, numbers[i]);
}

bool tallies_next(struct txn *txn, int64_t start, struct tally *tally)
{
    struct row row;
    if (tree_seek(txn, TREE_STATS, KEY((uint64_t)GREATER(start, 0) + 1), 0, &row))
        return record_decode(txn, row.value, tally_layout, tally);
    *tally = txn_totals(txn)->tally;
    return tally->start && tally->start > start;
}

struct tally *tally_now(struct txn *txn)
{
    struct tally *tally = &txn_totals(txn)->tally;
    int64_t start = txn_now(txn) / TALLY_PERIOD * TALLY_PERIOD;
    if (start <= tally->start)
        return tally;

    if (tally->start)
        record_put(txn, TREE_STATS, KEY((uint64_t)tally->start), tally_layout, tally);
    for (struct scan scan = scan_of(txn, TREE_STATS, NO_KEY);
         scan_next(&scan) && (int64_t)key_number(scan.row.key, 0) < start - TALLY_KEPT;)
        tree_delete(txn, TREE_STATS, scan.row.key);
    *tally = (struct tally){.start = start};
    return tally;
}

void tally_item(struct txn *txn, const struct item *item, enum item_via via)
{
    struct tally *tally = tally_now(txn);
    if (item->backfill) {
        tally->backfill++;
        return;
    }
    tally->items[via]++;
    if (item->version.published == DATE_ABSENT)
        return;
    size_t bucket = 0;
    while (bucket + 1 < DELAY_BUCKETS && txn_now(txn) - item->version.published >= SECOND << bucket)
        bucket++;
    tally->delays[via][bucket]++;
}
