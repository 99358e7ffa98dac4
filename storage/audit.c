#include "storage/audit.h"

#include "storage/ledger.h"
#include "storage/pages.h"
#include "storage/place.h"
#include "storage/seal.h"
#include "storage/space.h"

enum {
    SMALL_TREE = 4 << 20,
};

/* Whether the rows are in sound pages, in order, as many as LMDB has counted, and add up to the ledger's sum.
 * `verifier` may be NULL. */
static bool audit_tree(struct txn *txn, const struct tree *tree, struct verifier *verifier)
{
    uint64_t expected = tree_count(txn, tree), rows = 0;
    struct tally tally = txn_ledger(txn)->tallies[tree->number];
    struct key previous = {0};
    bool is_in_order = true;
    struct place spare, *place = place_open(txn, tree, &spare);
    for (; rows <= expected && place_move(place, rows ? MDB_NEXT : MDB_FIRST); rows++) {
        if (!place->is_trusted)
            damage_note(txn, tree, place->row.key);
        bool is_sound = place->is_trusted && place_is_sound(place);
        if (verifier && (!is_sound || place->is_mended))
            verify_fault(verifier, "%s is damaged: its checksum does not match",
                         damage_name(txn, tree, place->row.key).text);
        if (!is_sound)
            tally.flags |= TALLY_SUM_UNKNOWN;
        else if (place->is_sealed)
            tally.sum -= seal_checksum(place->row);
        if (place->is_trusted) {
            is_in_order &= key_compare(key_bytes(&previous), place->row.key) < 0;
            previous.size = 0;
            key_add(&previous, place->row.key);
        }
    }
    place_close(place);
    return !txn->failure && is_in_order && rows == expected &&
           (!tally.sum || tally.flags & TALLY_SUM_UNKNOWN) &&
           (!txn->environment->trees[tree->number] || pages_are_sound(txn->lmdb, tree->name));
}

void audit_all(struct verifier *verifier)
{
    for (const struct tree *const *tree = verifier->txn->environment->schema->trees; *tree; tree++)
        if (!audit_tree(verifier->txn, *tree, verifier))
            verify_fault(verifier,
                         "the pages of %s are damaged: rows are, or may become, missing or out of date",
                         (*tree)->name);
}

void audit_small_trees(struct store *store)
{
    struct environment *environment = &store->environment;
    for (const struct tree *const *each = environment->schema->trees; *each; each++) {
        const struct tree *tree = *each;
        struct txn *txn = store_read(store);
        MDB_dbi handle = environment->trees[tree->number];
        if (txn_is_open(txn) && handle && space_of_tree(txn->lmdb, handle) <= SMALL_TREE &&
            !audit_tree(txn, tree, NULL)) {
            damage_note(txn, tree, NO_KEY);
            /* The owners of these trees know which rows must be there, so they notice a lost one. */
            environment->is_broken[tree->number] =
                tree != environment->schema->blob_tree && !schema_is_derived(environment->schema, tree);
        }
        txn_end(txn);
    }
}
