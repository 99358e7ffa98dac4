#include "storage/sealing.h"

#include "storage/blob.h"
#include "storage/ledger.h"
#include "storage/place.h"

enum {
    STEP_BYTES = 512 << 10,
    ROW_EFFORT = 512, /* what a row costs beside its bytes */
};

static void move_frontier_past(struct ledger *ledger, struct bytes key)
{
    ledger->frontier.size = 0;
    key_add(&ledger->frontier, key);
    key_add(&ledger->frontier, BYTES("\0"));
}

/* A row that fills its pages would take one more for its seal, so such a blob is cut anew. */
static size_t seal_blob(struct txn *txn, const struct tree *tree, uint64_t number)
{
    struct bytes blob = blob_get(txn, tree, number);
    blob_delete(txn, tree, number);
    move_frontier_past(txn_ledger(txn), KEY(number, UINT64_MAX));
    blob_replace(txn, tree, number, blob);
    return blob.size;
}

/* Seals the row at the frontier, or else ends the tree. Returns the bytes written. */
static size_t seal_next(struct txn *txn, const struct tree *tree)
{
    struct ledger *ledger = txn_ledger(txn);
    struct tally *tally = txn_change_tally(txn, tree);
    tally->flags |= TALLY_SEALING;
    struct row row;
    if (!tree_seek(txn, tree, key_bytes(&ledger->frontier), 0, &row)) {
        tally->flags &= TALLY_SUM_UNKNOWN;
        ledger->frontier.size = 0;
        return 0;
    }
    if (tree == txn->environment->schema->blob_tree && row.key.size == sizeof(uint64_t) &&
        blob_row_fills_pages(row.value.size))
        return seal_blob(txn, tree, key_number(row.key, 0));

    move_frontier_past(ledger, row.key);
    if (txn_seals(txn, tree, row.key)) {
        struct place spare, *place = place_open(txn, tree, &spare);
        txn_set_failure(txn, place_write(place, row, 0), tree->name);
        place_close(place);
    }
    return row.value.size;
}

int sealing_step(struct environment *environment)
{
    struct txn txn;
    txn_begin_write(&txn, environment);
    const struct tree *tree = ledger_next_unsealed(environment->schema, txn_ledger(&txn));
    for (size_t effort = 0; tree && effort < STEP_BYTES && !txn.failure;) {
        effort += ROW_EFFORT + seal_next(&txn, tree);
        arena_reset(&txn.arena);
        if (!(txn_ledger(&txn)->tallies[tree->number].flags & TALLY_UNSEALED))
            tree = ledger_next_unsealed(environment->schema, txn_ledger(&txn));
    }
    int failure = txn_finish(&txn);
    txn_free(&txn);
    if (!failure && !tree)
        environment->has_unsealed = false;
    return failure;
}
