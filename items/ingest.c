/* Ingest goes over a document three times: its tombstones; then its ids, to learn which stored items it still
 * lists; then its entries, oldest first. */
#include "items/ingest.h"

#include "base/table.h"
#include "catalog/totals.h"
#include "items/body.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/seen_id.h"
#include "items/trees.h"

enum {
    /* A link and date that this many items share identify none of them. */
    MOST_ALIKE = 64,
};

/* An entry, and the item or seen_id that it stands for. */
struct match {
    const struct prepared_entry *entry;
    uint64_t sequence; /* 0: none */
    bool repeated;     /* an entry before it has the same id */
};

struct intake {
    struct txn *txn;
    uint64_t feed;
    enum item_via via;
    bool backfill;
    uint64_t head; /* the log's, before this document */
    struct activity activity;
    struct table listed; /* sequence -> match */
    struct ingest_result result;
};

static void append(struct intake *intake, enum event_kind kind, struct item *item, struct bytes body)
{
    event_log_append(intake->txn, kind, item, body, intake->via);
    feed_index_add_event(intake->txn, &intake->activity, item);
}

static void count_living(struct intake *intake, int step)
{
    intake->activity.counts.items += (uint64_t)step;
    txn_totals(intake->txn)->items += (uint64_t)step;
}

static void add_item(struct intake *intake, const struct prepared_entry *entry)
{
    int64_t now = txn_now(intake->txn);
    bool pushed = intake->via == VIA_PUSH;
    struct item item = {
        .feed = intake->feed,
        .name = entry->name,
        .revision = 1,
        .backfill = intake->backfill,
        .pushed_at = pushed ? now : 0,
        .pushed_fields = pushed ? version_fields(&entry->version) : 0,
        .version = entry->version,
    };
    append(intake, EVENT_NEW, &item, entry->body);
    feed_note_item(&intake->activity.counts, item.version.published, item.backfill, now);
    count_living(intake, 1);
    stats_count_item(intake->txn, item.version.published, item.backfill, intake->via);
    intake->result.items.added++;
}

/* The item's body with the fields in `take` as the entry has them. */
static struct bytes splice(struct txn *txn, const struct item *item, const struct prepared_entry *entry,
                           uint64_t take)
{
    struct buffer stored = {0}, offered = {0}, members = {0};
    event_log_add_members(txn, &stored, item);
    if (entry->body.size && !body_unpack(&offered, entry->body, version_size(&entry->version)))
        txn_fail(txn, "an entry's body");

    struct bytes old = buffer_bytes(&stored), new = buffer_bytes(&offered);
    for (size_t field = 0; field < ENTRY_FIELDS; field++) {
        size_t old_size = item->version.sizes[field], new_size = entry->version.sizes[field];
        buffer_add(&members, take & FIELD_BIT(field) ? bytes_take(new, new_size) : bytes_take(old, old_size));
        old = bytes_skip(old, old_size);
        new = bytes_skip(new, new_size);
    }
    struct bytes body = body_pack(txn_arena(txn), buffer_bytes(&members));
    buffer_free(&stored);
    buffer_free(&offered);
    buffer_free(&members);
    return body;
}

static void revise_item(struct intake *intake, const struct item *stored, const struct prepared_entry *entry)
{
    struct txn *txn = intake->txn;
    struct item_edit edit =
        item_judge(&txn_policy(txn)->item, stored, &entry->version, intake->via, txn_now(txn));
    /* Without a body: the item has changed since this document was prepared. */
    intake->result.deferred |= edit.deferred || (edit.changed && !entry->body.size);
    if (!edit.changed || !entry->body.size)
        return;

    struct item item = *stored;
    item_revise(&item, &entry->version, edit.take, intake->via, txn_now(txn));
    if (!fallback_key_equal(item.version.fallback_key, stored->version.fallback_key)) {
        feed_index_flush(txn, item.feed, &intake->activity);
        tree_delete(txn, &fallback_keys_tree,
                    FALLBACK_KEY_KEY(item.feed, stored->version.fallback_key, item.sequence));
        tree_put(txn, &fallback_keys_tree,
                 FALLBACK_KEY_KEY(item.feed, item.version.fallback_key, item.sequence), NO_KEY);
    }
    append(intake, EVENT_UPDATED, &item, splice(txn, stored, entry, edit.take));
    count_living(intake, stored->deleted);
    intake->result.items.updated++;
}

static void apply_deletion(struct intake *intake, const struct deletion *deletion)
{
    struct txn *txn = intake->txn;
    uint64_t sequence = feed_index_find_by_id(txn, intake->feed, &intake->activity, deletion->name);
    struct item item;
    if (!sequence) {
        struct seen_id seen_id = {
            .sequence = FIRST_EARLY_TOMBSTONE + ++txn_totals(txn)->last_seen_id,
            .feed = intake->feed,
            .name = deletion->name,
            .deleted_at = deletion->when == DATE_ABSENT ? txn_now(txn) : deletion->when,
            .listed_at = txn_now(txn),
        };
        tree_put(txn, &item_ids_tree, KEY(seen_id.feed, seen_id.name), KEY(seen_id.sequence));
        seen_id_keep(txn, &seen_id);
    } else if (event_log_get_item(txn, sequence, &item) && item_yields_to_tombstone(&item, deletion->when)) {
        struct bytes id_alone = splice(txn, &item, &(struct prepared_entry){0}, ~FIELD_BIT(ENTRY_ID));
        item_delete(&item, deletion->when, txn_now(txn));
        append(intake, EVENT_DELETED, &item, id_alone);
        count_living(intake, -1);
        intake->result.items.deleted++;
    }
}

/* An item keeps its latest other name only, so ids that change on every fetch do not pile up. Returns the
 * name that it had before. */
static uint64_t set_alias(struct intake *intake, uint64_t sequence, uint64_t alias)
{
    struct txn *txn = intake->txn;
    struct item item;
    struct seen_id seen_id;
    uint64_t before = 0;
    if (event_log_get_item(txn, sequence, &item)) {
        before = item.alias;
        item.alias = alias;
        event_log_put_item(txn, &item);
    } else if (seen_id_get(txn, sequence, &seen_id)) {
        before = seen_id.alias;
        seen_id.alias = alias;
        seen_id_put(txn, &seen_id);
    }
    if (before)
        tree_delete(txn, &item_ids_tree, KEY(intake->feed, before));
    if (alias)
        tree_put(txn, &item_ids_tree, KEY(intake->feed, alias), KEY(sequence));
    return before;
}

static void match_by_name(struct intake *intake, struct match *match)
{
    match->sequence = feed_index_find_by_id(intake->txn, intake->feed, &intake->activity, match->entry->name);
    if (!match->sequence)
        return;
    struct match *rival = table_get(&intake->listed, match->sequence);
    if (rival) {
        /* Both of an item's names stand in one document, so they are two entries after all. */
        uint64_t alias = set_alias(intake, match->sequence, 0);
        if (match->entry->name == alias) {
            match->sequence = 0;
            return;
        }
        rival->sequence = 0;
    }
    table_put(&intake->listed, match->sequence, match);
}

/* An unknown id is another name for the one stored item that is like it and no longer listed. */
static void match_by_fallback_key(struct intake *intake, struct match *match)
{
    uint64_t alike[MOST_ALIKE], unlisted = 0;
    size_t count =
        feed_index_find_by_fallback(intake->txn, intake->feed, &intake->activity,
                                    match->entry->version.fallback_key, intake->head, alike, MOST_ALIKE);
    size_t unlisted_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!table_get(&intake->listed, alike[i])) {
            unlisted = alike[i];
            unlisted_count++;
        }
    if (unlisted_count != 1 || count == MOST_ALIKE)
        return;
    match->sequence = unlisted;
    table_put(&intake->listed, unlisted, match);
    set_alias(intake, unlisted, match->entry->name);
}

/* Whether the entry stays out because it is gone for good. */
static bool meets_seen_id(struct intake *intake, const struct match *match)
{
    struct seen_id seen_id;
    if (!seen_id_get(intake->txn, match->sequence, &seen_id)) {
        txn_fail(intake->txn, "an index of items");
        return true;
    }
    if (seen_id.sequence >= FIRST_EARLY_TOMBSTONE &&
        item_outlives_tombstone(&match->entry->version, seen_id.deleted_at)) {
        seen_id_forget(intake->txn, &seen_id);
        return false;
    }
    seen_id.listed_at = txn_now(intake->txn);
    seen_id_put(intake->txn, &seen_id);
    return true;
}

static void apply_entry(struct intake *intake, struct match *match)
{
    struct item item;
    if (!match->sequence)
        match_by_fallback_key(intake, match);
    if (match->sequence && event_log_get_item(intake->txn, match->sequence, &item)) {
        revise_item(intake, &item, match->entry);
    } else if (!match->sequence || !meets_seen_id(intake, match)) {
        if (match->entry->body.size)
            add_item(intake, match->entry);
        else
            intake->result.deferred = true;
    }
}

struct ingest_result ingest_apply(struct txn *txn, uint64_t feed, const struct ingest *ingest,
                                  enum item_via via, bool backfill)
{
    struct intake intake = {txn, feed, via, backfill, .head = txn_totals(txn)->head};
    activity_get(txn, feed, &intake.activity);
    for (size_t i = 0; i < ingest->deletion_count; i++)
        apply_deletion(&intake, &ingest->deletions[i]);

    /* Of ids that differ only in http and https, the newest entry counts. */
    struct match *matches = ARENA_NEW(txn_arena(txn), struct match, ingest->entry_count);
    struct table names = {0};
    for (size_t i = ingest->entry_count; i-- > 0;) {
        struct match *match = &matches[i];
        match->entry = &ingest->entries[i];
        match->repeated = table_get(&names, match->entry->name) != NULL;
        table_put(&names, match->entry->name, match);
        if (!match->repeated)
            match_by_name(&intake, match);
    }
    for (size_t i = 0; i < ingest->entry_count; i++)
        if (!matches[i].repeated)
            apply_entry(&intake, &matches[i]);

    if (ingest->entry_count || ingest->deletion_count)
        activity_put(txn, feed, &intake.activity);
    table_free(&names);
    table_free(&intake.listed);
    return intake.result;
}
