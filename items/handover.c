#include "items/handover.h"

#include "base/memory.h"
#include "catalog/feeds.h"
#include "catalog/notice.h"
#include "catalog/subscription_index.h"
#include "catalog/trees.h"
#include "items/candidates.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/key.h"
#include "items/layout.h"
#include "items/relay.h"
#include "items/rewrites.h"
#include "items/trees.h"

enum {
    BATCH = 250,   /* items that are paired together, as if they were one document */
    REACH = 10000, /* how many of the target's latest articles the merged feed's readers may be owed */
    SUBSCRIPTION_COST = 8, /* in a job's steps */
    SUBSCRIPTIONS_AT_ONCE = 32,
};

/* The store keeps these numbers. */
enum stage {
    STAGE_PAIR_OWN,
    STAGE_PAIR_TOMBSTONES,
    STAGE_PAIR_INHERITED,
    STAGE_FIND_MISSED,
    STAGE_LEND, /* undoing begins here */
    STAGE_MOVE_SUBSCRIPTIONS,
    STAGE_MOVE_FEEDS,
    STAGES,
};

struct handover {
    /* Stored with the job. */
    enum stage stage;
    uint64_t target_id;
    bool was_followed;        /* the feed that the readers come from */
    struct index_place place; /* how far the stage has got; a stage that needs one number uses `sequence` */
    uint64_t lender, count;
    uint64_t newest_shared; /* the target's latest item that the merged feed's last poll had too */
    uint64_t caught_up;     /* the target's events up to this one have been dealt with */

    struct txn *txn;
    struct feed feed, target;
    uint64_t work; /* what this step has cost */
};

static void handover_layout(struct codec *codec, void *value)
{
    struct handover *handover = value;
    CODEC_ENUM(codec, handover->stage, STAGES);
    codec_u64(codec, &handover->target_id);
    codec_bool(codec, &handover->was_followed);
    fallback_key_layout(codec, &handover->place.key);
    uint64_t *const numbers[] = {&handover->place.sequence, &handover->lender, &handover->count,
                                 &handover->newest_shared, &handover->caught_up};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        codec_u64(codec, numbers[i]);
}

static void enter(struct handover *handover, enum stage stage)
{
    handover->stage = stage;
    handover->place = (struct index_place){0};
    handover->count = 0;
}

static struct inherited inherited_of(struct txn *txn, const struct copy *copy, bool is_vouched_for)
{
    struct listing listing = copy_listing(txn, copy);
    return (struct inherited){copy->sequence,        copy->feed,    listing.id_hash, listing.evidence,
                              txn_totals(txn)->head, is_vouched_for};
}

/* Merging: pairing what the readers have had with the target's items. */

/* An article that the readers have had. */
struct article {
    struct copy copy;
    const struct inherited *inherited; /* NULL if it is the merged feed's own */
};

/* The target has kept no text to pass on, so it must read its document again. */
static void reread_target(struct handover *handover)
{
    struct feed *target = &handover->target;
    tree_delete(handover->txn, &memos_tree, KEY(target->id));
    feed_forget_validators(target);
    feed_want_poll(target, txn_now(handover->txn));
    feeds_reconcile(handover->txn, target);
}

static void note_pair(struct handover *handover, const struct article *article, uint64_t in_target)
{
    struct txn *txn = handover->txn;
    const struct copy *theirs = &article->copy;
    struct copy ours;
    struct event arrival;
    if (!event_log_get(txn, theirs->sequence, &arrival, NULL) || arrival.via == VIA_POLL ||
        arrival.received_at < handover->feed.poll.parsed_at)
        handover->newest_shared = GREATER(handover->newest_shared, in_target);
    if (!theirs->is_kept || !copy_get(txn, in_target, &ours))
        return;
    if (ours.is_kept)
        relay_pair(txn, handover->feed.id, &ours.item, &theirs->item, article->inherited);
    else if (ours.seen_id.deleted_at)
        relay_deletion(txn, handover->feed.id, theirs->sequence, article->inherited, ours.seen_id.deleted_at);
    else if (evidence_reads_differently(&ours.seen_id.evidence, &theirs->item.version.evidence))
        reread_target(handover);
}

/* The target lacks the article, though another feed that has merged into it may have had it too. */
static void bequeath(struct handover *handover, const struct article *article,
                     const struct prepared_entry *entry)
{
    struct txn *txn = handover->txn;
    uint64_t target = handover->target.id, sequence = article->copy.sequence;
    struct activity activity;
    struct seen_id tombstone;
    activity_get(txn, target, &activity);
    uint64_t holder = feed_index_find_by_id(txn, target, &activity, entry->listing.id_hash);
    if (holder >= FIRST_EARLY_TOMBSTONE && seen_id_get(txn, holder, &tombstone))
        relay_deletion(txn, handover->feed.id, sequence, article->inherited, tombstone.deleted_at);
    if (entry->inherited)
        copies_link(txn, entry->inherited->sequence, sequence);
    struct inherited inherited = inherited_of(txn, &article->copy, false);
    if (article->inherited)
        inherited.as_of = article->inherited->as_of;
    inherited_add(txn, target, &inherited);
}

/* The articles are all of one feed. */
static void pair(struct handover *handover, struct article *articles, size_t count)
{
    struct txn *txn = handover->txn;
    uint64_t target = handover->target.id, feed = count ? articles[0].copy.feed : 0;
    struct ingest unpaired = {ARENA_NEW(txn_arena(txn), struct prepared_entry, count), .several = count > 1};
    for (size_t i = 0; i < count; i++) {
        uint64_t sequence = articles[i].copy.sequence,
                 in_target = feed == target ? sequence : copies_in_feed(txn, sequence, target);
        if (in_target) {
            note_pair(handover, &articles[i], in_target);
        } else {
            unpaired.entries[unpaired.entry_count].listing = copy_listing(txn, &articles[i].copy);
            articles[unpaired.entry_count++] = articles[i];
        }
    }
    struct candidate_scope scope = {target, VIA_POLL, unpaired.several, .from_feed = feed};
    candidates_pair(txn, &scope, unpaired.entries, unpaired.entry_count);
    inherited_match(txn, target, feed, &unpaired);
    for (size_t i = 0; i < unpaired.entry_count; i++) {
        const struct prepared_entry *entry = &unpaired.entries[i];
        if (entry->sequence) {
            copies_link(txn, entry->sequence, articles[i].copy.sequence);
            note_pair(handover, &articles[i], entry->sequence);
        } else {
            bequeath(handover, &articles[i], entry);
        }
    }
    handover->work += count;
}

static void pair_sequences(struct handover *handover, const uint64_t *sequences, size_t count)
{
    struct article *articles = ARENA_NEW(txn_arena(handover->txn), struct article, count);
    size_t loaded = 0;
    for (size_t i = 0; i < count; i++)
        loaded += copy_get(handover->txn, sequences[i], &articles[loaded].copy);
    pair(handover, articles, loaded);
}

static void pair_own(struct handover *handover)
{
    uint64_t sequences[BATCH];
    size_t count = feed_index_walk(handover->txn, handover->feed.id, &handover->place, sequences, BATCH);
    pair_sequences(handover, sequences, count);
    if (count < BATCH)
        enter(handover, STAGE_PAIR_TOMBSTONES);
}

/* The readers must not be shown an article whose tombstone came before it, and that the target still has. */
static void pair_tombstones(struct handover *handover)
{
    struct txn *txn = handover->txn;
    uint64_t feed = handover->feed.id;
    struct scan scan = scan_from(txn, &item_ids_tree, KEY(feed, handover->place.key.hash), sizeof feed);
    size_t count = 0;
    for (struct seen_id tombstone; count < BATCH && scan_next(&scan); count++) {
        struct item item;
        uint64_t sequence = key_number(scan.row.value, 0);
        handover->place.key.hash = key_number(scan.row.key, 1);
        if (sequence >= FIRST_EARLY_TOMBSTONE && seen_id_get(txn, sequence, &tombstone) &&
            item_key_find(txn, (struct item_key){handover->target.id, tombstone.id_hash}, &item) &&
            !item_outlives_tombstone(&item.version, tombstone.deleted_at, txn_now(txn)))
            copies_link(txn, item.sequence, sequence);
    }
    handover->work += count / 10;
    if (count < BATCH)
        enter(handover, STAGE_PAIR_INHERITED);
}

static void pair_inherited(struct handover *handover)
{
    struct txn *txn = handover->txn;
    struct article *articles = NULL;
    size_t count = 0;
    for (struct inherited next = {.sequence = handover->place.sequence};
         count < BATCH && inherited_next(txn, handover->feed.id, &next) &&
         (!count || next.feed == articles[0].copy.feed);) {
        struct inherited *inherited = ARENA_NEW(txn_arena(txn), struct inherited, 1);
        *inherited = next;
        articles = arena_extend(txn_arena(txn), articles, count, sizeof *articles);
        articles[count].inherited = inherited;
        count += copy_get(txn, next.sequence, &articles[count].copy);
        handover->place.sequence = next.sequence;
    }
    if (count)
        pair(handover, articles, count);
    else
        enter(handover, STAGE_FIND_MISSED);
}

/* Merging: giving the readers what only the target has. Their cursors may have passed its events, so each
 * such article is added to the merged feed. */

static bool follows_shared(const struct handover *handover, uint64_t sequence)
{
    return handover->newest_shared && sequence > handover->newest_shared;
}

static bool came_since_last_read(const struct handover *handover, const struct event *event)
{
    return event->received_at >= handover->feed.poll.parsed_at;
}

/* Goes back through the target's events, to before the first that the readers may have missed. */
static void find_missed(struct handover *handover)
{
    uint64_t previous;
    struct event event;
    if (handover->was_followed && handover->count++ < REACH &&
        event_log_of_feed(handover->txn, handover->target.id, handover->caught_up + 1, false, &previous, 1) &&
        event_log_get(handover->txn, previous, &event, NULL) &&
        (follows_shared(handover, previous) || came_since_last_read(handover, &event)))
        handover->caught_up = previous - 1;
    else
        enter(handover, STAGE_MOVE_SUBSCRIPTIONS);
}

/* Whether the readers have had the target's item in any copy. */
static bool is_known(const struct handover *handover, const struct item *item)
{
    struct txn *txn = handover->txn;
    struct inherited inherited = {.sequence = item->sequence - 1};
    return copies_in_feed(txn, item->sequence, handover->feed.id) ||
           (inherited_next(txn, handover->feed.id, &inherited) && inherited.sequence == item->sequence &&
            inherited.is_vouched_for);
}

static void give_if_missed(struct handover *handover, const struct event *event, const struct item *item)
{
    int64_t published = item->version.published;
    bool is_archive =
        item->backfill && published != DATE_ABSENT && published <= handover->feed.activity.newest_date;
    if (handover->was_followed && !item->deleted && !is_known(handover, item) &&
        (follows_shared(handover, item->sequence) || (came_since_last_read(handover, event) && !is_archive)))
        relay_copy(handover->txn, handover->feed.id, item, is_archive || event->via == VIA_IMPORT);
}

/* Undoing: the readers keep what they got from the target, and from any feed that the target had merged with.
 */

void handover_mark_lent(struct txn *txn, struct item item)
{
    if (item.is_lent)
        return;
    item.is_lent = true;
    event_log_put_item(txn, &item, NO_KEY);
    if (copies_exist(txn, item.sequence)) /* the index must have their words under it too */
        rewrites_add(txn, item.sequence);
}

static void lend(struct handover *handover, uint64_t sequence)
{
    struct txn *txn = handover->txn;
    struct copy copy;
    if (!copy_get(txn, sequence, &copy))
        return;
    if (!copies_in_feed(txn, sequence, handover->feed.id)) {
        struct inherited inherited = inherited_of(txn, &copy, true);
        inherited_add(txn, handover->feed.id, &inherited);
    }
    if (copy.is_kept)
        handover_mark_lent(txn, copy.item);
    handover->work++;
}

static void lend_latest(struct handover *handover)
{
    struct txn *txn = handover->txn;
    struct audience readers = {.feed = handover->feed.id};
    uint64_t sequences[BATCH];
    bool is_lender = windows_hold(txn, readers, window_at(handover->lender, WINDOW_OPEN));
    size_t count = is_lender ? feed_index_walk(txn, handover->lender, &handover->place, sequences, BATCH) : 0;
    for (size_t i = 0; i < count; i++)
        lend(handover, sequences[i]);
    handover->count += count;
    if (count == BATCH && handover->count < REACH)
        return;
    handover->lender = windows_next_feed(txn, readers, handover->lender);
    enter(handover, handover->lender ? STAGE_LEND : STAGE_MOVE_SUBSCRIPTIONS);
}

/* Moving the readers. */

static bool is_undoing(const struct handover *handover)
{
    return handover->feed.handover == HANDOVER_UNDOING;
}

/* Deals with the target's next event, and returns false if there is none. No reader moves while one is left.
 */
static bool catch_up(struct handover *handover)
{
    struct event event;
    struct item item;
    if (!event_log_of_feed(handover->txn, handover->target.id, handover->caught_up, true,
                           &handover->caught_up, 1))
        return false;
    if (!event_log_get(handover->txn, handover->caught_up, &event, &item) || event.kind != EVENT_NEW)
        return true;
    if (is_undoing(handover))
        lend(handover, item.sequence);
    else
        give_if_missed(handover, &event, &item);
    return true;
}

static void move_subscriptions(struct handover *handover)
{
    struct txn *txn = handover->txn;
    bool undoing = is_undoing(handover);
    struct feed *from = undoing ? &handover->target : &handover->feed,
                *to = undoing ? &handover->feed : &handover->target;
    struct index_place *place = &handover->place;
    struct scan scan = scan_from(txn, &feed_subscriptions_tree,
                                 KEY(from->id, place->key.hash, place->sequence + 1), sizeof from->id);
    size_t count = 0;
    for (struct subscription subscription; count < SUBSCRIPTIONS_AT_ONCE && scan_next(&scan); count++) {
        *place = (struct index_place){.key.hash = key_number(scan.row.key, 1), key_number(scan.row.key, 2)};
        if (record_get(txn, &subscriptions_tree, KEY(place->sequence), subscription_layout, &subscription) &&
            (!undoing || windows_lead_to(txn, subscription.home, to->id)))
            subscription_move(txn, &subscription, from, to, undoing);
    }
    feeds_reconcile(txn, from);
    feeds_reconcile(txn, to);
    handover->work += SUBSCRIPTION_COST * count;
    if (count < SUBSCRIPTIONS_AT_ONCE)
        enter(handover, STAGE_MOVE_FEEDS);
}

/* Feeds that had merged into the merged one go with it, and come back with it. False if none is left. */
static bool move_earlier_feed(struct handover *handover)
{
    struct txn *txn = handover->txn;
    bool undoing = is_undoing(handover);
    uint64_t id = handover->feed.id, target = handover->target.id, *next = &handover->place.sequence;
    struct feed earlier;
    *next = feeds_next_merged_into(txn, undoing ? target : id, *next);
    if (!*next || !feeds_get(txn, *next, &earlier))
        return false;
    if (undoing && (earlier.id == id || !windows_lead_to(txn, earlier.id, id)))
        return true;
    if (undoing)
        windows_return(txn, earlier.id, id);
    earlier.merged_into = undoing ? id : target;
    feeds_reconcile(txn, &earlier);
    handover->work += SUBSCRIPTION_COST;
    return true;
}

static void finish(struct handover *handover)
{
    struct txn *txn = handover->txn;
    struct feed *feed = &handover->feed;
    if (is_undoing(handover)) {
        feed->merged_into = 0;
        /* Its readers have been kept up to date, so what it lists now is news to them. */
        feed->poll.backfill = !handover->was_followed;
        feed->poll.parsed_at = handover->target.poll.parsed_at;
        feed_want_poll(feed, txn_now(txn));
    } else {
        feed->poll.served = feed->poll.asked;
        notice_send(txn, &(struct notice){NOTICE_SERVED, .feed = feed->id, .ticket = feed->poll.served});
    }
    feed->handover = HANDOVER_NONE;
    feeds_reconcile(txn, feed);
}

/* False once all readers have moved. */
static bool take_step(struct handover *handover)
{
    static void (*const preparations[])(struct handover *) = {
        [STAGE_PAIR_OWN] = pair_own,
        [STAGE_PAIR_TOMBSTONES] = pair_tombstones,
        [STAGE_PAIR_INHERITED] = pair_inherited,
        [STAGE_FIND_MISSED] = find_missed,
        [STAGE_LEND] = lend_latest,
    };
    if (handover->stage < STAGE_MOVE_SUBSCRIPTIONS)
        preparations[handover->stage](handover);
    else if (catch_up(handover))
        handover->work++;
    else if (handover->stage == STAGE_MOVE_SUBSCRIPTIONS)
        move_subscriptions(handover);
    else if (move_earlier_feed(handover))
        return true;
    else if (!is_undoing(handover) && handover->feed.readers.subscriptions) /* one has come meanwhile */
        enter(handover, STAGE_MOVE_SUBSCRIPTIONS);
    else
        return false;
    return true;
}

/* The job begins again whenever the target is another, as when that has merged too. */
static bool load_feeds(struct handover *handover, uint64_t id)
{
    struct txn *txn = handover->txn;
    struct feed *feed = &handover->feed, *target = &handover->target;
    if (!feeds_get(txn, id, feed) || !feed->handover || !feeds_get(txn, feeds_fetched_for(txn, id), target))
        return false;
    if (feed->merged_into != target->id) {
        feed->merged_into = target->id;
        feeds_reconcile(txn, feed);
    }
    if (handover->target_id != target->id) {
        handover->target_id = target->id;
        handover->was_followed |= feed_is_followed(is_undoing(handover) ? target : feed);
        handover->lender = handover->newest_shared = 0;
        handover->caught_up = txn_totals(txn)->head;
        enter(handover, is_undoing(handover) ? STAGE_LEND : STAGE_PAIR_OWN);
    }
    return true;
}

/* The job's argument is the merged feed, and its key holds the rest. */
static bool handover_step(struct txn *txn, struct job *job)
{
    struct handover handover = {.txn = txn};
    if (!record_decode(txn, key_bytes(&job->next_key), handover_layout, &handover) ||
        !load_feeds(&handover, job->argument))
        return false;
    if (!take_step(&handover)) {
        finish(&handover);
        return false;
    }
    job->extra_steps += handover.work;
    job->next_key.size = 0;
    key_add(&job->next_key, record_encode(txn, handover_layout, &handover));
    return true;
}

const struct job_type handover_job = {handover_step};

void handover_give_pruned(struct txn *txn, const struct feed *feed, const struct ingest *applied)
{
    struct ingest owed = {ARENA_NEW(txn_arena(txn), struct prepared_entry, applied->entry_count),
                          .several = applied->several};
    for (size_t i = 0; i < applied->entry_count; i++) {
        struct prepared_entry entry = applied->entries[i];
        struct seen_id seen_id;
        int64_t published = entry.version.published;
        if ((published == DATE_ABSENT || published > feed->activity.newest_date) &&
            seen_id_get(txn, entry.sequence, &seen_id)) {
            entry.sequence = 0;
            owed.entries[owed.entry_count++] = entry;
        }
    }
    ingest_apply(txn, feed->id, &owed, VIA_POLL, false);
}

void handover_begin(struct txn *txn, uint64_t feed)
{
    jobs_add(txn, &handover_job, NO_KEY, feed);
}

void handover_note_items(struct txn *txn, uint64_t feed, uint64_t head)
{
    uint64_t last = txn_totals(txn)->head;
    struct handover handover = {.txn = txn};
    if (head == last || !tree_count(txn, &feeds_merged_tree) || !feeds_get(txn, feed, &handover.feed) ||
        !handover.feed.merged_into || !feeds_get(txn, feeds_fetched_for(txn, feed), &handover.target))
        return;
    uint64_t *sequences = ARENA_NEW(txn_arena(txn), uint64_t, last - head);
    pair_sequences(&handover, sequences, event_log_of_feed(txn, feed, head, true, sequences, last - head));
}
