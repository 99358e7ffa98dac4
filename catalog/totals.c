#include "catalog/totals.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/trees.h"

/* Commands wait in queues, and the clocks of a cluster differ a little. */
#define CLOCK_TOLERANCE (2 * MINUTE)
#define LEAP DAY
#define LONGEST_SILENCE HOUR

static void numbers_layout(struct codec *codec, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        codec_u64(codec, &numbers[i]);
}

static void stats_bucket_layout(struct codec *codec, void *value)
{
    struct stats_bucket *bucket = value;
    codec_i64(codec, &bucket->start);
    numbers_layout(codec, bucket->items, NEWS_VIAS);
    codec_u64(codec, &bucket->backfill);
    numbers_layout(codec, bucket->successes, HISTORY_KINDS);
    numbers_layout(codec, bucket->failures, HISTORY_KINDS);
    for (size_t via = 0; via < NEWS_VIAS; via++)
        numbers_layout(codec, bucket->delays[via], DELAY_BUCKETS);
}

static void states_layout(struct codec *codec, void *counts)
{
    numbers_layout(codec, counts, PUSH_STATES);
}

static void clock_marks_layout(struct codec *codec, void *value)
{
    struct clock_marks *marks = value;
    codec_i64(codec, &marks->latest);
    codec_i64(codec, &marks->stepped_back_at);
    codec_u64(codec, &marks->stepped_back_head);
    codec_u64(codec, &marks->steps_back);
    codec_u64(codec, &marks->rewinds);
    codec_i64(codec, &marks->leapt_from);
    codec_i64(codec, &marks->leapt_at);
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
    codec_part(codec, clock_marks_layout, &totals->clock);
    codec_u64(codec, &totals->examined);
    codec_u64(codec, &totals->pruned_feed_event);
    codec_u64(codec, &totals->metadata_changes);
    codec_bool(codec, &totals->counts_bytes);
    codec_u64(codec, &totals->purges);
    codec_u64(codec, &totals->migrated_to);
    codec_u64(codec, &totals->alterations);
}

struct totals *txn_totals(struct txn *txn)
{
    static const struct meta_record record = {"totals", sizeof(struct totals), totals_layout, true};
    return meta_get(txn, &record);
}

/* Format 1 noted only the period, and the clock is judged before the migration can write. */
static int64_t latest_time(const struct totals *totals)
{
    return totals->clock.latest ? totals->clock.latest : totals->bucket.start;
}

bool totals_are_ahead(const struct totals *totals, int64_t now)
{
    return latest_time(totals) > now + CLOCK_TOLERANCE;
}

bool totals_need_time(const struct totals *totals, int64_t now)
{
    return now > latest_time(totals) + LONGEST_SILENCE;
}

/* The marks with the leap that a command at `now` would record. */
static struct clock_marks marks_at(const struct totals *totals, int64_t now)
{
    struct clock_marks marks = totals->clock;
    int64_t latest = latest_time(totals);
    if (latest && now > latest + LEAP) {
        marks.leapt_from = marks.leapt_at ? marks.leapt_from : latest;
        marks.leapt_at = now;
    } else if (marks.leapt_at && totals_are_ahead(totals, now)) {
        marks.leapt_at = now;
        if (now <= marks.leapt_from + LEAP)
            marks.leapt_from = marks.leapt_at = 0;
    }
    return marks;
}

int64_t totals_unsettled_leap(struct txn *txn, int64_t now, int64_t settle)
{
    struct clock_marks marks = marks_at(txn_totals(txn), now);
    return marks.leapt_at && now - marks.leapt_at < settle ? marks.leapt_at - marks.leapt_from : 0;
}

void totals_note_time(struct txn *txn)
{
    struct totals *totals = txn_totals(txn);
    struct clock_marks *marks = &totals->clock;
    *marks = marks_at(totals, txn_now(txn));
    if (totals_are_ahead(totals, txn_now(txn))) {
        marks->latest = marks->stepped_back_at = txn_now(txn);
        marks->stepped_back_head = totals->head;
        marks->steps_back++;
        txn_changed(txn, CHANGED_JOBS);
    }
    marks->latest = GREATER(marks->latest, txn_now(txn));
}

/* After the clock has gone back, the present bucket is not the last. */
bool stats_buckets_next(struct txn *txn, int64_t start, struct stats_bucket *bucket)
{
    const struct stats_bucket *present = &txn_totals(txn)->bucket;
    bool has_present = present->start && present->start > start;
    struct row row;
    if (tree_seek(txn, &stats_tree, KEY((uint64_t)GREATER(start, 0) + 1), 0, &row) &&
        !(has_present && present->start <= (int64_t)key_number(row.key, 0)))
        return record_decode(txn, row.value, stats_bucket_layout, bucket);
    *bucket = *present;
    return has_present;
}

struct stats_bucket *stats_current(struct txn *txn)
{
    totals_note_time(txn);
    struct stats_bucket *bucket = &txn_totals(txn)->bucket;
    int64_t start = txn_now(txn) / STATS_PERIOD * STATS_PERIOD;
    if (start <= bucket->start && bucket->start <= txn_now(txn) + CLOCK_TOLERANCE)
        return bucket;

    if (bucket->start)
        record_put(txn, &stats_tree, KEY((uint64_t)bucket->start), stats_bucket_layout, bucket);
    /* Buckets go by their number and not by their age, which a wrong clock would get wrong. */
    struct row oldest;
    if (tree_count(txn, &stats_tree) > STATS_KEPT / STATS_PERIOD &&
        tree_seek(txn, &stats_tree, NO_KEY, 0, &oldest))
        tree_delete(txn, &stats_tree, oldest.key);
    if (!record_get(txn, &stats_tree, KEY((uint64_t)start), stats_bucket_layout, bucket))
        *bucket = (struct stats_bucket){.start = start};
    return bucket;
}

void stats_count_item(struct txn *txn, int64_t published, bool backfill, enum item_via via)
{
    struct stats_bucket *bucket = stats_current(txn);
    if (backfill || via == VIA_IMPORT) {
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
