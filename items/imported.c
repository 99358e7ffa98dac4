#include "items/imported.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/fields.h"
#include "items/seen_id.h"
#include "parser/export/article.h"

enum {
    MOST_PER_KEY = 32,
    /* So many of the feed's events are searched for items whose date the reader did not keep. */
    REACH = 2000,
};

enum item_origin imported_origin(const char *id)
{
    return bytes_start_with(bytes_of(id), BYTES(EXPORT_DIGEST_ID))   ? ORIGIN_DIGEST
           : bytes_start_with(bytes_of(id), BYTES(EXPORT_READER_ID)) ? ORIGIN_READER
                                                                     : ORIGIN_ARCHIVE;
}

uint64_t imported_digest_hash(struct bytes source)
{
    struct digest digest = crypto_sha256(source);
    struct buffer id = {0};
    buffer_add(&id, BYTES(EXPORT_DIGEST_ID));
    buffer_add_hex(&id, (struct bytes){(const char *)digest.bytes, sizeof digest.bytes});
    uint64_t hash = item_id_hash(buffer_string(&id));
    buffer_free(&id);
    return hash;
}

uint64_t imported_link_alias(const struct evidence *evidence)
{
    return evidence->clues[CLUE_LINK] ? bytes_hash(BYTES("link"), evidence->clues[CLUE_LINK]) : 0;
}

uint64_t imported_skip_back(struct txn *txn, uint64_t feed, uint64_t sequence)
{
    uint64_t previous;
    struct event event;
    struct item item;
    if (!event_log_of_feed(txn, feed, sequence, false, &previous, 1))
        return 0;
    bool is_import =
        event_log_get(txn, previous, &event, &item) && event.kind == EVENT_NEW && event.via == VIA_IMPORT;
    return is_import ? item.imported_after : previous;
}

/* What is known of an entry, an item or a seen id. */
struct sighting {
    uint64_t sequence; /* 0 for an entry */
    uint64_t id_hash, alias;
    uint64_t other_ids[2]; /* the hashes of the ids that other readers would give it, or 0 */
    struct evidence evidence;
    enum item_origin origin;
    bool is_taken;
};

/* How sure it is that two sightings are of one article. The surest pairs are made first. */
enum certainty {
    SAME_ID,
    SAME_LINK_TITLE_AND_TIME,
    SAME_ID_OTHER_DATE,
    SAME_LINK_AND_DATE,
    SAME_LINK_AND_TITLE,
    SAME_TITLE_AND_TIME,
    SAME_TITLE_ALONE,
    NOT_THE_SAME,
};

struct proposal {
    struct prepared_entry *entry;
    struct sighting *stored;
    enum certainty certainty;
};

struct search {
    struct txn *txn;
    const struct candidate_scope *scope;
    const struct activity *activity;
    struct arena arena;
    struct buffer scratch;
    struct item_fields fields;
    struct table stored;   /* by sequence */
    struct table latest;   /* the feed's latest items, by their other ids and their clues */
    struct table repeated; /* the links and titles that several entries have */
    struct proposal *proposals;
    size_t proposal_count;
};

/* 0 if FreshRSS would leave the id as it is. */
static uint64_t id_in_freshrss(struct buffer *id, struct bytes own)
{
    id->size = 0;
    for (size_t i = 0; i < own.size; i++)
        if (!(own.data[i] & 0x80))
            buffer_add_char(id, own.data[i]);
    return id->size && id->size < own.size ? item_id_hash(buffer_string(id)) : 0;
}

/* Works out what other readers make of the id in `fields`. Without an id, Miniflux hashes the link as the
 * feed has it, which may be from the site's root. */
static void add_other_ids(struct search *search, struct sighting *sighting)
{
    struct bytes own = candidate_own_id(stored_text(&search->arena, item_field(&search->fields, ENTRY_ID)));
    struct bytes link = bytes_of(stored_text(&search->arena, item_field(&search->fields, ENTRY_URL)));
    if (own.size) {
        sighting->other_ids[0] = imported_digest_hash(own);
        sighting->other_ids[1] = id_in_freshrss(&search->scratch, own);
    } else if (link.size) {
        sighting->other_ids[0] = imported_digest_hash(link);
        sighting->other_ids[1] = imported_digest_hash(bytes_of(url_split(link).path.data));
    }
}

/* An entry with no id, link or date has only its words, and a reader makes up the rest. */
static bool is_bare(const struct evidence *evidence)
{
    return !(evidence->clues[CLUE_ID] | evidence->clues[CLUE_LINK] | evidence->clues[CLUE_DATE]);
}

static struct sighting sighting_of_entry(struct search *search, const struct prepared_entry *entry)
{
    struct sighting sighting = {
        .id_hash = entry->listing.id_hash, .evidence = entry->listing.evidence, .origin = entry->origin};
    if (origin_hides_id(entry->origin) || !prepared_entry_has_text(entry))
        return sighting;
    if (!entry->body.size)
        item_fields_view(&search->fields, entry->members, &entry->version);
    else if (!item_fields_unpack(&search->fields, entry->body, &entry->version))
        txn_fail(search->txn, "an entry's body");
    add_other_ids(search, &sighting);
    return sighting;
}

/* NULL if the sequence is of no item, or of an early tombstone. */
static struct sighting *load(struct search *search, uint64_t sequence)
{
    struct sighting *stored = table_get(&search->stored, sequence);
    if (stored || !sequence || sequence >= FIRST_EARLY_TOMBSTONE)
        return stored;
    const struct candidate_scope *scope = search->scope;
    struct item item;
    struct seen_id seen_id;
    bool is_kept = event_log_get_item(search->txn, sequence, &item);
    if (is_kept)
        seen_id = seen_id_of(&item, 0);
    else if (!seen_id_get(search->txn, sequence, &seen_id))
        return NULL;

    stored = ARENA_NEW(&search->arena, struct sighting, 1);
    bool may_be_own = scope->has_own_items && scope->via == VIA_IMPORT && seen_id.origin != ORIGIN_FEED;
    *stored =
        (struct sighting){sequence,
                          seen_id.id_hash,
                          seen_id.alias,
                          .evidence = is_kept ? candidate_evidence(search->txn, &item) : seen_id.evidence,
                          .origin = seen_id.origin,
                          .is_taken = sequence <= scope->after || may_be_own};
    if (is_kept && scope->via == VIA_IMPORT && !stored->is_taken && !origin_hides_id(stored->origin)) {
        item_fields_load(&search->fields, search->txn, &item);
        add_other_ids(search, stored);
    }
    table_put(&search->stored, sequence, stored);
    return stored;
}

static struct sighting *load_by_id(struct search *search, uint64_t id_hash)
{
    return id_hash ? load(search,
                          feed_index_find_by_id(search->txn, search->scope->feed, search->activity, id_hash))
                   : NULL;
}

static void remember(struct search *search, uint64_t event_sequence)
{
    struct event event;
    struct sighting *stored = load(search, event_sequence);
    if (!stored && event_log_get(search->txn, event_sequence, &event, NULL))
        stored = load(search, event.item);
    if (!stored)
        return;
    const uint64_t *clues = stored->evidence.clues;
    uint64_t keys[] = {stored->other_ids[0], stored->other_ids[1], clues[CLUE_LINK], clues[CLUE_TITLE],
                       clues[CLUE_DATE]};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i] && !table_get(&search->latest, keys[i]))
            table_put(&search->latest, keys[i], stored);
}

/* No index has the items of the tail by date, or the feed's own items by what other readers call them. */
static void remember_latest(struct search *search)
{
    const struct candidate_scope *scope = search->scope;
    uint64_t sequence = UINT64_MAX;
    for (size_t count = 0; scope->via == VIA_IMPORT && count < REACH; count++) {
        sequence = imported_skip_back(search->txn, scope->feed, sequence);
        if (sequence <= scope->after)
            break;
        remember(search, sequence);
    }
    for (size_t i = 0; i < search->activity->tail_count; i++)
        remember(search, tail_sequence(search->activity->tail[i]));
}

/* No index has items by their titles, and a bare entry has nothing else to be found by. */
static void remember_imported(struct search *search)
{
    uint64_t *sequences = ARENA_NEW(&search->arena, uint64_t, REACH);
    size_t count = event_log_of_feed(search->txn, search->scope->feed, UINT64_MAX, false, sequences, REACH);
    for (size_t i = 0; i < count && sequences[i] > search->scope->after; i++)
        remember(search, sequences[i]);
}

static void note_repeated(struct search *search, struct prepared_entry *entries, size_t count)
{
    struct table seen = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t clue = CLUE_LINK; clue <= CLUE_TITLE; clue++) {
            uint64_t value = entries[i].listing.evidence.clues[clue];
            table_put(table_get(&seen, value) ? &search->repeated : &seen, value, entries);
        }
    table_free(&seen);
}

static bool is_known_as(const struct sighting *sighting, uint64_t id_hash)
{
    return id_hash && (sighting->other_ids[0] == id_hash || sighting->other_ids[1] == id_hash);
}

static bool agree(const struct sighting *a, const struct sighting *b, enum clue clue)
{
    return a->evidence.clues[clue] && a->evidence.clues[clue] == b->evidence.clues[clue];
}

static bool differ(const struct sighting *a, const struct sighting *b, enum clue clue)
{
    return a->evidence.clues[clue] && b->evidence.clues[clue] && !agree(a, b, clue);
}

/* Whether the document has several entries, and only this one has that link or title. */
static bool is_distinctive(const struct search *search, const struct sighting *entry, enum clue clue)
{
    return search->scope->several && !table_get(&search->repeated, entry->evidence.clues[clue]);
}

static enum certainty judge(const struct search *search, const struct sighting *entry,
                            const struct sighting *stored)
{
    bool link = agree(entry, stored, CLUE_LINK), title = agree(entry, stored, CLUE_TITLE),
         date = agree(entry, stored, CLUE_DATE), other_date = differ(entry, stored, CLUE_DATE),
         time = date && (int64_t)entry->evidence.clues[CLUE_DATE] % (DAY / SECOND) != 0;
    bool has_its_id = entry->id_hash == stored->id_hash || entry->id_hash == stored->alias;
    bool is_derived = is_known_as(entry, stored->id_hash) || is_known_as(stored, entry->id_hash);

    /* Publishers reuse their ids, so something must back one. Readers do not reuse theirs. */
    bool nothing_differs =
        !other_date && !differ(entry, stored, CLUE_LINK) && !differ(entry, stored, CLUE_TITLE);
    if ((has_its_id && origin_hides_id(entry->origin)) ||
        ((has_its_id || is_derived) && (time || (title && !other_date) || nothing_differs)))
        return SAME_ID;
    if (link && title && time)
        return SAME_LINK_TITLE_AND_TIME;
    if (is_derived && (link || title))
        return SAME_ID_OTHER_DATE;

    /* Two ids of one kind say that these are two articles. */
    if (entry->origin == stored->origin ||
        !(origin_hides_id(entry->origin) || origin_hides_id(stored->origin)))
        return NOT_THE_SAME;
    bool own_link = link && is_distinctive(search, entry, CLUE_LINK);
    if (link && date && (time || title || own_link))
        return SAME_LINK_AND_DATE;
    if (link && !differ(entry, stored, CLUE_TITLE) && (own_link || !other_date))
        return SAME_LINK_AND_TITLE;
    if (title && (is_bare(&entry->evidence) || is_bare(&stored->evidence)) &&
        is_distinctive(search, entry, CLUE_TITLE))
        return SAME_TITLE_ALONE;
    return title && time && !table_get(&search->repeated, entry->evidence.clues[CLUE_TITLE])
               ? SAME_TITLE_AND_TIME
               : NOT_THE_SAME;
}

static void propose(struct search *search, struct prepared_entry *entry, const struct sighting *sighting,
                    struct sighting *stored)
{
    if (!stored || stored->is_taken || (entry->origin == ORIGIN_FEED && stored->origin == ORIGIN_FEED))
        return;
    enum certainty certainty = judge(search, sighting, stored);
    if (certainty == NOT_THE_SAME)
        return;
    search->proposals =
        arena_extend(&search->arena, search->proposals, search->proposal_count, sizeof *search->proposals);
    search->proposals[search->proposal_count++] = (struct proposal){entry, stored, certainty};
}

static void propose_for_unknown_id(struct search *search, struct prepared_entry *entry)
{
    struct sighting sighting = sighting_of_entry(search, entry);
    const struct evidence *evidence = &sighting.evidence;
    uint64_t ids[] = {sighting.other_ids[0], sighting.other_ids[1], imported_link_alias(evidence)};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        propose(search, entry, &sighting, load_by_id(search, ids[i]));
    uint64_t keys[] = {sighting.id_hash, evidence->clues[CLUE_LINK], evidence->clues[CLUE_TITLE],
                       evidence->clues[CLUE_DATE]};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        propose(search, entry, &sighting, table_get(&search->latest, keys[i]));

    uint64_t feed = search->scope->feed, found[2 * MOST_PER_KEY];
    struct fallback_key key = evidence_key(evidence);
    size_t count = feed_index_find_by_fallback(search->txn, feed, search->activity, key, found, MOST_PER_KEY);
    if (key.date != DATE_ABSENT)
        count += feed_index_find_by_date(search->txn, feed, key.date, found + count, MOST_PER_KEY);
    for (size_t i = 0; i < count; i++)
        propose(search, entry, &sighting, load(search, found[i]));
}

/* An item that an entry names by its id goes to no other entry here. If these rules leave that pair open, the
 * usual ones decide. Returns whether the id is known. */
static bool pair_by_id(struct search *search, struct prepared_entry *entry, size_t *paired)
{
    struct sighting *stored = load_by_id(search, entry->listing.id_hash);
    if (!stored)
        return false;
    struct sighting sighting = {
        .id_hash = entry->listing.id_hash, .evidence = entry->listing.evidence, .origin = entry->origin};
    if ((entry->origin != ORIGIN_FEED || stored->origin != ORIGIN_FEED) &&
        (!stored->is_taken || origin_hides_id(entry->origin)) &&
        judge(search, &sighting, stored) == SAME_ID) {
        entry->sequence = stored->sequence;
        ++*paired;
    }
    stored->is_taken = true;
    return true;
}

static size_t pair_surest_first(const struct search *search)
{
    size_t paired = 0;
    for (enum certainty certainty = SAME_ID; certainty < NOT_THE_SAME; certainty++)
        for (size_t i = 0; i < search->proposal_count; i++) {
            const struct proposal *proposal = &search->proposals[i];
            if (proposal->certainty != certainty || proposal->entry->sequence || proposal->stored->is_taken)
                continue;
            proposal->entry->sequence = proposal->stored->sequence;
            proposal->stored->is_taken = true;
            paired++;
        }
    return paired;
}

size_t imported_match(struct txn *txn, const struct candidate_scope *scope, const struct activity *activity,
                      struct prepared_entry *entries, size_t count)
{
    struct search search = {txn, scope, .activity = activity};
    struct prepared_entry **unknown = ARENA_NEW(&search.arena, struct prepared_entry *, count);
    size_t unknown_count = 0, paired = 0;
    for (size_t i = 0; i < count; i++)
        if (!entries[i].sequence && !pair_by_id(&search, &entries[i], &paired))
            unknown[unknown_count++] = &entries[i];
    if (unknown_count) {
        note_repeated(&search, entries, count);
        remember_latest(&search);
    }
    bool has_bare = false;
    for (size_t i = 0; i < unknown_count; i++)
        has_bare |= is_bare(&unknown[i]->listing.evidence);
    if (has_bare && scope->several)
        remember_imported(&search);
    for (size_t i = 0; i < unknown_count; i++)
        propose_for_unknown_id(&search, unknown[i]);
    paired += pair_surest_first(&search);

    table_free(&search.stored);
    table_free(&search.latest);
    table_free(&search.repeated);
    item_fields_free(&search.fields);
    buffer_free(&search.scratch);
    arena_free(&search.arena);
    return paired;
}
