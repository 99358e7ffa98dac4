#include "items/relay.h"

#include "catalog/feeds.h"
#include "items/change.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/item_repair.h"
#include "items/rewrites.h"
#include "items/trees.h"
#include "storage/blob.h"

/* The item as an entry, for another feed. */
static struct prepared_entry entry_of(struct txn *txn, const struct item *item)
{
    struct prepared_entry entry = {copy_listing(txn, &(struct copy){.is_kept = true, .item = *item}),
                                   .version = item->version, .origin = item->origin};
    entry.version.evidence = entry.listing.evidence;
    entry.version.format_1_key = (struct fallback_key){0};
    entry.body = arena_bytes(txn_arena(txn), blob_get(txn, &bodies_tree, item->sequence));
    return entry;
}

static enum item_via latest_via(struct txn *txn, const struct item *item)
{
    struct event event;
    if (item->origin != ORIGIN_FEED)
        return VIA_IMPORT;
    return event_log_get(txn, item->last_sequence, &event, NULL) && event.via == VIA_PUSH ? VIA_PUSH
                                                                                          : VIA_POLL;
}

uint64_t relay_copy(struct txn *txn, uint64_t feed, const struct item *item, bool backfill)
{
    if (!event_log_is_intact(txn, item))
        return 0;
    struct prepared_entry entry = entry_of(txn, item);
    uint64_t copy = ingest_add_copy(txn, feed, &entry, latest_via(txn, item), backfill);
    if (copy)
        copies_link(txn, item->sequence, copy);
    return copy;
}

/* Whether `item` is a later version of the article than `other`, where each feed has read it for itself. Two
 * mirrors with links of their own may differ in every address, and that alone is no edit. */
static bool supersedes(const struct item *item, const struct item *other)
{
    const struct version *ours = &item->version, *theirs = &other->version;
    if (item->deleted || other->deleted)
        return !other->deleted || (!item->deleted && ours->modified > theirs->modified);
    if (item->origin != ORIGIN_FEED || other->origin != ORIGIN_FEED) /* an import gives way to a feed's own */
        return item->origin == ORIGIN_FEED;
    bool dates_tell = ours->modified != DATE_ABSENT && theirs->modified != DATE_ABSENT &&
                      ours->modified != theirs->modified;
    if (dates_tell ? ours->modified < theirs->modified : item->last_sequence < other->last_sequence)
        return false;
    uint64_t differences = version_differences(theirs, ours) & version_fields(ours);
    return differences & FIELD_BIT(ENTRY_URL)
               ? differences & (FIELD_BIT(ENTRY_TITLE) | FIELD_BIT(ENTRY_CONTENT_HTML))
               : differences;
}

static void pass_on(struct txn *txn, const struct event *event, const struct item *item,
                    const struct item *copy)
{
    if (item->deleted) {
        ingest_delete_copy(txn, copy, item->version.modified, latest_via(txn, item));
    } else if (event_log_is_intact(txn, item)) {
        struct prepared_entry entry = entry_of(txn, item);
        entry.template = event->change.template;
        entry.order = event->change.is_backdated ? ORDER_AFTER_ALL : ORDER_BY_DATES;
        ingest_revise_copy(txn, copy, &entry, latest_via(txn, item));
    }
}

/* Whether it is a kept item of a feed that has merged into that one, or merges along with it. */
static bool depends_on(struct txn *txn, const struct copy *copy, uint64_t feed)
{
    return copy->is_kept && feeds_leads_to(txn, copy->feed, feed);
}

/* The job's prefix is the next event, and the last of its item's copies that has been visited. Its argument
 * is the last event. */
static bool relay_step(struct txn *txn, struct job *job)
{
    uint64_t sequence = key_number(key_bytes(&job->next_key), 0);
    struct copy copy = {.sequence = key_number(key_bytes(&job->next_key), 1)};
    struct event event;
    struct item item;
    if (!event_log_get(txn, sequence, &event, &item) || !event_has_item(&event) ||
        !copies_next(txn, item.sequence, &copy)) {
        sequence++;
        copy.sequence = 0;
    } else if (copy.is_kept && copy.feed != item.feed) {
        if (depends_on(txn, &copy, item.feed) && (event_is_edit(&event) || supersedes(&item, &copy.item)))
            pass_on(txn, &event, &item, &copy.item);
        if (copy.item.is_lent) { /* some readers are shown this version in its place */
            rewrites_add(txn, copy.sequence);
            event_log_widen_span(txn, copy.sequence, item.version.published);
        }
    }
    job->next_key.size = 0;
    key_add(&job->next_key, KEY(sequence, copy.sequence));
    return sequence <= job->argument;
}

const struct job_type relay_job = {relay_step};

static void relay_events(struct txn *txn, uint64_t first, uint64_t last)
{
    struct event event;
    while (first <= last && !(event_log_get(txn, first, &event, NULL) && copies_exist(txn, event.item)))
        first++;
    if (first <= last)
        jobs_add(txn, &relay_job, KEY(first, 0), last);
}

void relay_item(struct txn *txn, uint64_t sequence)
{
    relay_events(txn, sequence, sequence);
}

/* What `ours` changes for readers who had `theirs` when they came over from its feed. */
static struct item_change change_since(struct txn *txn, const struct item *theirs,
                                       const struct inherited *inherited, const struct item *ours)
{
    struct item_change change = {0};
    if (theirs->last_sequence <= inherited->as_of)
        change = change_between_copies(txn, theirs, ours, 0);
    return change.fields ? change : change_of_everything(ours);
}

/* The readers of `feed` got the item from a feed that they no longer read, so another feed's edit of it
 * cannot reach them. Gives `feed` a copy in that version, with an event that tells them of `change`, or
 * of the item's deletion if that is NULL. */
static void announce_in(struct txn *txn, uint64_t feed, const struct item *version,
                        const struct item_change *change)
{
    uint64_t head = txn_totals(txn)->head;
    struct item copy;
    if (!event_log_get_item(txn, relay_copy(txn, feed, version, version->backfill), &copy))
        return;
    if (change)
        ingest_announce_copy(txn, &copy, *change, VIA_POLL);
    else
        ingest_delete_copy(txn, &copy, DATE_ABSENT, VIA_POLL);
    relay_events(txn, head + 1, txn_totals(txn)->head);
}

static bool needs_own_copy(struct txn *txn, uint64_t feed, const struct inherited *inherited)
{
    return inherited && inherited->is_vouched_for && !copies_in_feed(txn, inherited->sequence, feed);
}

void relay_pair(struct txn *txn, uint64_t feed, const struct item *ours, const struct item *theirs,
                const struct inherited *inherited)
{
    if (!supersedes(ours, theirs))
        return;
    if (!needs_own_copy(txn, feed, inherited)) {
        relay_item(txn, ours->sequence);
    } else if (ours->deleted) {
        announce_in(txn, feed, ours, NULL);
    } else if (theirs->origin == ORIGIN_FEED) {
        struct item_change change = change_since(txn, theirs, inherited, ours);
        announce_in(txn, feed, ours, &change);
    }
}

void relay_deletion(struct txn *txn, uint64_t feed, uint64_t theirs, const struct inherited *inherited,
                    int64_t when)
{
    for (struct copy copy = {0}; copies_next(txn, theirs, &copy);) {
        const struct item *item = &copy.item;
        if (depends_on(txn, &copy, feed))
            ingest_delete_copy(txn, item, when, VIA_POLL);
        else if (copy.is_kept && copy.sequence == theirs && needs_own_copy(txn, feed, inherited) &&
                 !item->deleted && item_yields_to_tombstone(item, when, event_log_changed_at(txn, item)))
            announce_in(txn, feed, item, NULL);
    }
}

void relay_tombstone(struct txn *txn, uint64_t feed, const struct deletion *deletion)
{
    struct activity activity;
    struct copy own;
    activity_get(txn, feed, &activity);
    if (!copy_get(txn, feed_index_find_by_id(txn, feed, &activity, deletion->id_hash), &own)) {
        for (struct inherited each = {0}; inherited_next_with_id(txn, feed, deletion->id_hash, &each);)
            relay_deletion(txn, feed, each.sequence, &each, deletion->when);
    } else if (!own.is_kept && !own.seen_id.deleted_at && copies_exist(txn, own.sequence)) {
        own.seen_id.deleted_at = txn_now(txn);
        seen_id_put(txn, &own.seen_id);
        relay_deletion(txn, feed, own.sequence, NULL, deletion->when);
    }
}

/* The entry has just become an item, and is an article that the feed had inherited. If that was lent, the
 * item stands in for it from now on, so it must tell of any edit since the readers came over. */
static void link_to_inherited(struct txn *txn, uint64_t feed, const struct prepared_entry *entry,
                              enum item_via via)
{
    const struct inherited *inherited = entry->inherited;
    copies_link(txn, inherited->sequence, entry->sequence);
    inherited_remove(txn, feed, inherited->sequence);
    struct item ours, theirs;
    if (via != VIA_IMPORT && event_log_get_item(txn, inherited->sequence, &theirs) && theirs.is_lent &&
        theirs.origin == ORIGIN_FEED && event_log_get_item(txn, entry->sequence, &ours) &&
        (supersedes(&ours, &theirs) || (!theirs.deleted && theirs.last_sequence > inherited->as_of)))
        ingest_announce_copy(txn, &ours, change_since(txn, &theirs, inherited, &ours), via);
}

/* The feed has pruned the entry's item, but merged feeds may keep theirs for longer. */
static void revise_surviving_copies(struct txn *txn, uint64_t feed, const struct prepared_entry *entry,
                                    enum item_via via)
{
    struct item own;
    if (!prepared_entry_has_text(entry) || !copies_exist(txn, entry->sequence) ||
        event_log_get_item(txn, entry->sequence, &own))
        return;
    struct prepared_entry foreign = *entry;
    foreign.order = ORDER_BY_DATES; /* another feed's poll may have been ahead of this one's */
    for (struct copy copy = {0}; copies_next(txn, entry->sequence, &copy);)
        if (copy.feed != feed && depends_on(txn, &copy, feed))
            ingest_revise_copy(txn, &copy.item, &foreign, via);
}

/* Gives the item's text to its damaged copies in merged feeds. Not in a cluster, where the other nodes know
 * of no damage and would not do the same. */
static void repair_copies(struct txn *txn, uint64_t feed, uint64_t sequence)
{
    struct item own;
    if (txn_is_replicated(txn) || !item_repair_is_wanted_in_copies(txn, sequence) ||
        !event_log_get_item(txn, sequence, &own) || own.deleted || !event_log_is_intact(txn, &own))
        return;
    struct prepared_entry entry = entry_of(txn, &own);
    for (struct copy copy = {0}; copies_next(txn, sequence, &copy);)
        if (copy.feed != feed && item_repair_is_wanted(txn, copy.sequence) && depends_on(txn, &copy, feed))
            ingest_revise_copy(txn, &copy.item, &entry, latest_via(txn, &own));
}

void relay_ingest(struct txn *txn, uint64_t feed, const struct ingest *ingest, enum item_via via,
                  uint64_t head)
{
    for (const struct prepared_entry *entry = ingest->entries; entry < ingest->entries + ingest->entry_count;
         entry++) {
        if (entry->inherited && entry->sequence)
            link_to_inherited(txn, feed, entry, via);
        else if (entry->sequence <= head && via != VIA_IMPORT)
            revise_surviving_copies(txn, feed, entry, via);
        if (entry->sequence)
            repair_copies(txn, feed, entry->sequence);
    }
    if (via != VIA_IMPORT && tree_count(txn, &copies_tree))
        relay_events(txn, head + 1, txn_totals(txn)->head);
}
