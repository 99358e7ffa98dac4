#include "server/console/console.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/queues.h"
#include "catalog/totals.h"
#include "items/item.h"
#include "server/http/input.h"

#include <math.h>

enum period {
    PERIOD_HOURS,
    PERIOD_DAY,
    PERIOD_WEEK,
    PERIODS,
};

static const char *const period_names[PERIODS] = {"6h", "24h", "7d"};

/* Each step is a whole number of the stored statistics buckets. */
static const struct scale {
    int64_t length, step;
} scales[PERIODS] = {
    [PERIOD_HOURS] = {6 * HOUR, STATS_PERIOD},
    [PERIOD_DAY] = {DAY, 3 * STATS_PERIOD},
    [PERIOD_WEEK] = {STATS_KEPT, 3 * HOUR},
};

static void add_counts(uint64_t *sums, const uint64_t *counts, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sums[i] += counts[i];
}

static void add_bucket(struct stats_bucket *sum, const struct stats_bucket *bucket)
{
    sum->backfill += bucket->backfill;
    add_counts(sum->items, bucket->items, NEWS_VIAS);
    add_counts(sum->successes, bucket->successes, HISTORY_KINDS);
    add_counts(sum->failures, bucket->failures, HISTORY_KINDS);
    for (size_t via = 0; via < NEWS_VIAS; via++)
        add_counts(sum->delays[via], bucket->delays[via], DELAY_BUCKETS);
}

/* An estimate in whole seconds, which takes the delays in a bucket to be spread evenly over it. */
static void put_median(struct buffer *out, const char *name, const uint64_t buckets[DELAY_BUCKETS])
{
    uint64_t count = 0;
    for (int i = 0; i < DELAY_BUCKETS; i++)
        count += buckets[i];
    if (!count) {
        json_put_null(out, name);
        return;
    }

    double rank = (double)count / 2;
    int bucket = 0;
    while (bucket + 1 < DELAY_BUCKETS && rank > (double)buckets[bucket])
        rank -= (double)buckets[bucket++];
    double high = ldexp(1, bucket);
    double low = bucket ? high / 2 : 0;
    json_put_number(out, name, (int64_t)(low + (high - low) * rank / (double)buckets[bucket]));
}

static void put_counts(struct buffer *out, const char *const *names, const uint64_t *counts, size_t size)
{
    for (size_t i = 0; i < size; i++)
        json_put_number(out, names[i], (int64_t)counts[i]);
}

static void put_bucket(struct buffer *out, const char *name, const struct stats_bucket *bucket)
{
    json_open_object(out, name);
    json_put_time(out, "start", bucket->start);

    json_open_object(out, "items");
    put_counts(out, item_via_names, bucket->items, NEWS_VIAS);
    json_put_number(out, "backfill", (int64_t)bucket->backfill);
    json_close_object(out);

    json_open_object(out, "successes");
    put_counts(out, history_kind_names, bucket->successes, HISTORY_KINDS);
    json_close_object(out);

    json_open_object(out, "failures");
    put_counts(out, history_kind_names, bucket->failures, HISTORY_KINDS);
    json_close_object(out);

    json_open_object(out, "median_delay_s");
    for (size_t via = 0; via < NEWS_VIAS; via++)
        put_median(out, item_via_names[via], bucket->delays[via]);
    json_close_object(out);
    json_close_object(out);
}

/* Every step of the period, idle ones too. The last is the one that is still running. */
static void put_series(struct buffer *out, struct txn *txn, const struct scale *scale, int64_t now)
{
    int64_t end = now - now % scale->step + scale->step;
    struct stats_bucket sum = {.start = end - scale->length};
    struct stats_bucket stored;
    bool more = stats_buckets_next(txn, sum.start - 1, &stored);

    json_put_number(out, "step_s", scale->step / SECOND);
    json_open_array(out, "series");
    for (int64_t start = sum.start; start < end; start += scale->step) {
        struct stats_bucket step = {.start = start};
        for (; more && stored.start < start + scale->step;
             more = stats_buckets_next(txn, stored.start, &stored))
            add_bucket(&step, &stored);
        put_bucket(out, NULL, &step);
        add_bucket(&sum, &step);
    }
    json_close_array(out);
    put_bucket(out, "sum", &sum);
}

static uint64_t count_queued(struct txn *txn, enum work_kind kind)
{
    uint64_t count = 0;
    for (struct host_queue queue = {.kind = kind}; due_queue_next_host(txn, &queue);)
        for (struct work work = {0}; due_queue_next_work(txn, &queue, &work);)
            count++;
    return count;
}

/* Each feed that is still fetched has a next poll. So has one on its first fetch, which is not listed yet. */
static void put_totals(struct buffer *out, struct txn *txn)
{
    const struct totals *totals = txn_totals(txn);
    uint64_t queued = count_queued(txn, WORK_POLL) + count_queued(txn, WORK_SLOW_POLL);
    json_put_number(out, "items", (int64_t)totals->items);
    json_open_object(out, "feeds");
    json_put_number(out, "total", (int64_t)totals->feeds);
    json_put_number(out, "fetched", (int64_t)LESSER(queued, totals->feeds));
    json_put_number(out, "failing", (int64_t)totals->failing_feeds);
    json_open_object(out, "push");
    put_counts(out, push_state_names, totals->feeds_by_state, PUSH_STATES);
    json_close_object(out);
    json_close_object(out);
}

static void put_store(struct buffer *out, struct store *store)
{
    struct store_status status;
    store_status(store, &status);
    json_open_object(out, "store");
    json_put_number(out, "size_bytes", (int64_t)status.file_size);
    json_put_optional(out, "error", status.failure.code ? status.failure.detail : NULL);
    json_close_object(out);
}

static void write_stats(struct request *request)
{
    unsigned period = argument_choice(request, "period", period_names, PERIODS, PERIOD_DAY);
    if (request_refused(request))
        return;

    struct buffer *out = &request->out;
    int64_t now = clock_now();
    json_open_object(out, NULL);
    json_put_string(out, "version", TIDINGS_VERSION);
    json_put_time(out, "now", now);
    put_store(out, request->app->store);

    struct txn *txn = store_read(request->app->store);
    json_put_optional(out, "public_url", txn_policy(txn)->lease.public_url);
    put_totals(out, txn);
    put_series(out, txn, &scales[period], now);
    json_close_object(out);
    reply_from(request, txn, 200);
}

void console_get_stats(struct request *request)
{
    request_continue(request, POOL_BACKGROUND, write_stats);
}
