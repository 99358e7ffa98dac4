#include "items/view.h"

#include "catalog/feeds.h"
#include "items/change.h"
#include "items/copies.h"

struct viewer {
    struct txn *txn;
    const struct filter *filter;
};

/* Whether the filter's readers read the feed from one event to another, with no merge or undoing between. */
static bool reads(const struct viewer *viewer, struct window stretch)
{
    const struct filter *filter = viewer->filter;
    for (size_t i = 0; i < filter->selection_count; i++)
        if (selection_reads(viewer->txn, filter->selections[i], stretch))
            return true;
    return !filter->selection_count && filter_admits_feed(filter, viewer->txn, stretch);
}

static bool reads_now(const struct viewer *viewer, uint64_t feed)
{
    return reads(viewer, window_at(feed, WINDOW_OPEN));
}

/* Whether the copy came to them when it was new, and not with a feed that a merge gave them later. */
static bool was_received(const struct viewer *viewer, const struct copy *copy)
{
    struct window arrival = window_at(copy->feed, copy->sequence);
    struct item_key key = {copy->feed, copy->is_kept ? copy->item.id_hash : copy->seen_id.id_hash};
    return (copy->is_kept || !copy->seen_id.is_outlived) && filter_admits_key(viewer->filter, key) &&
           filter_admits_feed(viewer->filter, viewer->txn, arrival) && reads(viewer, arrival);
}

/* Whether a merged feed's copy says or said something else than the target's item, which those readers follow
 * in its own right. It may be a stranger's, dated or deleted so that the target's version cannot replace it.
 */
static bool contradicts(const struct viewer *viewer, const struct copy *copy, const struct item *item)
{
    const struct evidence *theirs = copy->is_kept ? &copy->item.version.evidence : &copy->seen_id.evidence;
    return (item->is_contested || evidence_reads_differently(theirs, &item->version.evidence)) &&
           copy->feed != item->feed && !(copy->is_kept && copy->item.is_lent) && !item->deleted &&
           feeds_leads_to(viewer->txn, copy->feed, item->feed) &&
           reads(viewer, (struct window){item->feed, 0, WINDOW_OPEN});
}

/* The copy that they know the article by: the first that they received, and did not skip as backfill. */
static bool find_known(const struct viewer *viewer, const struct item *item, struct copy *known)
{
    bool found = false;
    for (struct copy copy = {0}; copies_next(viewer->txn, item->sequence, &copy);) {
        bool skipped = viewer->filter->skip_backfill && copy.is_kept && copy.item.backfill;
        if ((found && skipped) || !was_received(viewer, &copy) || contradicts(viewer, &copy, item))
            continue;
        *known = copy;
        found = true;
        if (!skipped)
            break;
    }
    return found;
}

/* Those who read everything stop getting a feed's edits when nobody follows it. */
static bool gets_own_edits(const struct viewer *viewer, const struct item *item)
{
    const struct filter *filter = viewer->filter;
    struct feed feed;
    if (!item->is_lent)
        return true;
    if (filter->selection_count || filter->feed_count)
        return reads(viewer, (struct window){item->feed, item->sequence - 1, WINDOW_OPEN});
    return feeds_get(viewer->txn, feeds_fetched_for(viewer->txn, item->feed), &feed) &&
           feed.readers.subscriptions;
}

static struct item shown_as(const struct item *known, const struct item *stand_in)
{
    struct item shown = *known;
    shown.stand_in = stand_in->sequence;
    shown.last_sequence = stand_in->last_sequence;
    shown.deleted = stand_in->deleted;
    shown.version = stand_in->version;
    shown.version.sizes[ENTRY_ID] = known->version.sizes[ENTRY_ID];
    return shown;
}

enum standing {
    UNREAD,
    READ_BEFORE,
    READ_NOW,
};

static enum standing standing_of(const struct viewer *viewer, const struct item *item)
{
    if (reads_now(viewer, item->feed))
        return READ_NOW;
    return reads(viewer, window_at(item->feed, item->sequence)) ||
                   reads(viewer, window_at(item->feed, item->last_sequence))
               ? READ_BEFORE
               : UNREAD;
}

/* Whether the feed that pruned the article has seen it change since, so that the item is out of date. */
static bool has_moved_on(const struct seen_id *seen_id, const struct item *item)
{
    return !item->deleted &&
           (seen_id->deleted_at || evidence_reads_differently(&seen_id->evidence, &item->version.evidence));
}

/* Shows a lent item as the copy that was edited last, if possible among the feeds that are read now. False if
 * its latest version is no longer kept. */
static bool show_latest(const struct viewer *viewer, const struct item *known, struct item *shown)
{
    *shown = shown_as(known, known);
    bool has_subscriptions = viewer->filter->selection_count || viewer->filter->feed_count;
    enum standing best = has_subscriptions ? standing_of(viewer, known) : READ_BEFORE;
    uint64_t revision = known->revision;
    /* A copy that was never edited has nothing to tell, unless the item has changed since they left. */
    bool is_unheard = !reads(viewer, window_at(known->feed, known->last_sequence));
    for (struct copy copy = {0}; copies_next(viewer->txn, known->sequence, &copy);) {
        if (!copy.is_kept && best != READ_NOW && has_moved_on(&copy.seen_id, known) &&
            reads_now(viewer, copy.feed))
            return false;
        enum standing standing =
            copy.is_kept && (copy.item.revision > 1 || is_unheard) && copy.sequence != known->sequence
                ? standing_of(viewer, &copy.item)
                : UNREAD;
        if (standing == UNREAD)
            continue;
        revision += copy.item.revision - 1;
        if (standing > best || (standing == best && copy.item.last_sequence > shown->last_sequence)) {
            best = standing;
            *shown = shown_as(known, &copy.item);
        }
    }
    shown->revision = revision;
    return true;
}

/* Those who read both feeds of an undone merge get the edits of each. */
static bool reads_both(const struct viewer *viewer, uint64_t known_feed, uint64_t feed)
{
    return reads_now(viewer, feed) &&
           feeds_fetched_for(viewer->txn, feed) != feeds_fetched_for(viewer->txn, known_feed);
}

/* One edit may make an event for each of several copies, and that of the stand-in does for all. Whether the
 * readers can do without this one, which is another copy's. A minor edit does not do for a major one. */
static bool stand_in_tells(const struct viewer *viewer, const struct item *shown, const struct event *edit)
{
    struct item stand_in;
    struct event latest;
    if (!reads(viewer, window_at(edit->feed, edit->sequence)))
        return true;
    return event_log_get_item(viewer->txn, shown->stand_in, &stand_in) &&
           stand_in.last_sequence > edit->sequence &&
           reads(viewer, window_at(stand_in.feed, stand_in.last_sequence)) &&
           !(viewer->filter->skip_minor && !edit->change.is_minor &&
             event_log_get(viewer->txn, stand_in.last_sequence, &latest, NULL) && latest.change.is_minor);
}

/* An event's change is measured from its own copy's previous version. Readers who were shown the known copy
 * until then must also hear of all in which the two differ. */
static void measure_from_known(struct txn *txn, struct event *edit, const struct item *known,
                               const struct item *shown)
{
    struct item_change *change = &edit->change;
    bool was_shown = change->follows != edit->item && change->follows > known->last_sequence;
    if (!change->fields || edit->item == known->sequence || was_shown || shown->deleted)
        return;
    struct item_change whole = change_between_copies(txn, known, shown, change->template);
    change->fields |= whole.fields;
    change->is_minor &= whole.is_minor;
}

bool view_event(const struct filter *filter, struct txn *txn, struct event *event, struct item *item)
{
    struct viewer viewer = {txn, filter};
    struct copy known;
    if (!copies_exist(txn, item->sequence) || !find_known(&viewer, item, &known))
        return true;
    bool is_known = known.sequence == item->sequence;
    if (!known.is_kept || (!is_known && !event_is_edit(event)))
        return false;
    if (gets_own_edits(&viewer, &known.item))
        return is_known || reads_both(&viewer, known.feed, item->feed);

    struct item shown;
    if (!show_latest(&viewer, &known.item, &shown))
        return false;
    if (event_is_edit(event) && shown.stand_in != item->sequence && stand_in_tells(&viewer, &shown, event))
        return false;
    measure_from_known(txn, event, &known.item, &shown);
    *item = shown;
    event->feed = known.feed;
    event->item = known.sequence;
    return true;
}

bool view_next_stand_in(struct txn *txn, const struct item *item, uint64_t *position, struct item *shown)
{
    for (struct copy copy = {.sequence = *position};
         item->is_lent && copies_next(txn, item->sequence, &copy);) {
        *position = copy.sequence;
        if (copy.is_kept && !copy.item.deleted && copy.sequence != item->sequence &&
            (item->deleted || version_differences(&item->version, &copy.item.version) ||
             item->version.published != copy.item.version.published)) {
            *shown = shown_as(item, &copy.item);
            return true;
        }
    }
    return false;
}
