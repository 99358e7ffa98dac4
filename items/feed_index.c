#include "items/feed_index.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/trees.h"

#define FEED_SIZE sizeof(uint64_t)

/* A value of `feed_log_tree`. */
struct run {
    size_t count;
    uint64_t sequences[TAIL_EVENTS];
};

static void run_layout(struct codec *codec, void *value)
{
    struct run *run = value;
    rising_layout(codec, run->sequences, &run->count);
}

static struct run run_of_tail(const struct activity *activity)
{
    struct run run = {.count = activity->tail_count};
    for (size_t i = 0; i < run.count; i++)
        run.sequences[i] = tail_sequence(activity->tail[i]);
    return run;
}

static uint8_t id_byte(uint64_t id_hash)
{
    return (uint8_t)id_hash;
}

static uint8_t fallback_key_byte(struct fallback_key fallback_key)
{
    return (uint8_t)(fallback_key.hash + (uint64_t)fallback_key.date % 251);
}

void feed_index_flush(struct txn *txn, uint64_t feed, struct activity *activity)
{
    struct run run = run_of_tail(activity);
    struct item item;
    for (size_t i = 0; i < run.count; i++)
        if (event_log_get_item(txn, run.sequences[i], &item)) {
            tree_put(txn, &item_ids_tree, KEY(feed, item.id_hash), KEY(item.sequence));
            tree_put(txn, &fallback_keys_tree,
                     FALLBACK_KEY_KEY(feed, version_key(&item.version), item.sequence), NO_KEY);
        }
    if (run.count)
        record_put(txn, &feed_log_tree, KEY(feed, run.sequences[run.count - 1]), run_layout, &run);
    activity->tail_count = 0;
}

void feed_index_add_event(struct txn *txn, struct activity *activity, const struct item *item)
{
    uint64_t entry = item->last_sequence << 16;
    if (item->last_sequence == item->sequence)
        entry |= (uint64_t)id_byte(item->id_hash) << 8 | fallback_key_byte(version_key(&item->version));
    activity->tail[activity->tail_count++] = entry;
    if (activity->tail_count == TAIL_EVENTS)
        feed_index_flush(txn, item->feed, activity);
}

/* Rewrites the run that lists the event, without it and without any earlier event that is gone. */
void feed_index_remove_event(struct txn *txn, uint64_t feed, struct activity *activity, uint64_t sequence)
{
    if (activity->tail_count && tail_sequence(activity->tail[0]) <= sequence)
        feed_index_flush(txn, feed, activity);
    struct row row;
    struct run run, kept = {0};
    if (!tree_seek(txn, &feed_log_tree, KEY(feed, sequence), FEED_SIZE, &row) ||
        !record_decode(txn, row.value, run_layout, &run))
        return;
    for (const uint64_t *each = run.sequences; each < run.sequences + run.count; each++)
        if (*each > sequence || (*each < sequence && tree_get(txn, &event_log_tree, KEY(*each), NULL)))
            kept.sequences[kept.count++] = *each;
    tree_set(txn, &feed_log_tree, row.key, record_encode(txn, run_layout, &kept), kept.count > 0);
}

void feed_index_relist(struct txn *txn, uint64_t feed, uint64_t sequence)
{
    uint64_t listed;
    if (!event_log_of_feed(txn, feed, sequence - 1, true, &listed, 1) || listed != sequence)
        record_put(txn, &feed_log_tree, KEY(feed, sequence), run_layout, &(struct run){1, {sequence}});
}

void feed_index_move(struct txn *txn, uint64_t feed, struct activity *activity, uint64_t sequence,
                     struct fallback_key from, struct fallback_key to)
{
    if (fallback_key_equal(from, to))
        return;
    feed_index_flush(txn, feed, activity);
    tree_delete(txn, &fallback_keys_tree, FALLBACK_KEY_KEY(feed, from, sequence));
    tree_put(txn, &fallback_keys_tree, FALLBACK_KEY_KEY(feed, to, sequence), NO_KEY);
}

uint64_t feed_index_find_by_id(struct txn *txn, uint64_t feed, const struct activity *activity,
                               uint64_t id_hash)
{
    struct item item;
    for (size_t i = 0; i < activity->tail_count; i++)
        if ((uint8_t)(activity->tail[i] >> 8) == id_byte(id_hash) &&
            event_log_get_item(txn, tail_sequence(activity->tail[i]), &item) && item.id_hash == id_hash)
            return item.sequence;
    return tree_number(txn, &item_ids_tree, KEY(feed, id_hash));
}

/* Adds the sequences of the rows below a place that share its first `prefix_size` bytes, and moves it on. */
static size_t gather_below(struct txn *txn, uint64_t feed, struct index_place *place, size_t prefix_size,
                           uint64_t *sequences, size_t capacity)
{
    size_t count = 0;
    struct row row;
    while (count < capacity &&
           tree_seek_back(txn, &fallback_keys_tree, FALLBACK_KEY_KEY(feed, place->key, place->sequence - 1),
                          prefix_size, &row)) {
        place->key = (struct fallback_key){(int64_t)key_number(row.key, 1), key_number(row.key, 2)};
        place->sequence = sequences[count++] = key_number(row.key, 3);
    }
    return count;
}

/* The same from a key on, whose own rows are included. */
static size_t gather_back(struct txn *txn, uint64_t feed, struct fallback_key key, size_t prefix_size,
                          uint64_t *sequences, size_t capacity)
{
    return gather_below(txn, feed, &(struct index_place){key, UINT64_MAX}, prefix_size, sequences, capacity);
}

size_t feed_index_walk(struct txn *txn, uint64_t feed, struct index_place *place, uint64_t *sequences,
                       size_t capacity)
{
    struct activity activity;
    activity_get(txn, feed, &activity);
    if (activity.tail_count) {
        feed_index_flush(txn, feed, &activity);
        activity_put(txn, feed, &activity);
    }
    if (!place->sequence)
        *place = (struct index_place){{-1, UINT64_MAX}, UINT64_MAX};
    return gather_below(txn, feed, place, FEED_SIZE, sequences, capacity);
}

size_t feed_index_find_by_date(struct txn *txn, uint64_t feed, int64_t date, uint64_t *sequences,
                               size_t capacity)
{
    return gather_back(txn, feed, (struct fallback_key){date, UINT64_MAX}, 2 * sizeof(uint64_t), sequences,
                       capacity);
}

size_t feed_index_find_by_fallback(struct txn *txn, uint64_t feed, const struct activity *activity,
                                   struct fallback_key fallback_key, uint64_t *sequences, size_t capacity)
{
    size_t count = 0;
    struct item item;
    uint8_t byte = fallback_key_byte(fallback_key);
    for (size_t i = activity->tail_count; i-- > 0 && count < capacity;)
        if ((uint8_t)activity->tail[i] == byte &&
            event_log_get_item(txn, tail_sequence(activity->tail[i]), &item) &&
            fallback_key_equal(version_key(&item.version), fallback_key))
            sequences[count++] = item.sequence;
    return count +
           gather_back(txn, feed, fallback_key, 3 * sizeof(uint64_t), sequences + count, capacity - count);
}

size_t feed_index_find_latest_dated(struct txn *txn, uint64_t feed, uint64_t *sequences, size_t capacity)
{
    /* DATE_ABSENT sorts just above all dates, so a feed that has none shows its undated ones. */
    size_t count =
        gather_back(txn, feed, (struct fallback_key){INT64_MAX, UINT64_MAX}, FEED_SIZE, sequences, capacity);
    return count + feed_index_find_by_date(txn, feed, DATE_ABSENT, sequences + count, capacity - count);
}

/* Collects the events above `low` and below `high`. */
struct gathering {
    uint64_t low, high;
    uint64_t *sequences;
    size_t count, capacity;
};

static void gather(struct gathering *gathering, const struct run *run, bool forward)
{
    for (size_t i = 0; i < run->count && gathering->count < gathering->capacity; i++) {
        uint64_t sequence = run->sequences[forward ? i : run->count - 1 - i];
        if (sequence > gathering->low && sequence < gathering->high)
            gathering->sequences[gathering->count++] = sequence;
    }
}

static bool gather_row(struct txn *txn, struct gathering *gathering, const struct row *row, bool forward)
{
    struct run run;
    if (!record_decode(txn, row->value, run_layout, &run))
        return false;
    gather(gathering, &run, forward);
    return true;
}

size_t event_log_of_feed(struct txn *txn, uint64_t feed, uint64_t from, bool forward, uint64_t *sequences,
                         size_t capacity)
{
    struct gathering gathering = {forward ? from : 0, forward ? UINT64_MAX : from, .capacity = capacity};
    gathering.sequences = sequences;
    struct activity activity;
    activity_get(txn, feed, &activity);
    struct run tail = run_of_tail(&activity);
    struct row row;

    if (forward) {
        bool in_tail = tail.count && tail.sequences[0] <= gathering.low;
        for (uint64_t after = gathering.low;
             !in_tail && gathering.count < capacity &&
             tree_seek(txn, &feed_log_tree, KEY(feed, after + 1), FEED_SIZE, &row) &&
             gather_row(txn, &gathering, &row, true);)
            after = key_number(row.key, 1);
        gather(&gathering, &tail, true);
        return gathering.count;
    }
    /* A run is filed under the last event that it ever had, so the one around `from` comes after it. */
    gather(&gathering, &tail, false);
    if (gathering.count < capacity && tree_seek(txn, &feed_log_tree, KEY(feed, from), FEED_SIZE, &row))
        gather_row(txn, &gathering, &row, false);
    for (uint64_t before = from;
         before > 0 && gathering.count < capacity &&
         tree_seek_back(txn, &feed_log_tree, KEY(feed, before - 1), FEED_SIZE, &row) &&
         gather_row(txn, &gathering, &row, false);)
        before = key_number(row.key, 1);
    return gathering.count;
}
