/* The stored ledger is a seal, the number of trees, a word for each, and the frontier. Every commit reads and
 * writes it, so it has words in the place of a layout: a tree's tag, then its flags, then its sum. */
#include "storage/ledger.h"

#include "storage/seal.h"

enum {
    FLAGS_SHIFT = 32,
    TAG_SHIFT = 36,
    WORD = sizeof(uint64_t),
};

uint64_t ledger_tag(const struct tree *tree)
{
    return bytes_hash(bytes_of(tree->name), 0) >> TAG_SHIFT;
}

/* MAX_TREES if no tree has that tag. */
static size_t number_of(const struct environment *environment, uint64_t tag, size_t likely)
{
    if (likely < MAX_TREES && environment->tags[likely] == tag)
        return likely;
    size_t number = 0;
    while (number < MAX_TREES && environment->tags[number] != tag)
        number++;
    return number;
}

static void decode(const struct environment *environment, struct bytes value, struct ledger *ledger)
{
    size_t count = key_number(value, 0);
    for (size_t i = 0; i < count; i++) {
        uint64_t word = key_number(value, 1 + i);
        size_t number = number_of(environment, word >> TAG_SHIFT, i);
        if (number < MAX_TREES)
            ledger->tallies[number] =
                (struct tally){(uint32_t)word, (uint32_t)(word % (1ULL << TAG_SHIFT) >> FLAGS_SHIFT)};
    }
    key_add(&ledger->frontier, bytes_skip(value, (1 + count) * WORD));
}

int ledger_read(const struct environment *environment, MDB_txn *txn, MDB_dbi meta, struct ledger *ledger)
{
    *ledger = (struct ledger){0};
    MDB_val key = to_lmdb(BYTES(LEDGER_KEY)), value;
    int failure = mdb_get(txn, meta, &key, &value);
    for (size_t number = 0; failure == MDB_NOTFOUND && number < MAX_TREES; number++)
        ledger->tallies[number].flags = TALLY_UNSEALED;
    if (failure)
        return failure;

    struct arena arena = {0};
    struct row row = {BYTES(LEDGER_KEY), from_lmdb(value)};
    bool sound = seal_fits_key(0, row) ? seal_fits_value(0, row) || seal_mend_value(&arena, 0, &row)
                                       : seal_mend_key(&arena, 0, &row);
    if (sound)
        decode(environment, bytes_skip(row.value, SEAL_SIZE), ledger);
    arena_free(&arena);
    return sound ? 0 : FAILURE_DAMAGED;
}

int ledger_write(const struct environment *environment, MDB_txn *txn, MDB_dbi meta,
                 const struct ledger *ledger)
{
    uint64_t words[1 + MAX_TREES + sizeof ledger->frontier.data / WORD + 1];
    size_t count = 0;
    for (; environment->schema->trees[count]; count++) {
        struct tally tally = ledger->tallies[count];
        words[1 + count] =
            htobe64(environment->tags[count] << TAG_SHIFT | (uint64_t)tally.flags << FLAGS_SHIFT | tally.sum);
    }
    words[0] = htobe64(count);
    memcpy(&words[1 + count], ledger->frontier.data, ledger->frontier.size);

    struct row row = {BYTES(LEDGER_KEY), {(const char *)words, (1 + count) * WORD + ledger->frontier.size}};
    MDB_val key = to_lmdb(row.key), value = {.mv_size = SEAL_SIZE + row.value.size};
    int failure = mdb_put(txn, meta, &key, &value, MDB_RESERVE);
    if (!failure)
        seal_write(value.mv_data, 0, row);
    return failure;
}

const struct tree *ledger_next_unsealed(const struct schema *schema, const struct ledger *ledger)
{
    const struct tree *next = NULL;
    for (const struct tree *const *tree = schema->trees; *tree; tree++) {
        uint32_t flags = ledger->tallies[(*tree)->number].flags;
        if (flags & TALLY_SEALING || (flags & TALLY_UNSEALED && !next))
            next = *tree;
    }
    return next;
}

struct ledger *txn_ledger(struct txn *txn)
{
    if (txn->ledger)
        return txn->ledger;
    txn->ledger = ARENA_NEW(&txn->lasting, struct ledger, 1);
    const struct environment *environment = txn->environment;
    int failure =
        txn->failure ? 0
                     : ledger_read(environment, txn->lmdb, environment->trees[meta_tree.number], txn->ledger);
    if (failure != MDB_NOTFOUND || !txn->may_be_unsealed)
        txn_set_failure(txn, failure, "the ledger of checksums");
    return txn->ledger;
}

struct tally *txn_change_tally(struct txn *txn, const struct tree *tree)
{
    struct ledger *ledger = txn_ledger(txn);
    ledger->has_changed = true;
    return &ledger->tallies[tree->number];
}

bool txn_seals(struct txn *txn, const struct tree *tree, struct bytes key)
{
    if (tree == &meta_tree && (bytes_equal(key, BYTES(FORMAT_KEY)) || bytes_equal(key, BYTES(LEDGER_KEY))))
        return false;
    if (!txn->may_be_unsealed)
        return true;
    const struct ledger *ledger = txn_ledger(txn);
    uint32_t flags = ledger->tallies[tree->number].flags;
    return !(flags & TALLY_UNSEALED) ||
           (flags & TALLY_SEALING && key_compare(key, key_bytes(&ledger->frontier)) < 0);
}
