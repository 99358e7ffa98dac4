#include "items/candidates.h"

#include "base/memory.h"
#include "base/table.h"
#include "items/copies.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/fields.h"
#include "items/imported.h"
#include "items/seen_id.h"
#include "items/trees.h"

enum {
    MOST_PER_KEY = 32,
    /* Twice as many of the latest events are searched as the document has entries, and this many more. */
    LATEST_MARGIN = 32,
};

struct loaded {
    struct candidate candidate;
    uint64_t id_reused_by;
    bool may_be_own; /* see `has_own_items` */
    enum item_origin origin;
};

struct lookup {
    struct txn *txn;
    const struct candidate_scope *scope;
    struct arena arena;
    struct activity activity;
    struct table loaded; /* by sequence */
    struct identity_case identity;
    bool encoding_in_doubt;
};

struct bytes candidate_own_id(const char *stored)
{
    struct bytes id = bytes_of(stored);
    size_t suffix = strlen("#0123456789abcdef");
    if (id.size > suffix && id.data[id.size - suffix] == '#')
        id.size -= suffix;
    return bytes_start_with(id, BYTES("derived-")) ? BYTES("") : id;
}

struct evidence candidate_evidence(struct txn *txn, const struct item *item)
{
    if (!item->version.format_1_key.hash || item->deleted)
        return item->version.evidence;
    struct arena arena = {0};
    struct item_fields fields = {0};
    bool is_intact = item_fields_load(&fields, txn, item);
    struct evidence evidence =
        evidence_of(candidate_own_id(stored_text(&arena, item_field(&fields, ENTRY_ID))),
                    bytes_of(stored_text(&arena, item_field(&fields, ENTRY_URL))), item_enclosure(&fields),
                    item->version.fingerprints, item->version.published);
    /* A missing link would agree with every link. This one agrees with none. */
    if (!is_intact)
        evidence.clues[CLUE_LINK] = ~item->version.format_1_key.hash;
    item_fields_free(&fields);
    arena_free(&arena);
    return evidence;
}

static void describe_item(const struct lookup *lookup, const struct item *item, struct loaded *loaded)
{
    struct candidate *candidate = &loaded->candidate;
    candidate->id_hash = item->id_hash;
    candidate->evidence = candidate_evidence(lookup->txn, item);
    candidate->read_by_parser_1 = item->version.parser == 1;
    candidate->is_foreign = item->is_foreign;
    /* An item of format 1 has its id and link only in its text. Without that, its key must find it. */
    if (item->version.format_1_key.hash && (item->deleted || !event_log_is_intact(lookup->txn, item)))
        candidate->bare_key = item->version.format_1_key;
    if (lookup->encoding_in_doubt && candidate->read_by_parser_1 && !item->deleted) {
        struct item_fields fields = {0};
        if (item_fields_load(&fields, lookup->txn, item))
            candidate->ascii_hash = item_ascii_hash(&fields);
        item_fields_free(&fields);
    }
    loaded->id_reused_by = item->id_reused_by;
    loaded->origin = item->origin;
    loaded->may_be_own =
        lookup->scope->has_own_items && (item->pushed_at != 0) == (lookup->scope->via == VIA_PUSH);
}

static void describe_seen_id(const struct seen_id *seen_id, struct loaded *loaded)
{
    loaded->candidate = (struct candidate){.id_hash = seen_id->id_hash,
                                           .evidence = seen_id->evidence,
                                           .read_by_parser_1 = seen_id->parser <= 1,
                                           .bare_key = seen_id->format_1_key,
                                           .is_foreign = seen_id->is_foreign};
    loaded->id_reused_by = seen_id->id_reused_by;
    loaded->origin = seen_id->origin;
}

/* NULL if the sequence is of no item, or of an early tombstone. */
static struct loaded *load(struct lookup *lookup, uint64_t sequence)
{
    struct loaded *loaded = table_get(&lookup->loaded, sequence);
    if (loaded || !sequence || sequence >= FIRST_EARLY_TOMBSTONE)
        return loaded;
    struct item item;
    struct seen_id seen_id;
    loaded = ARENA_NEW(&lookup->arena, struct loaded, 1);
    if (event_log_get_item(lookup->txn, sequence, &item))
        describe_item(lookup, &item, loaded);
    else if (seen_id_get(lookup->txn, sequence, &seen_id))
        describe_seen_id(&seen_id, loaded);
    else
        return NULL;

    struct candidate *candidate = &loaded->candidate;
    candidate->sequence = sequence;
    uint64_t from_feed = lookup->scope->from_feed;
    candidate->taken =
        sequence <= lookup->scope->after || loaded->may_be_own ||
        (from_feed ? copies_in_feed(lookup->txn, sequence, from_feed) != 0 : origin_hides_id(loaded->origin));
    candidate->is_foreign |= from_feed != 0;
    if (candidate->bare_key.hash)
        candidate->evidence.clues[CLUE_DATE] = date_clue(candidate->bare_key.date);
    table_put(&lookup->loaded, sequence, loaded);
    identity_add_candidate(&lookup->arena, &lookup->identity, candidate);
    return loaded;
}

static void find_by_id(struct lookup *lookup, struct pairing *pairing)
{
    uint64_t id_hash = pairing->listing->id_hash;
    struct loaded *loaded =
        load(lookup, feed_index_find_by_id(lookup->txn, lookup->scope->feed, &lookup->activity, id_hash));
    if (!loaded)
        return;
    pairing->by_id = &loaded->candidate;
    if ((loaded->may_be_own || (origin_hides_id(loaded->origin) && !lookup->scope->from_feed)) &&
        loaded->candidate.sequence > lookup->scope->after)
        loaded->candidate.taken = false;
    load(lookup, loaded->id_reused_by);
}

static size_t find_by_key(struct lookup *lookup, struct fallback_key key,
                          struct candidate *found[MOST_PER_KEY])
{
    uint64_t sequences[MOST_PER_KEY];
    size_t count = feed_index_find_by_fallback(lookup->txn, lookup->scope->feed, &lookup->activity, key,
                                               sequences, MOST_PER_KEY),
           kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct loaded *loaded = load(lookup, sequences[i]);
        if (loaded)
            found[kept++] = &loaded->candidate;
    }
    return kept;
}

static void find_by_keys(struct lookup *lookup, struct pairing *pairing)
{
    const struct listing *listing = pairing->listing;
    struct candidate *found[MOST_PER_KEY];
    struct fallback_key key = evidence_key(&listing->evidence), frozen = evidence_key(&listing->frozen);
    find_by_key(lookup, key, found);
    if (!fallback_key_equal(key, frozen))
        find_by_key(lookup, frozen, found);
    size_t count = find_by_key(lookup, listing->format_1_key, found), bare = 0;
    for (size_t i = 0; i < count; i++)
        if (found[i]->bare_key.hash && !found[i]->taken)
            pairing->by_bare_key = bare++ ? NULL : found[i];
}

/* For a merge. The other feed may be on another site, where the links and so the fallback keys differ. */
static void find_by_date(struct lookup *lookup, const struct listing *listing)
{
    uint64_t sequences[MOST_PER_KEY];
    int64_t date = evidence_key(&listing->evidence).date;
    size_t count = date == DATE_ABSENT ? 0
                                       : feed_index_find_by_date(lookup->txn, lookup->scope->feed, date,
                                                                 sequences, MOST_PER_KEY);
    for (size_t i = 0; i < count; i++)
        load(lookup, sequences[i]);
}

static void load_item_of_event(struct lookup *lookup, uint64_t sequence)
{
    struct event event;
    if (!load(lookup, sequence) && event_log_get(lookup->txn, sequence, &event, NULL))
        load(lookup, event.item);
}

static void find_latest(struct lookup *lookup)
{
    struct txn *txn = lookup->txn;
    size_t reach = 2 * lookup->identity.pairing_count + LATEST_MARGIN;
    uint64_t feed = lookup->scope->feed, *sequences = ARENA_NEW(&lookup->arena, uint64_t, reach);
    size_t count = event_log_of_feed(txn, feed, UINT64_MAX, false, sequences, reach);
    for (size_t i = 0; i < count; i++)
        load_item_of_event(lookup, sequences[i]);
    /* An import may have pushed the feed's own items out of that reach. */
    uint64_t own = UINT64_MAX;
    for (size_t i = 0;
         lookup->activity.has_imports && i < reach && (own = imported_skip_back(txn, feed, own)); i++)
        load_item_of_event(lookup, own);
    /* Pruned items have no events, so they are found by their dates. */
    count = tree_count(txn, &seen_ids_tree) ? feed_index_find_latest_dated(txn, feed, sequences, reach) : 0;
    for (size_t i = 0; i < count; i++)
        load(lookup, sequences[i]);
}

static bool has_untaken(const struct identity_case *identity)
{
    for (size_t i = 0; i < identity->candidate_count; i++)
        if (!identity->candidates[i]->taken)
            return true;
    return false;
}

static void pair_changed(struct lookup *lookup)
{
    struct identity_case *identity = &lookup->identity;
    bool all_have_ids = true;
    for (size_t i = 0; i < identity->pairing_count; i++) {
        struct pairing *pairing = &identity->pairings[i];
        if (pairing->match)
            continue;
        find_by_keys(lookup, pairing);
        if (identity->across_feeds)
            find_by_date(lookup, pairing->listing);
        all_have_ids &= pairing->listing->evidence.clues[CLUE_ID] || pairing->listing->id_is_link;
    }
    /* The usual push ends here: neither its id nor its key is known, and no rule for pushes needs more. */
    if (!identity->polled && all_have_ids && !has_untaken(identity))
        return;
    find_latest(lookup);
    if (!has_untaken(identity))
        return;
    identity_pair_changed(&lookup->arena, identity);
}

/* Whether the rules of identity have yet to pair the entry. They never pair one whose export has hidden its
 * id: only the rules of imported.h do. */
static bool is_open(const struct prepared_entry *entry)
{
    return !entry->sequence && !origin_hides_id(entry->origin);
}

static void take_paired(struct lookup *lookup, const struct prepared_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct loaded *loaded = load(lookup, entries[i].sequence);
        if (loaded)
            loaded->candidate.taken = true;
    }
}

void candidates_pair(struct txn *txn, const struct candidate_scope *scope, struct prepared_entry *entries,
                     size_t count)
{
    struct lookup lookup = {txn, scope, arena_beside(scope->owner), .loaded.arena = &lookup.arena,
                            .identity = {.polled = scope->via == VIA_POLL,
                                         .several = scope->several,
                                         .across_feeds = scope->from_feed != 0}};
    struct identity_case *identity = &lookup.identity;
    activity_get(txn, scope->feed, &lookup.activity);
    bool meets_imports = (scope->via == VIA_IMPORT || lookup.activity.has_imports) && !scope->from_feed;
    size_t paired = meets_imports ? imported_match(txn, scope, &lookup.activity, entries, count) : 0;
    identity->pairings = ARENA_NEW(&lookup.arena, struct pairing, count);
    for (size_t i = 0; i < count; i++) {
        lookup.encoding_in_doubt |= entries[i].listing.ascii_hash != 0;
        if (is_open(&entries[i]))
            identity->pairings[identity->pairing_count++].listing = &entries[i].listing;
    }
    for (size_t i = 0; i < identity->pairing_count; i++)
        find_by_id(&lookup, &identity->pairings[i]);
    if (paired && identity->pairing_count)
        take_paired(&lookup, entries, count);
    if (identity_pair_unchanged(identity))
        pair_changed(&lookup);

    const struct pairing *pairing = identity->pairings;
    for (size_t i = 0; i < count; i++)
        if (is_open(&entries[i])) {
            entries[i].sequence = pairing->match ? pairing->match->sequence : 0;
            pairing++;
        }
    arena_free(&lookup.arena);
}
