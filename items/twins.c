#include "items/twins.h"

#include "base/memory.h"
#include "base/table.h"
#include "catalog/feeds.h"
#include "catalog/windows.h"
#include "items/ingest.h"
#include "items/match.h"
#include "items/trees.h"
#include "storage/blob.h"

enum {
    MERGE_REACH = 10000, /* how many of each feed's latest events a merge looks at */
    FOLLOW_REACH = 64,   /* the same after a merge, besides the new events */
};

#define BY(clue) (1U << CLUE_##clue)

/* Two items are twins if they agree in the clues of a row, and no other item of either feed does. The
 * strongest row comes first. A pair that is missed only repeats an article, while a false one hides it. */
static const struct rule {
    unsigned clues, may_be_absent;
    bool guessable; /* a stranger could publish these ahead of the target, so they count only at the merge */
} rules[] = {
    {BY(ID) | BY(LINK) | BY(DATE) | BY(TITLE) | BY(TEXT), ~0U, false},
    {BY(DATE) | BY(TITLE) | BY(TEXT), BY(DATE) | BY(TITLE), false},
    {BY(ID) | BY(TEXT), 0, false},
    {BY(LINK) | BY(TEXT), 0, false},
    {BY(ID) | BY(DATE) | BY(TITLE), BY(DATE), false},
    {BY(LINK) | BY(DATE) | BY(TITLE), BY(DATE), false},
    {BY(ID) | BY(LINK) | BY(DATE), BY(LINK) | BY(DATE), true},
    {BY(DATE) | BY(TITLE), 0, false},
};

struct twin_candidate {
    uint64_t sequence;
    uint64_t clues[CLUES]; /* 0: absent */
    uint64_t twin;         /* in the other feed, or 0 */
};

/* A feed's latest items, newest first. */
struct candidates {
    struct twin_candidate *list;
    size_t count;
};

bool twins_next(struct txn *txn, uint64_t item, struct item *twin)
{
    struct row row;
    for (uint64_t after = twin->sequence;
         tree_seek(txn, &twins_tree, KEY(item, after + 1), sizeof item, &row);)
        if (event_log_get_item(txn, after = key_number(row.key, 1), twin))
            return true;
    return false;
}

static void put_link(struct txn *txn, uint64_t a, uint64_t b)
{
    tree_put(txn, &twins_tree, KEY(a, b), NO_KEY);
    tree_put(txn, &twins_tree, KEY(b, a), NO_KEY);
}

/* With three feeds or more, each is also a twin of the other's twins. */
static void link_twins(struct txn *txn, uint64_t a, uint64_t b)
{
    if (tree_get(txn, &twins_tree, KEY(a, b), NULL))
        return;
    for (struct item twin = {0}; twins_next(txn, a, &twin);)
        put_link(txn, b, twin.sequence);
    for (struct item twin = {0}; twins_next(txn, b, &twin);)
        put_link(txn, a, twin.sequence);
    put_link(txn, a, b);
}

void twins_forget(struct txn *txn, uint64_t item)
{
    for (struct scan scan = scan_of(txn, &twins_tree, KEY(item)); scan_next(&scan);) {
        tree_delete(txn, &twins_tree, KEY(key_number(scan.row.key, 1), item));
        tree_delete(txn, &twins_tree, scan.row.key);
    }
}

/* The part of a fingerprint that every release has kept. */
static uint64_t fingerprint_of(const struct item *item, enum entry_field field)
{
    return (uint32_t)item->version.fingerprints[field];
}

static struct candidates load_candidates(struct txn *txn, uint64_t feed, uint64_t other, size_t reach)
{
    uint64_t *sequences = ARENA_NEW(txn_arena(txn), uint64_t, reach);
    size_t count = event_log_of_feed(txn, feed, UINT64_MAX, false, sequences, reach);
    struct candidates loaded = {ARENA_NEW(txn_arena(txn), struct twin_candidate, count), 0};
    for (size_t i = 0; i < count; i++) {
        struct item item, twin = {0};
        if (!event_log_get_item(txn, sequences[i], &item))
            continue;
        struct twin_candidate *candidate = &loaded.list[loaded.count++];
        *candidate = (struct twin_candidate){
            item.sequence,
            .clues = {
                [CLUE_ID] = item.id_hash,
                [CLUE_LINK] = fingerprint_of(&item, ENTRY_URL),
                [CLUE_DATE] = item.version.published == DATE_ABSENT ? 0 : (uint64_t)item.version.published,
                [CLUE_TITLE] = fingerprint_of(&item, ENTRY_TITLE),
                [CLUE_TEXT] = fingerprint_of(&item, ENTRY_CONTENT_HTML),
            }};
        while (!candidate->twin && twins_next(txn, item.sequence, &twin))
            candidate->twin = twin.feed == other ? twin.sequence : 0;
    }
    return loaded;
}

/* 0 if the candidate lacks a clue that the rule needs. */
static uint64_t key_of(const struct twin_candidate *candidate, const struct rule *rule)
{
    uint64_t clues[CLUES] = {0};
    for (unsigned clue = 0; clue < CLUES; clue++) {
        if (rule->clues & 1U << clue && !candidate->clues[clue] && !(rule->may_be_absent & 1U << clue))
            return 0;
        clues[clue] = rule->clues & 1U << clue ? htole64(candidate->clues[clue]) : 0;
    }
    return bytes_hash((struct bytes){(const char *)clues, sizeof clues}, 0) | 1;
}

/* A key that several have leads to `shared`. */
static struct table index_by(struct candidates candidates, const struct rule *rule,
                             struct twin_candidate *shared)
{
    struct table index = {0};
    for (size_t i = 0; i < candidates.count; i++) {
        uint64_t key = key_of(&candidates.list[i], rule);
        if (key)
            table_put(&index, key, table_get(&index, key) ? shared : &candidates.list[i]);
    }
    return index;
}

/* Pairs those of `ours` that came after `head`; with 0, as at a merge, all. */
static void pair(struct txn *txn, struct candidates ours, struct candidates theirs, uint64_t head)
{
    struct twin_candidate shared = {.twin = UINT64_MAX};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->guessable && head)
            continue;
        struct table our_index = index_by(ours, rule, &shared), their_index = index_by(theirs, rule, &shared);
        for (struct twin_candidate *our = ours.list; our < ours.list + ours.count && our->sequence > head;
             our++) {
            uint64_t key = our->twin ? 0 : key_of(our, rule);
            struct twin_candidate *their = key ? table_get(&their_index, key) : NULL;
            if (!their || their->twin || table_get(&our_index, key) != our)
                continue;
            our->twin = their->sequence;
            their->twin = our->sequence;
            link_twins(txn, our->sequence, their->sequence);
        }
        table_free(&our_index);
        table_free(&their_index);
    }
}

/* Gives the item as it is now to another feed, as an entry with that id. `twin` is its sequence there, or 0.
 */
static void pass_on(struct txn *txn, const struct item *item, uint64_t feed, uint64_t id_hash, uint64_t twin)
{
    struct evidence evidence = match_evidence(txn, item);
    struct prepared_entry entry = {
        {id_hash, .evidence = evidence, .frozen = evidence}, item->version, .sequence = twin};
    entry.version.evidence = evidence;
    entry.version.format_1_key = (struct fallback_key){0};
    struct deletion deletion = {id_hash, item->version.modified};
    struct event event;
    entry.body = arena_bytes(txn_arena(txn), blob_get(txn, &bodies_tree, item->sequence));
    if (!entry.body.size || !event_log_get(txn, item->last_sequence, &event, NULL))
        return;
    struct ingest ingest = item->deleted ? (struct ingest){.deletions = &deletion, .deletion_count = 1}
                                         : (struct ingest){.entries = &entry, .entry_count = 1};
    uint64_t head = txn_totals(txn)->head;
    ingest_apply(txn, feed, &ingest, event.via, false);
    if (event_log_get(txn, head + 1, &event, NULL) && event_has_item(&event))
        link_twins(txn, item->sequence, event.item);
}

static bool is_later_version(const struct item *item, const struct item *twin)
{
    return item->last_sequence > twin->last_sequence &&
           (item->deleted || fingerprint_of(item, ENTRY_TITLE) != fingerprint_of(twin, ENTRY_TITLE) ||
            fingerprint_of(item, ENTRY_CONTENT_HTML) != fingerprint_of(twin, ENTRY_CONTENT_HTML));
}

/* Whether the target's item appeared after the old feed was last read, rather than being its archive. */
static bool appeared_since(struct txn *txn, const struct item *item, const struct feed *old)
{
    struct event event;
    int64_t published = item->version.published;
    return event_log_get(txn, item->sequence, &event, NULL) && event.received_at >= old->poll.parsed_at &&
           (!item->backfill || published == DATE_ABSENT || published > old->activity.newest_date);
}

void twins_merge(struct txn *txn, const struct feed *old, uint64_t target)
{
    struct candidates ours = load_candidates(txn, target, old->id, MERGE_REACH);
    pair(txn, ours, load_candidates(txn, old->id, target, MERGE_REACH), 0);
    if (!feed_is_followed(old))
        return;

    size_t newest_twin = 0;
    while (newest_twin < ours.count && !ours.list[newest_twin].twin)
        newest_twin++;
    for (size_t i = ours.count; i-- > 0;) {
        struct item item, twin;
        bool follows_twins = i < newest_twin && newest_twin < ours.count;
        if (!event_log_get_item(txn, ours.list[i].sequence, &item))
            continue;
        if (!ours.list[i].twin && !item.deleted && (follows_twins || appeared_since(txn, &item, old)))
            pass_on(txn, &item, old->id, item.id_hash, 0);
        else if (ours.list[i].twin && event_log_get_item(txn, ours.list[i].twin, &twin) &&
                 is_later_version(&item, &twin))
            pass_on(txn, &item, old->id, twin.id_hash, twin.sequence);
    }
}

static void pair_new_items(struct txn *txn, uint64_t feed, uint64_t other, uint64_t head)
{
    size_t reach = LESSER(txn_totals(txn)->head - head + FOLLOW_REACH, MERGE_REACH);
    struct candidates theirs = load_candidates(txn, other, feed, reach);
    if (theirs.count)
        pair(txn, load_candidates(txn, feed, other, reach), theirs, head);
}

static void pass_edit_on(struct txn *txn, const struct event *event, const struct item *item)
{
    for (struct item twin = {0}; twins_next(txn, item->sequence, &twin);)
        if (feeds_next_merged_into(txn, item->feed, twin.feed - 1) == twin.feed &&
            (event_is_edit(event) || is_later_version(item, &twin)))
            pass_on(txn, item, twin.feed, twin.id_hash, twin.sequence);
}

void twins_follow(struct txn *txn, uint64_t feed, uint64_t head)
{
    uint64_t last = txn_totals(txn)->head;
    if (last == head)
        return;
    /* Its readers had another feed's items while it was merged, and must not get them again. */
    for (uint64_t other = 0; (other = windows_next_feed(txn, (struct audience){.feed = feed}, other));)
        pair_new_items(txn, feed, other, head);

    uint64_t merged = feeds_next_merged_into(txn, feed, 0);
    for (uint64_t other = merged; other; other = feeds_next_merged_into(txn, feed, other))
        pair_new_items(txn, feed, other, head);
    struct event event;
    struct item item;
    for (uint64_t sequence = head + 1; merged && sequence <= last; sequence++)
        if (event_log_get(txn, sequence, &event, &item) && event_has_item(&event) && event.feed == feed)
            pass_edit_on(txn, &event, &item);
}
