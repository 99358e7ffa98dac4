#include "catalog/totals.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/trees.h"

static void numbers_layout(struct codec *codec, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        codec_u64(codec, &numbers[i]);
}

static void stats_bucket_layout(struct codec *codec, void *value)
{
    struct stats_bucket *bucket = value;
    codec_i64(codec, &bucket->start);
    numbers_layout(codec, bucket->items, VIAS);
    codec_u64(codec, &bucket->backfill);
    numbers_layout(codec, bucket->successes, HISTORY_KINDS);
    numbers_layout(codec, bucket->failures, HISTORY_KINDS);
    for (size_t via = 0; via < VIAS; via++)
        numbers_layout(codec, bucket->delays[via], DELAY_BUCKETS);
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
        &(uint64_t){0}, /* unused */

        &totals->last_seen_id,
        &totals->last_history,
    };
    codec_part(codec, stats_bucket_layout, &totals->bucket);
    codec_part(codec, states_layout, totals->feeds_by_state);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        codec_u64(codec, numbers[i]);
}

struct totals *txn_totals(struct txn *txn)
{
    static const struct meta_record record = {"totals", sizeof(struct totals), totals_layout, true};
    return meta_get(txn, &record);
}

bool stats_buckets_next(struct txn *txn, int64_t start, struct stats_bucket *bucket)
{
    struct row row;
    if (tree_seek(txn, &stats_tree, KEY((uint64_t)GREATER(start, 0) + 1), 0, &row))
        return record_decode(txn, row.value, stats_bucket_layout, bucket);
    *bucket = txn_totals(txn)->bucket;
    return bucket->start && bucket->start > start;
}

struct stats_bucket *stats_current(struct txn *txn)
{
    struct stats_bucket *bucket = &txn_totals(txn)->bucket;
    int64_t start = txn_now(txn) / STATS_PERIOD * STATS_PERIOD;
    if (start <= bucket->start)
        return bucket;

    if (bucket->start)
        record_put(txn, &stats_tree, KEY((uint64_t)bucket->start), stats_bucket_layout, bucket);
    for (struct scan scan = scan_of(txn, &stats_tree, NO_KEY);
         scan_next(&scan) && (int64_t)key_number(scan.row.key, 0) < start - STATS_KEPT;)
        tree_delete(txn, &stats_tree, scan.row.key);
    *bucket = (struct stats_bucket){.start = start};
    return bucket;
}

void stats_count_item(struct txn *txn, int64_t published, bool backfill, enum item_via via)
{
    struct stats_bucket *bucket = stats_current(txn);
    if (backfill) {
        bucket->backfill++;
        return;
    }
    bucket->items[via]++;
    if (published == DATE_ABSENT)
        return;
    size_t delay = 0;
    while (delay + 1 < DELAY_BUCKETS && txn_now(txn) - published >= SECOND << delay)
        delay++;
    bucket->delays[via][delay]++;
}
