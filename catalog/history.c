/* Each sort of entry has a ring: one value that holds its latest entries as parts, newest first. The ring of
 * successful pushes lives in the feed's activity, which a push writes anyway. */
#include "catalog/history.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "catalog/activity.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "catalog/trees.h"

#include <stdlib.h>

enum {
    DETAIL_SIZE = 600,
    RINGS = 2 * HISTORY_KINDS,
};

static void entry_layout(struct codec *codec, void *value)
{
    struct history_entry *entry = value;
    CODEC_ENUM(codec, entry->outcome, HISTORY_OUTCOMES);
    codec_i64(codec, &entry->at);
    codec_u64(codec, &entry->serial);
    codec_u64(codec, &entry->items.added);
    codec_u64(codec, &entry->items.updated);
    codec_u64(codec, &entry->items.deleted);
    codec_i64(codec, &entry->status);
    codec_i64(codec, &entry->duration);
    codec_string(codec, &entry->detail);
}

static void entry_part_layout(struct codec *codec, void *entry)
{
    codec_part(codec, entry_layout, entry);
}

static struct bytes ring_add(struct txn *txn, struct bytes ring, const struct history_entry *entry)
{
    struct codec older = {.in = ring};
    for (size_t kept = 1; kept < HISTORY_KEPT && older.in.size; kept++)
        codec_bytes(&older, &(struct bytes){0});
    struct bytes first = record_encode(txn, entry_part_layout, entry);
    struct bytes rest = bytes_take(ring, ring.size - older.in.size);

    char *joined = arena_allocate(txn_arena(txn), first.size + rest.size);
    memcpy(joined, first.data, first.size);
    if (rest.size)
        memcpy(joined + first.size, rest.data, rest.size);
    return (struct bytes){joined, first.size + rest.size};
}

static size_t ring_read(struct txn *txn, struct bytes ring, struct history_entry *entries)
{
    struct codec codec = {.in = ring, .arena = txn_arena(txn)};
    size_t count = 0;
    while (codec.in.size && count < HISTORY_KEPT)
        entry_part_layout(&codec, &entries[count++]);
    if (codec.damaged)
        txn_fail(txn, "history");
    return count;
}

static int newest_first(const void *left, const void *right)
{
    const struct history_entry *a = left, *b = right;
    return (a->serial < b->serial) - (a->serial > b->serial);
}

struct history_entry *history_get(struct txn *txn, uint64_t feed, size_t *count)
{
    struct history_entry *entries = ARENA_NEW(txn_arena(txn), struct history_entry, RINGS * HISTORY_KEPT);
    struct activity activity;
    activity_get(txn, feed, &activity);
    *count = ring_read(txn, activity.pushes, entries);
    struct scan scan = scan_of(txn, &history_tree, KEY(feed));
    for (size_t ring = 1; ring < RINGS && scan_next(&scan); ring++)
        *count += ring_read(txn, scan.row.value, entries + *count);
    qsort(entries, *count, sizeof *entries, newest_first);
    return entries;
}

void history_add(struct txn *txn, uint64_t feed, struct history_entry entry)
{
    const struct history_meaning *meaning = &history_meanings[entry.outcome];
    entry.at = txn_now(txn);
    entry.serial = ++txn_totals(txn)->last_history;
    if (!string_is_empty(entry.detail))
        entry.detail = arena_string(txn_arena(txn), utf8_take(bytes_of(entry.detail), DETAIL_SIZE));

    if (meaning->kind == HISTORY_PUSH && !meaning->failure) {
        struct activity activity;
        activity_get(txn, feed, &activity);
        activity.pushes = ring_add(txn, activity.pushes, &entry);
        activity_put(txn, feed, &activity);
    } else {
        struct bytes key = KEY(feed, meaning->kind, meaning->failure), ring = NO_KEY;
        tree_get(txn, &history_tree, key, &ring);
        tree_put(txn, &history_tree, key, ring_add(txn, ring, &entry));
    }
    struct stats_bucket *bucket = stats_current(txn);
    (meaning->failure ? bucket->failures : bucket->successes)[meaning->kind]++;
    notice_send(txn, &(struct notice){NOTICE_HISTORY, .feed = feed, .entry = entry});
}

void history_delete(struct txn *txn, uint64_t feed)
{
    for (struct scan scan = scan_of(txn, &history_tree, KEY(feed)); scan_next(&scan);)
        tree_delete(txn, &history_tree, scan.row.key);
}
