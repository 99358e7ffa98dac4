/* Ingest goes over a document three times: its tombstones; then its ids, to learn which stored items it still
 * lists; then its entries, oldest first. */
#include "items/ingest.h"

#include "base/table.h"
#include "catalog/totals.h"
#include "items/body.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/fields.h"
#include "items/rewrites.h"
#include "items/seen_id.h"
#include "items/trees.h"

enum {
    /* A link and date that this many items share identify none of them. */
    MOST_ALIKE = 64,
    /* How many of the feed's latest events are searched for an item that was decoded otherwise. */
    REDECODED_REACH = 1024,
};

/* An entry, and the item or seen id that it stands for. */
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
    bool encoding_in_doubt;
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
        .id_hash = entry->id_hash,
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

/* The serialised fields of a stored item and of an entry, side by side. */
struct texts {
    struct item_fields stored, entry;
};

static void texts_load(struct texts *texts, struct txn *txn, const struct item *item,
                       const struct prepared_entry *entry)
{
    item_fields_load(&texts->stored, txn, item);
    if (!item_fields_unpack(&texts->entry, entry->body, &entry->version))
        txn_fail(txn, "an entry's body");
}

static void texts_free(struct texts *texts)
{
    item_fields_free(&texts->stored);
    item_fields_free(&texts->entry);
}

/* The item's body with the fields in `take` as the entry has them. */
static struct bytes splice(struct txn *txn, const struct texts *texts, uint64_t take)
{
    struct buffer members = {0};
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        buffer_add(&members, (take & FIELD_BIT(field) ? &texts->entry : &texts->stored)->members[field]);
    struct bytes body = body_pack(txn_arena(txn), buffer_bytes(&members));
    buffer_free(&members);
    return body;
}

static uint64_t fields_of_other_text(const struct texts *texts)
{
    uint64_t fields = 0;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        fields |=
            bytes_equal(texts->stored.members[field], texts->entry.members[field]) ? 0 : FIELD_BIT(field);
    return fields;
}

/* Parser 1 guessed at a doubtful charset, where later ones follow the label. Text that differs only outside
 * ASCII is then the same text. */
static uint64_t fields_decoded_otherwise(const struct texts *texts)
{
    uint64_t fields = 0;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        if (document_ascii_hash(texts->stored.members[field]) ==
            document_ascii_hash(texts->entry.members[field]))
            fields |= FIELD_BIT(field);
    return fields & fields_of_other_text(texts);
}

static bool may_be_decoded_otherwise(const struct intake *intake, const struct item *item)
{
    return intake->encoding_in_doubt && item->version.parser == 1 && !item->deleted;
}

static void store_revision(struct intake *intake, const struct item *stored, struct item *item,
                           struct bytes body)
{
    struct txn *txn = intake->txn;
    if (!fallback_key_equal(item->version.fallback_key, stored->version.fallback_key)) {
        feed_index_flush(txn, item->feed, &intake->activity);
        tree_delete(txn, &fallback_keys_tree,
                    FALLBACK_KEY_KEY(item->feed, stored->version.fallback_key, item->sequence));
        tree_put(txn, &fallback_keys_tree,
                 FALLBACK_KEY_KEY(item->feed, item->version.fallback_key, item->sequence), NO_KEY);
    }
    append(intake, EVENT_UPDATED, item, body);
    count_living(intake, stored->deleted);
    intake->result.items.updated++;
}

static void revise_item(struct intake *intake, const struct item *stored, const struct prepared_entry *entry)
{
    struct txn *txn = intake->txn;
    struct item item = *stored;
    struct texts texts = {0};
    uint64_t kept = 0;
    if (may_be_decoded_otherwise(intake, stored) && entry->body.size) {
        texts_load(&texts, txn, stored, entry);
        kept = fields_decoded_otherwise(&texts);
        for (size_t field = 0; field < ENTRY_FIELDS; field++)
            if (kept & FIELD_BIT(field))
                item.version.fingerprints[field] = entry->version.fingerprints[field];
    }
    struct item_edit edit =
        item_judge(&txn_policy(txn)->item, &item, &entry->version, intake->via, txn_now(txn));
    edit.take &= ~kept;
    /* Without a body: the item has changed since this document was prepared. */
    intake->result.deferred |= edit.deferred || (edit.kind != EDIT_NONE && !entry->body.size);
    if (edit.kind != EDIT_NONE && entry->body.size) {
        texts_load(&texts, txn, stored, entry);
        item_revise(&item, &entry->version, edit, intake->via, txn_now(txn));
        if (edit.kind == EDIT_REVISION) {
            store_revision(intake, stored, &item, splice(txn, &texts, edit.take));
        } else if (edit.take & fields_of_other_text(&texts)) {
            event_log_put_item(txn, &item, splice(txn, &texts, edit.take));
            rewrites_add(txn, item.sequence);
        } else {
            event_log_put_item(txn, &item, NO_KEY);
        }
    }
    texts_free(&texts);
}

static void apply_deletion(struct intake *intake, const struct deletion *deletion)
{
    struct txn *txn = intake->txn;
    uint64_t sequence = feed_index_find_by_id(txn, intake->feed, &intake->activity, deletion->id_hash);
    struct item item;
    if (!sequence) {
        struct seen_id seen_id = {
            .sequence = FIRST_EARLY_TOMBSTONE + ++txn_totals(txn)->last_seen_id,
            .feed = intake->feed,
            .id_hash = deletion->id_hash,
            .deleted_at = deletion->when == DATE_ABSENT ? txn_now(txn) : deletion->when,
            .listed_at = txn_now(txn),
        };
        tree_put(txn, &item_ids_tree, KEY(seen_id.feed, seen_id.id_hash), KEY(seen_id.sequence));
        seen_id_keep(txn, &seen_id);
    } else if (event_log_get_item(txn, sequence, &item) && item_yields_to_tombstone(&item, deletion->when)) {
        struct buffer id = {0};
        event_log_add_fields(txn, &id, &item, FIELD_BIT(ENTRY_ID));
        struct bytes id_alone = body_pack(txn_arena(txn), buffer_bytes(&id));
        buffer_free(&id);
        item_delete(&item, deletion->when, txn_now(txn));
        append(intake, EVENT_DELETED, &item, id_alone);
        count_living(intake, -1);
        intake->result.items.deleted++;
    }
}

/* An item keeps its latest other id only, so ids that change on every fetch do not pile up. Returns the
 * alias that it had before. */
static uint64_t set_alias(struct intake *intake, uint64_t sequence, uint64_t alias)
{
    struct txn *txn = intake->txn;
    struct item item;
    struct seen_id seen_id;
    uint64_t before = 0;
    if (event_log_get_item(txn, sequence, &item)) {
        before = item.alias;
        item.alias = alias;
        event_log_put_item(txn, &item, NO_KEY);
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

static void match_by_id(struct intake *intake, struct match *match)
{
    match->sequence =
        feed_index_find_by_id(intake->txn, intake->feed, &intake->activity, match->entry->id_hash);
    if (!match->sequence)
        return;
    struct match *rival = table_get(&intake->listed, match->sequence);
    if (rival) {
        /* Both of an item's ids stand in one document, so they are two entries after all. */
        uint64_t alias = set_alias(intake, match->sequence, 0);
        if (match->entry->id_hash == alias) {
            match->sequence = 0;
            return;
        }
        rival->sequence = 0;
    }
    table_put(&intake->listed, match->sequence, match);
}

/* An unknown id is an alias of the one stored item that is like it and no longer listed. */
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
    set_alias(intake, unlisted, match->entry->id_hash);
}

static uint64_t ascii_hash_without_id(const struct item_fields *fields)
{
    return document_ascii_hash(bytes_skip(buffer_bytes(&fields->text), fields->members[ENTRY_ID].size));
}

/* Another decoding can also change an id or a link. Pairs unmatched entries with the old items that are no
 * longer listed, where only one of them has the same ASCII text. */
static void match_by_ascii(struct intake *intake, struct match *matches, size_t count)
{
    struct txn *txn = intake->txn;
    size_t reach = count + REDECODED_REACH;
    uint64_t *sequences = ARENA_NEW(txn_arena(txn), uint64_t, reach), ambiguous = 0;
    size_t found = event_log_of_feed(txn, intake->feed, UINT64_MAX, false, sequences, reach);
    struct table by_text = {0};
    struct item_fields fields = {0};
    struct item item;
    for (size_t i = 0; i < found; i++)
        if (!table_get(&intake->listed, sequences[i]) && event_log_get_item(txn, sequences[i], &item) &&
            may_be_decoded_otherwise(intake, &item)) {
            item_fields_load(&fields, txn, &item);
            uint64_t hash = ascii_hash_without_id(&fields);
            table_put(&by_text, hash, table_get(&by_text, hash) ? &ambiguous : &sequences[i]);
        }
    for (struct match *match = matches; by_text.count && match < matches + count; match++) {
        if (match->sequence || match->repeated ||
            !item_fields_unpack(&fields, match->entry->body, &match->entry->version))
            continue;
        const uint64_t *sequence = table_get(&by_text, ascii_hash_without_id(&fields));
        if (sequence && *sequence && !table_get(&intake->listed, *sequence)) {
            match->sequence = *sequence;
            table_put(&intake->listed, *sequence, match);
            set_alias(intake, *sequence, match->entry->id_hash);
        }
    }
    item_fields_free(&fields);
    table_free(&by_text);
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
    struct intake intake = {txn,
                            feed,
                            via,
                            backfill,
                            .head = txn_totals(txn)->head,
                            .encoding_in_doubt = ingest->encoding_in_doubt};
    activity_get(txn, feed, &intake.activity);
    for (size_t i = 0; i < ingest->deletion_count; i++)
        apply_deletion(&intake, &ingest->deletions[i]);

    /* Of ids that differ only in http and https, the newest entry counts. */
    struct match *matches = ARENA_NEW(txn_arena(txn), struct match, ingest->entry_count);
    struct table ids = {0};
    for (size_t i = ingest->entry_count; i-- > 0;) {
        struct match *match = &matches[i];
        match->entry = &ingest->entries[i];
        match->repeated = table_get(&ids, match->entry->id_hash) != NULL;
        table_put(&ids, match->entry->id_hash, match);
        if (!match->repeated)
            match_by_id(&intake, match);
    }
    if (ingest->encoding_in_doubt)
        match_by_ascii(&intake, matches, ingest->entry_count);
    for (size_t i = 0; i < ingest->entry_count; i++)
        if (!matches[i].repeated)
            apply_entry(&intake, &matches[i]);

    if (ingest->entry_count || ingest->deletion_count)
        activity_put(txn, feed, &intake.activity);
    table_free(&ids);
    table_free(&intake.listed);
    return intake.result;
}
