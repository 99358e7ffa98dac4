/* A seal cannot show that its row has vanished, or that a damaged page number has brought back an old copy of
 * it. So the ledger, one record in the meta tree, holds the sum of each tree's checksums. In a store of an
 * earlier format it also says which rows have no seal yet. It describes this file, and so differs between the
 * nodes of a cluster. For the files of storage/. */
#pragma once

#include "storage/internal.h"

/* These two rows of the meta tree are read before any seal can be, so trees treat them as unsealed. */
#define FORMAT_KEY "format"
#define LEDGER_KEY "seals"

/* The store keeps these numbers. */
enum {
    TALLY_UNSEALED = 1 << 0,   /* its rows have no seals */
    TALLY_SEALING = 1 << 1,    /* with the former: only those from the frontier on have none */
    TALLY_SUM_UNKNOWN = 1 << 2 /* a row was removed whose checksum could not be trusted */
};

struct tally {
    uint32_t sum, flags;
};

struct ledger {
    struct tally tallies[MAX_TREES];
    struct key frontier;
    bool has_changed;
};

/* What stands for a tree in its seals and in the ledger. Unlike its number, it is the same in every release.
 */
uint64_t ledger_tag(const struct tree *tree);

/* These two return 0 or a failure: MDB_NOTFOUND for a store of an earlier format. */
int ledger_read(const struct environment *environment, MDB_txn *txn, MDB_dbi meta, struct ledger *ledger);
int ledger_write(const struct environment *environment, MDB_txn *txn, MDB_dbi meta,
                 const struct ledger *ledger);

/* The first tree that has rows without seals, or NULL. */
const struct tree *ledger_next_unsealed(const struct schema *schema, const struct ledger *ledger);

/* The transaction's ledger. The writer saves it at the commit. */
struct ledger *txn_ledger(struct txn *txn);
struct tally *txn_change_tally(struct txn *txn, const struct tree *tree);

/* Whether that row has a seal, or would get one if it were written. */
bool txn_seals(struct txn *txn, const struct tree *tree, struct bytes key);
