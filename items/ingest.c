/* Ingest goes over a document three times: its tombstones; then its ids, to learn which stored items it still
 * lists; then its entries, oldest first. */
#include "items/ingest.h"

#include "base/table.h"
#include "catalog/totals.h"
#include "items/body.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/seen_id.h"
#include "storage/tree.h"

enum {
    /* A link and date that this many items share identify none of them. */
    MOST_ALIKE = 64,
};

/* An entry, and the item or ghost that it stands for. */
struct match {
    const struct draft *draft;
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
    log_append(intake->txn, kind, item, body, intake->via);
    activity_add_event(intake->txn, &intake->activity, item);
}

static void count_living(struct intake *intake, int step)
{
    intake->activity.counts.items += (uint64_t)step;
    txn_totals(intake->txn)->items += (uint64_t)step;
}

static void add_item(struct intake *intake, const struct draft *draft)
{
    int64_t now = txn_now(intake->txn);
    bool pushed = intake->via == VIA_PUSH;
    struct item item = {
        .feed = intake->feed,
        .name = draft->name,
        .revision = 1,
        .backfill = intake->backfill,
        .pushed_at = pushed ? now : 0,
        .pushed_fields = pushed ? version_fields(&draft->version) : 0,
        .version = draft->version,
    };
    append(intake, EVENT_NEW, &item, draft->body);
    feed_note_item(&intake->activity.counts, item.version.published, item.backfill, now);
    count_living(intake, 1);
    tally_item(intake->txn, &item, intake->via);
    intake->result.items.added++;
}

/* The item's body with the fields in `take` as the draft has them. */
static struct bytes splice(struct txn *txn, const struct item *item, const struct draft *draft, uint64_t take)
{
    struct buffer stored = {0}, offered = {0}, members = {0};
    log_add_members(txn, &stored, item);
    if (draft->body.size && !body_unpack(&offered, draft->body, version_size(&draft->version)))
        txn_fail(txn, "an entry's body");

    struct bytes old = buffer_bytes(&stored), new = buffer_bytes(&offered);
    for (size_t field = 0; field < ENTRY_FIELDS; field++) {
        size_t old_size = item->version.sizes[field], new_size = draft->version.sizes[field];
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

static void revise_item(struct intake *intake, const struct item *stored, const struct draft *draft)
{
    struct txn *txn = intake->txn;
    struct item_edit edit =
        item_judge(&txn_policy(txn)->item, stored, &draft->version, intake->via, txn_now(txn));
    /* Without a body: the item has changed since this document was prepared. */
    intake->result.deferred |= edit.deferred || (edit.changed && !draft->body.size);
    if (!edit.changed || !draft->body.size)
        return;

    struct item item = *stored;
    item_revise(&item, &draft->version, edit.take, intake->via, txn_now(txn));
    if (!likeness_equal(item.version.likeness, stored->version.likeness)) {
        activity_flush(txn, item.feed, &intake->activity);
        tree_delete(txn, TREE_LIKENESS, LIKENESS_KEY(item.feed, stored->version.likeness, item.sequence));
        tree_put(txn, TREE_LIKENESS, LIKENESS_KEY(item.feed, item.version.likeness, item.sequence), NO_KEY);
    }
    append(intake, EVENT_UPDATED, &item, splice(txn, stored, draft, edit.take));
    count_living(intake, stored->deleted);
    intake->result.items.updated++;
}

static void apply_deletion(struct intake *intake, const struct deletion *deletion)
{
    struct txn *txn = intake->txn;
    uint64_t sequence = activity_find_name(txn, intake->feed, &intake->activity, deletion->name);
    struct item item;
    if (!sequence) {
        struct ghost ghost = {
            .sequence = FIRST_UNBORN + ++txn_totals(txn)->last_ghost,
            .feed = intake->feed,
            .name = deletion->name,
            .deleted_at = deletion->when == DATE_ABSENT ? txn_now(txn) : deletion->when,
            .listed_at = txn_now(txn),
        };
        tree_put(txn, TREE_NAMES, KEY(ghost.feed, ghost.name), KEY(ghost.sequence));
        ghost_keep(txn, &ghost);
    } else if (log_get_item(txn, sequence, &item) && item_yields_to_tombstone(&item, deletion->when)) {
        struct bytes id_alone = splice(txn, &item, &(struct draft){0}, ~FIELD_BIT(ENTRY_ID));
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
    struct ghost ghost;
    uint64_t before = 0;
    if (log_get_item(txn, sequence, &item)) {
        before = item.alias;
        item.alias = alias;
        log_put_item(txn, &item);
    } else if (ghost_get(txn, sequence, &ghost)) {
        before = ghost.alias;
        ghost.alias = alias;
        ghost_put(txn, &ghost);
    }
    if (before)
        tree_delete(txn, TREE_NAMES, KEY(intake->feed, before));
    if (alias)
        tree_put(txn, TREE_NAMES, KEY(intake->feed, alias), KEY(sequence));
    return before;
}

static void match_by_name(struct intake *intake, struct match *match)
{
    match->sequence = activity_find_name(intake->txn, intake->feed, &intake->activity, match->draft->name);
    if (!match->sequence)
        return;
    struct match *rival = table_get(&intake->listed, match->sequence);
    if (rival) {
        /* Both of an item's names stand in one document, so they are two entries after all. */
        uint64_t alias = set_alias(intake, match->sequence, 0);
        if (match->draft->name == alias) {
            match->sequence = 0;
            return;
        }
        rival->sequence = 0;
    }
    table_put(&intake->listed, match->sequence, match);
}

/* An unknown id is another name for the one stored item that is like it and no longer listed. */
static void match_by_likeness(struct intake *intake, struct match *match)
{
    uint64_t alike[MOST_ALIKE], unlisted = 0;
    size_t count = activity_find_alike(intake->txn, intake->feed, &intake->activity,
                                       match->draft->version.likeness, intake->head, alike, MOST_ALIKE);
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
    set_alias(intake, unlisted, match->draft->name);
}

/* Whether the entry stays out because it is gone for good. */
static bool meets_ghost(struct intake *intake, const struct match *match)
{
    struct ghost ghost;
    if (!ghost_get(intake->txn, match->sequence, &ghost)) {
        txn_fail(intake->txn, "an index of items");
        return true;
    }
    if (ghost.sequence >= FIRST_UNBORN && item_outlives_tombstone(&match->draft->version, ghost.deleted_at)) {
        ghost_forget(intake->txn, &ghost);
        return false;
    }
    ghost.listed_at = txn_now(intake->txn);
    ghost_put(intake->txn, &ghost);
    return true;
}

static void apply_entry(struct intake *intake, struct match *match)
{
    struct item item;
    if (!match->sequence)
        match_by_likeness(intake, match);
    if (match->sequence && log_get_item(intake->txn, match->sequence, &item)) {
        revise_item(intake, &item, match->draft);
    } else if (!match->sequence || !meets_ghost(intake, match)) {
        if (match->draft->body.size)
            add_item(intake, match->draft);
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
    struct match *matches = ARENA_NEW(txn_arena(txn), struct match, ingest->draft_count);
    struct table names = {0};
    for (size_t i = ingest->draft_count; i-- > 0;) {
        struct match *match = &matches[i];
        match->draft = &ingest->drafts[i];
        match->repeated = table_get(&names, match->draft->name) != NULL;
        table_put(&names, match->draft->name, match);
        if (!match->repeated)
            match_by_name(&intake, match);
    }
    for (size_t i = 0; i < ingest->draft_count; i++)
        if (!matches[i].repeated)
            apply_entry(&intake, &matches[i]);

    if (ingest->draft_count || ingest->deletion_count)
        activity_put(txn, feed, &intake.activity);
    table_free(&names);
    table_free(&intake.listed);
    return intake.result;
}
