#include "items/inherited.h"

#include "base/memory.h"
#include "base/table.h"
#include "items/copies.h"
#include "items/layout.h"
#include "items/trees.h"
#include "storage/verify.h"

#include <inttypes.h>

enum {
    MOST_PER_HASH = 32,
};

#define PREFIX_SIZE (2 * sizeof(uint64_t))

static void inherited_layout(struct codec *codec, void *value)
{
    struct inherited *inherited = value;
    codec_u64(codec, &inherited->feed);
    codec_hash(codec, &inherited->id_hash);
    evidence_layout(codec, &inherited->evidence, &(struct evidence){{[CLUE_ID] = inherited->id_hash}});
    codec_u64(codec, &inherited->as_of);
    codec_bool(codec, &inherited->is_vouched_for);
}

static bool inherited_get(struct txn *txn, uint64_t heir, uint64_t sequence, struct inherited *inherited)
{
    inherited->sequence = sequence;
    return record_get(txn, &inherited_tree, KEY(heir, sequence), inherited_layout, inherited);
}

bool inherited_next(struct txn *txn, uint64_t heir, struct inherited *inherited)
{
    struct row row;
    return tree_seek(txn, &inherited_tree, KEY(heir, inherited->sequence + 1), sizeof heir, &row) &&
           inherited_get(txn, heir, key_number(row.key, 1), inherited);
}

bool inherited_next_with_id(struct txn *txn, uint64_t heir, uint64_t id_hash, struct inherited *inherited)
{
    struct row row;
    while (tree_seek(txn, &inherited_index_tree, KEY(heir, id_hash, inherited->sequence + 1), PREFIX_SIZE,
                     &row) &&
           inherited_get(txn, heir, key_number(row.key, 2), inherited))
        if (inherited->id_hash == id_hash)
            return true;
    return false;
}

/* What an article without a date is found by, when a move has changed its id and its link. */
static uint64_t words_hash(const struct evidence *evidence)
{
    return fingerprint_narrow(evidence->clues[evidence->clues[CLUE_TEXT] ? CLUE_TEXT : CLUE_TITLE]);
}

bool inherited_may_be_guessed(const struct inherited *inherited, const struct evidence *entry)
{
    return !inherited->is_vouched_for && !evidence_agrees(&inherited->evidence, entry, CLUE_TITLE) &&
           !evidence_agrees(&inherited->evidence, entry, CLUE_TEXT);
}

/* Finding an entry's candidates. */

struct heritage {
    struct txn *txn;
    uint64_t heir, feed;
    struct table by_original; /* of `struct heirloom`: copies of one article are one candidate */
    struct identity_case identity;
};

struct heirloom {
    struct candidate candidate;
    struct inherited inherited;
};

/* NULL if either feed has the article already. */
static struct candidate *load(struct heritage *heritage, uint64_t sequence)
{
    struct txn *txn = heritage->txn;
    uint64_t original = copies_original(txn, sequence);
    struct heirloom *heirloom = table_get(&heritage->by_original, original);
    if (heirloom)
        return &heirloom->candidate;
    struct inherited inherited;
    if (!inherited_get(txn, heritage->heir, sequence, &inherited) || inherited.feed == heritage->feed ||
        copies_in_feed(txn, original, heritage->heir) || copies_in_feed(txn, original, heritage->feed))
        return NULL;

    heirloom = ARENA_NEW(txn_arena(txn), struct heirloom, 1);
    *heirloom =
        (struct heirloom){{sequence, inherited.id_hash, inherited.evidence, .is_foreign = true,
                           .may_be_planted = !inherited.is_vouched_for && heritage->feed != heritage->heir},
                          inherited};
    table_put(&heritage->by_original, original, heirloom);
    identity_add_candidate(txn_arena(txn), &heritage->identity, &heirloom->candidate);
    return &heirloom->candidate;
}

static void find_candidates(struct heritage *heritage, struct pairing *pairing)
{
    const struct listing *listing = pairing->listing;
    const uint64_t *clues = listing->evidence.clues;
    uint64_t hashes[] = {listing->id_hash, clues[CLUE_LINK], clues[CLUE_DATE],
                         words_hash(&listing->evidence)};
    struct row row;
    for (const uint64_t *hash = hashes; hash < hashes + COUNT_OF(hashes); hash++)
        for (uint64_t below = UINT64_MAX, count = 0;
             *hash && count < MOST_PER_HASH &&
             tree_seek_back(heritage->txn, &inherited_index_tree, KEY(heritage->heir, *hash, below - 1),
                            PREFIX_SIZE, &row);
             count++) {
            struct candidate *found = load(heritage, below = key_number(row.key, 2));
            if (found && !pairing->by_id && found->id_hash == listing->id_hash)
                pairing->by_id = found;
        }
}

void inherited_match(struct txn *txn, uint64_t heir, uint64_t feed, const struct ingest *ingest)
{
    if (!ingest->entry_count || !inherited_next(txn, heir, &(struct inherited){0}))
        return;
    struct heritage heritage = {
        txn, heir, feed, .identity = {.polled = true, .several = ingest->several, .across_feeds = true}};
    struct identity_case *identity = &heritage.identity;
    identity->pairings = ARENA_NEW(txn_arena(txn), struct pairing, ingest->entry_count);
    const struct prepared_entry *end = ingest->entries + ingest->entry_count;
    for (const struct prepared_entry *entry = ingest->entries; entry < end; entry++)
        if (!entry->sequence) {
            struct pairing *pairing = &identity->pairings[identity->pairing_count++];
            pairing->listing = &entry->listing;
            find_candidates(&heritage, pairing);
        }
    table_free(&heritage.by_original);
    if (identity->candidate_count && identity_pair_unchanged(identity))
        identity_pair_changed(txn_arena(txn), identity);

    for (size_t i = 0; i < identity->pairing_count; i++) {
        const struct pairing *pairing = &identity->pairings[i];
        if (pairing->match)
            CONTAINER_OF(pairing->listing, struct prepared_entry, listing)->inherited =
                &CONTAINER_OF(pairing->match, struct heirloom, candidate)->inherited;
    }
}

/* Storing. */

static void mark_rows(struct txn *txn, uint64_t heir, const struct inherited *inherited, bool present)
{
    const uint64_t *clues = inherited->evidence.clues;
    uint64_t hashes[] = {inherited->id_hash, clues[CLUE_LINK],
                         clues[CLUE_DATE] ? clues[CLUE_DATE] : words_hash(&inherited->evidence)};
    for (size_t i = 0; i < COUNT_OF(hashes); i++)
        if (hashes[i])
            tree_mark(txn, &inherited_index_tree, KEY(heir, hashes[i], inherited->sequence), present);
    tree_mark(txn, &heirs_tree, KEY(inherited->sequence, heir), present);
}

void inherited_add(struct txn *txn, uint64_t heir, const struct inherited *inherited)
{
    inherited_remove(txn, heir, inherited->sequence);
    record_put(txn, &inherited_tree, KEY(heir, inherited->sequence), inherited_layout, inherited);
    mark_rows(txn, heir, inherited, true);
}

void inherited_remove(struct txn *txn, uint64_t heir, uint64_t sequence)
{
    struct inherited inherited;
    if (!inherited_get(txn, heir, sequence, &inherited))
        return;
    mark_rows(txn, heir, &inherited, false);
    tree_delete(txn, &inherited_tree, KEY(heir, sequence));
}

void inherited_forget(struct txn *txn, uint64_t sequence)
{
    for (struct scan scan = scan_of(txn, &heirs_tree, KEY(sequence)); scan_next(&scan);)
        inherited_remove(txn, key_number(scan.row.key, 1), sequence);
}

void inherited_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    struct copy copy;
    for (struct scan scan = scan_of(txn, &inherited_tree, NO_KEY); verify_next(&scan);) {
        uint64_t heir = key_number(scan.row.key, 0), sequence = key_number(scan.row.key, 1);
        verify_row(verifier, &heirs_tree, KEY(sequence, heir), "inherited item", sequence);
        if (!copy_get(txn, sequence, &copy))
            verify_fault(verifier, "feed %" PRIu64 " has inherited item %" PRIu64 ", which is gone", heir,
                         sequence);
    }
    VERIFY_NO_STRAYS(verifier, &heirs_tree);
}
