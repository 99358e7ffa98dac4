#include "items/ingest.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/spill.h"
#include "catalog/feeds.h"
#include "catalog/trees.h"
#include "items/backfill.h"
#include "items/body.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/handover.h"
#include "items/imported.h"
#include "items/relay.h"
#include "items/retention.h"
#include "items/revision.h"
#include "items/rewrites.h"
#include "items/seen_id.h"
#include "items/template.h"
#include "items/trees.h"

#include <inttypes.h>

#define NO_CHANGE ((struct item_change){0})

struct intake {
    struct txn *txn;
    uint64_t feed;
    enum item_via via;
    bool is_foreign; /* the entries come from another feed */
    struct activity activity;
    uint64_t imported_after; /* as in `struct item` */
    struct revision revision;
    struct ingest_result result;
};

/* `body` is about to replace that of the item `replaced`, or with 0 to be added. */
static void count_body(struct intake *intake, uint64_t replaced, struct bytes body)
{
    if (body.size)
        intake->activity.counts.bytes +=
            (int64_t)body.size - (replaced ? event_log_body_size(intake->txn, replaced) : 0);
}

static void append(struct intake *intake, enum event_kind kind, struct item *item, struct bytes body,
                   struct item_change change)
{
    count_body(intake, kind == EVENT_NEW ? 0 : item->sequence, body);
    event_log_append(intake->txn, kind, item, body, intake->via, change);
    feed_index_add_event(intake->txn, &intake->activity, item);
}

static void count_living(struct intake *intake, int step)
{
    intake->activity.counts.items += (uint64_t)step;
    txn_totals(intake->txn)->items += (uint64_t)step;
}

static uint64_t find_by_id(struct intake *intake, uint64_t id_hash)
{
    return feed_index_find_by_id(intake->txn, intake->feed, &intake->activity, id_hash);
}

/* An item or a seen id, for what concerns the ids of both. */
struct holder {
    bool is_item;
    struct item item;
    struct seen_id seen_id;
    uint64_t id_hash, *alias, *id_reused_by;
};

static bool holder_get(struct txn *txn, uint64_t sequence, struct holder *holder)
{
    struct item *item = &holder->item;
    struct seen_id *seen_id = &holder->seen_id;
    holder->is_item = sequence && event_log_get_item(txn, sequence, item);
    if (!holder->is_item && !(sequence && seen_id_get(txn, sequence, seen_id)))
        return false;
    holder->id_hash = holder->is_item ? item->id_hash : seen_id->id_hash;
    holder->alias = holder->is_item ? &item->alias : &seen_id->alias;
    holder->id_reused_by = holder->is_item ? &item->id_reused_by : &seen_id->id_reused_by;
    return true;
}

static void holder_put(struct txn *txn, const struct holder *holder)
{
    if (holder->is_item)
        event_log_put_item(txn, &holder->item, NO_KEY);
    else
        seen_id_put(txn, &holder->seen_id);
}

/* An item keeps only its latest other id, so ids that change on every fetch do not pile up. */
static void set_alias(struct intake *intake, uint64_t sequence, struct holder *holder, uint64_t alias)
{
    if (*holder->alias)
        tree_delete(intake->txn, &item_ids_tree, KEY(intake->feed, *holder->alias));
    if (alias)
        tree_put(intake->txn, &item_ids_tree, KEY(intake->feed, alias), KEY(sequence));
    *holder->alias = alias;
    holder_put(intake->txn, holder);
}

/* Frees an id that is only an alias. False if it is the first id of `holder`, which keeps that for good. */
static bool free_id(struct intake *intake, uint64_t id_hash, struct holder *holder)
{
    uint64_t sequence = find_by_id(intake, id_hash);
    if (!holder_get(intake->txn, sequence, holder))
        return true;
    if (holder->id_hash == id_hash)
        return false;
    set_alias(intake, sequence, holder, 0);
    return true;
}

/* Gives a new item whose id is in use that id with "#" and a hash, as entries get that share one in a
 * document. Returns its body. */
static struct bytes give_own_id(struct intake *intake, struct item *item, struct bytes body)
{
    struct arena *arena = txn_arena(intake->txn);
    struct item_fields fields = {0};
    if (!item_fields_unpack(&fields, body, &item->version))
        txn_fail(intake->txn, "an entry's body");
    const char *given = stored_text(arena, item_field(&fields, ENTRY_ID)), *id;
    uint64_t hash = 0;
    for (size_t clue = 0; clue < CLUES; clue++)
        hash = bytes_hash(KEY(item->version.evidence.clues[clue]), hash);
    do {
        id = arena_format(arena, "%s#%016" PRIx64, given, hash++);
        item->id_hash = item_id_hash(id);
    } while (find_by_id(intake, item->id_hash));

    struct buffer members = {0};
    json_put_string(&members, "id", id);
    buffer_add_char(&members, ',');
    item->version.sizes[ENTRY_ID] = (uint32_t)members.size;
    buffer_add(&members, bytes_skip(buffer_bytes(&fields.text), fields.members[ENTRY_ID].size));
    body = body_pack(arena, buffer_bytes(&members));
    buffer_free(&members);
    item_fields_free(&fields);
    return body;
}

/* Returns its sequence, or 0 if a tombstone keeps it out. */
static uint64_t add_item(struct intake *intake, const struct prepared_entry *entry, bool backfill)
{
    struct txn *txn = intake->txn;
    int64_t now = txn_now(txn);
    struct holder holder;
    bool id_is_used = !free_id(intake, entry->listing.id_hash, &holder);
    if (id_is_used && !holder.is_item && holder.seen_id.sequence >= FIRST_EARLY_TOMBSTONE) {
        if (!item_outlives_tombstone(&entry->version, holder.seen_id.deleted_at, now)) {
            holder.seen_id.listed_at = now;
            holder_put(txn, &holder);
            return 0;
        }
        seen_id_forget(txn, &holder.seen_id);
        id_is_used = false;
    }
    bool pushed = intake->via == VIA_PUSH;
    struct item item = {
        .feed = intake->feed,
        .id_hash = entry->listing.id_hash,
        .revision = 1,
        .backfill = backfill,
        .is_foreign = intake->is_foreign,
        .is_contested =
            entry->inherited && inherited_may_be_guessed(entry->inherited, &entry->version.evidence),
        .pushed_at = pushed ? now : 0,
        .pushed_fields = pushed ? version_fields(&entry->version) : 0,
        .origin = entry->origin,
        .imported_after = intake->imported_after,
        .version = entry->version,
    };
    uint64_t alias = item.origin == ORIGIN_READER ? imported_link_alias(&item.version.evidence) : 0;
    item.alias = alias && !find_by_id(intake, alias) ? alias : 0;
    struct bytes body = entry->body.size ? entry->body : body_pack(txn_arena(txn), entry->members);
    append(intake, EVENT_NEW, &item, id_is_used ? give_own_id(intake, &item, body) : body, NO_CHANGE);
    if (id_is_used) {
        *holder.id_reused_by = item.sequence;
        holder_put(txn, &holder);
    }
    if (item.alias)
        tree_put(txn, &item_ids_tree, KEY(item.feed, item.alias), KEY(item.sequence));
    intake->activity.has_imports |= intake->via == VIA_IMPORT;
    /* An import without a date says nothing of the feed's pace. */
    if (intake->via != VIA_IMPORT || item.version.published != DATE_ABSENT)
        feed_note_item(&intake->activity.counts, item.version.published, item.backfill, now);
    count_living(intake, 1);
    stats_count_item(txn, item.version.published, item.backfill, intake->via);
    intake->result.items.added++;
    intake->result.news += !item.backfill;
    return item.sequence;
}

static void revise_item(struct intake *intake, const struct item *stored, const struct prepared_entry *entry)
{
    struct txn *txn = intake->txn;
    struct revision *revision = &intake->revision;
    struct item *item = &revision->item;
    revision_plan(revision, txn, stored, entry, intake->via, txn_now(txn));
    intake->result.deferred |= revision->edit.deferred;
    if (revision->edit.kind == EDIT_NONE)
        return;

    item->is_foreign = intake->is_foreign;
    feed_index_move(txn, intake->feed, &intake->activity, item->sequence, version_key(&stored->version),
                    version_key(&item->version));
    struct bytes body = revision_body(revision, txn_arena(txn));
    if (revision->edit.kind == EDIT_REVISION) {
        append(intake, EVENT_UPDATED, item, body, revision_change(revision, stored, entry->template));
        count_living(intake, stored->deleted);
        intake->result.items.updated++;
        return;
    }
    count_body(intake, item->sequence, body);
    event_log_put_item(txn, item, body);
    if (stored->origin != item->origin && !intake->is_foreign)
        relay_item(txn, item->sequence);
    /* A signed enclosure or image changes on every poll, and no index holds it. */
    if (body.size &&
        (revision->repairs || stored->origin != item->origin ||
         stored->version.parser != item->version.parser ||
         stored->version.published != item->version.published || revision_changes_words(revision)))
        rewrites_add(txn, item->sequence);
}

/* A pruned article is followed through its edits, so that it is still recognised after them. */
static void renew_seen_id(struct intake *intake, struct seen_id *seen_id, const struct prepared_entry *entry)
{
    struct fallback_key before = seen_id_key(seen_id);
    if (intake->via == VIA_POLL) {
        seen_id->evidence = entry->listing.evidence;
        seen_id->origin = ORIGIN_FEED;
        seen_id->parser = entry->version.parser;
        seen_id->format_1_key = (struct fallback_key){0};
    }
    seen_id->listed_at = txn_now(intake->txn);
    feed_index_move(intake->txn, intake->feed, &intake->activity, seen_id->sequence, before,
                    seen_id_key(seen_id));
    seen_id_put(intake->txn, seen_id);
}

/* The item's entry has come under another id, and perhaps another date. Neither is an edit, but the next
 * document will have them too. */
static void note_other_id(struct intake *intake, const struct prepared_entry *entry)
{
    struct holder holder, other;
    if (!free_id(intake, entry->listing.id_hash, &other) ||
        !holder_get(intake->txn, entry->sequence, &holder))
        return;
    uint64_t date = entry->listing.evidence.clues[CLUE_DATE];
    if (holder.is_item && intake->via == VIA_POLL && date) {
        struct version *version = &holder.item.version;
        struct fallback_key before = version_key(version);
        version->evidence.clues[CLUE_DATE] = date;
        feed_index_move(intake->txn, intake->feed, &intake->activity, entry->sequence, before,
                        version_key(version));
    }
    set_alias(intake, entry->sequence, &holder, entry->listing.id_hash);
}

static void apply_entry(struct intake *intake, const struct backfill_case *document,
                        struct prepared_entry *entry)
{
    struct holder holder;
    uint64_t id_hash = entry->listing.id_hash;
    bool has_text = prepared_entry_has_text(entry);
    if (!holder_get(intake->txn, entry->sequence, &holder)) {
        entry->sequence = has_text ? add_item(intake, entry, backfill_holds(document, entry)) : 0;
        intake->result.outdated |= !has_text; /* its seen id has been forgotten since */
        return;
    }
    if (intake->via == VIA_IMPORT)
        return;
    if (holder.is_item)
        revise_item(intake, &holder.item, entry);
    else
        renew_seen_id(intake, &holder.seen_id, entry);
    if (id_hash != holder.id_hash && id_hash != *holder.alias)
        note_other_id(intake, entry);
}

/* False if there is no such item, or the tombstone is older than it. */
static bool delete_item(struct intake *intake, uint64_t sequence, int64_t when)
{
    struct txn *txn = intake->txn;
    struct item item;
    if (!sequence || !event_log_get_item(txn, sequence, &item) ||
        !item_yields_to_tombstone(&item, when, event_log_changed_at(txn, &item)))
        return false;
    if (item.deleted)
        return true;
    struct buffer id = {0};
    if (!event_log_add_fields(txn, &id, &item, FIELD_BIT(ENTRY_ID)))
        item.version.sizes[ENTRY_ID] = 0; /* it is damaged, so only its key says which item is deleted */
    item_delete(&item, when, txn_now(txn));
    append(intake, EVENT_DELETED, &item, body_pack(txn_arena(txn), buffer_bytes(&id)), NO_CHANGE);
    buffer_free(&id);
    count_living(intake, -1);
    intake->result.items.deleted++;
    return true;
}

static void apply_deletion(struct intake *intake, const struct deletion *deletion)
{
    struct txn *txn = intake->txn;
    uint64_t sequence = find_by_id(intake, deletion->id_hash);
    if (!sequence && intake->activity.has_imports)
        sequence = find_by_id(intake, deletion->digest_hash);
    struct holder holder;
    if (holder_get(txn, sequence, &holder)) {
        if (!delete_item(intake, *holder.id_reused_by, deletion->when))
            delete_item(intake, sequence, deletion->when);
        return;
    }
    struct seen_id seen_id = {
        .sequence = FIRST_EARLY_TOMBSTONE + ++txn_totals(txn)->last_seen_id,
        .feed = intake->feed,
        .id_hash = deletion->id_hash,
        .deleted_at = deletion->when == DATE_ABSENT ? txn_now(txn) : LESSER(deletion->when, txn_now(txn)),
        .listed_at = txn_now(txn),
    };
    tree_put(txn, &item_ids_tree, KEY(seen_id.feed, seen_id.id_hash), KEY(seen_id.sequence));
    seen_id_keep(txn, &seen_id);
}

/* Compares the document with what has happened to the feed since it was prepared. */
static void catch_up(struct intake *intake, const struct ingest *ingest)
{
    struct txn *txn = intake->txn;
    uint64_t since[TAIL_EVENTS];
    size_t count =
        ingest->known ? event_log_of_feed(txn, intake->feed, ingest->known, true, since, COUNT_OF(since)) : 0;
    if (ingest->known ? !count : !ingest->entry_count)
        return;
    bool edited = count == COUNT_OF(since);
    struct event event;
    for (size_t i = 0; i < count && !edited; i++)
        edited = event_log_get(txn, since[i], &event, NULL) && event_is_edit(&event);
    intake->result.outdated |= edited && ingest->has_left_out;
    struct candidate_scope scope = {intake->feed, intake->via, ingest->several, ingest->known,
                                    .has_own_items = ingest->has_own_items};
    candidates_pair(txn, &scope, ingest->entries, ingest->entry_count);
}

static void intake_begin(struct intake *intake)
{
    activity_get(intake->txn, intake->feed, &intake->activity);
    if (intake->via == VIA_IMPORT)
        intake->imported_after = imported_skip_back(intake->txn, intake->feed, UINT64_MAX);
}

static void intake_end(struct intake *intake)
{
    activity_put(intake->txn, intake->feed, &intake->activity);
    retention_note_items(intake->txn, intake->feed);
    revision_free(&intake->revision);
}

struct ingest_result ingest_apply(struct txn *txn, uint64_t feed, const struct ingest *ingest,
                                  enum item_via via, bool backfill)
{
    struct intake intake = {txn, feed, via, .result = ingest->so_far};
    catch_up(&intake, ingest);
    if (ingest->memo.size)
        tree_put(txn, &memos_tree, KEY(feed), ingest->memo);
    if (!ingest->entry_count && !ingest->deletion_count)
        return intake.result;
    const struct spill *outer = spill_enter(txn_spill(txn));
    if (!ingest->known) /* no plan has looked at the document */
        template_find(txn, ingest, via, txn_now(txn), 0);
    inherited_match(txn, feed, feed, ingest);
    for (size_t i = 0; i < ingest->deletion_count; i++)
        relay_tombstone(txn, feed, &ingest->deletions[i]);

    uint64_t head = txn_totals(txn)->head;
    intake_begin(&intake);
    struct backfill_case document = {txn,
                                     feed,
                                     via,
                                     .is_first_fetch = backfill,
                                     .several = ingest->several,
                                     .is_archive = ingest->is_archive ||
                                                   backfill_is_archive(txn, feed, ingest, txn_now(txn)),
                                     .newest_date = intake.activity.counts.newest_date};
    for (size_t i = 0; i < ingest->deletion_count; i++)
        apply_deletion(&intake, &ingest->deletions[i]);
    for (size_t i = 0; i < ingest->entry_count; i++)
        apply_entry(&intake, &document, &ingest->entries[i]);
    intake_end(&intake);
    relay_ingest(txn, feed, ingest, via, head);
    handover_note_items(txn, feed, head);
    spill_leave(outer);
    return intake.result;
}

static struct intake intake_for_copy(struct txn *txn, uint64_t feed, enum item_via via)
{
    struct intake intake = {txn, feed, via, .is_foreign = true};
    intake_begin(&intake);
    return intake;
}

uint64_t ingest_add_copy(struct txn *txn, uint64_t feed, const struct prepared_entry *entry,
                         enum item_via via, bool backfill)
{
    struct intake intake = intake_for_copy(txn, feed, via);
    uint64_t sequence = add_item(&intake, entry, backfill);
    intake_end(&intake);
    return sequence;
}

void ingest_revise_copy(struct txn *txn, const struct item *copy, const struct prepared_entry *entry,
                        enum item_via via)
{
    struct intake intake = intake_for_copy(txn, copy->feed, via);
    struct item stored = *copy;
    stored.pushed_at = 0; /* an edit that waited for a recent push to age would never be offered again */
    revise_item(&intake, &stored, entry);
    intake_end(&intake);
}

void ingest_delete_copy(struct txn *txn, const struct item *copy, int64_t when, enum item_via via)
{
    struct intake intake = intake_for_copy(txn, copy->feed, via);
    delete_item(&intake, copy->sequence, when);
    intake_end(&intake);
}

void ingest_announce_copy(struct txn *txn, const struct item *copy, struct item_change change,
                          enum item_via via)
{
    struct intake intake = intake_for_copy(txn, copy->feed, via);
    struct item item = *copy;
    item.revision++;
    append(&intake, EVENT_UPDATED, &item, NO_KEY, change);
    intake_end(&intake);
}
