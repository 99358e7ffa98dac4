#include "storage/internal.h"

#include "base/memory.h"

#include <stdlib.h>
#include <time.h>

enum {
    READ_TRIES = 200, /* a millisecond apart, while the writer reopens the map */
};

const char *failure_text(int failure)
{
    if (failure == FAILURE_TOO_NEW)
        return "a command comes from a later release of tidings; upgrade this node";
    return failure == FAILURE_DAMAGED ? "a record or index is damaged; run `tidings check`"
                                      : mdb_strerror(failure);
}

void txn_note_failure(struct txn *txn, int failure, const char *where)
{
    if (failure && !txn->failure) {
        txn->failure = failure;
        txn->failed_in = where;
    }
}

void txn_fail(struct txn *txn, const char *what)
{
    txn_note_failure(txn, FAILURE_DAMAGED, what);
}

bool txn_is_sound(const struct txn *txn, struct error *error)
{
    return !txn->failure || error_set(error, ERROR_UNAVAILABLE, "the store cannot be read (%s): %s",
                                      txn->failed_in, failure_text(txn->failure));
}

bool txn_is_open(const struct txn *txn)
{
    return txn->lmdb != NULL;
}

static int begin_read(struct txn *txn)
{
    MDB_env *lmdb = txn->environment->lmdb;
    int failure = lmdb ? mdb_txn_begin(lmdb, NULL, MDB_RDONLY, &txn->lmdb) : MDB_PANIC;
    /* The server beside a read-only store has grown the map. Such a store has one thread. */
    if (failure == MDB_MAP_RESIZED && txn->environment->read_only && mdb_env_set_mapsize(lmdb, 0) == 0)
        failure = mdb_txn_begin(lmdb, NULL, MDB_RDONLY, &txn->lmdb);
    return failure;
}

struct txn *store_read(struct store *store)
{
    struct txn *txn = memory_zeroed(sizeof *txn);
    txn->environment = &store->environment;
    for (int tries = 1;; tries++) {
        pthread_rwlock_rdlock(&txn->environment->gate);
        int failure = begin_read(txn);
        if (!failure || tries == READ_TRIES) {
            txn_note_failure(txn, failure, "snapshot");
            return txn;
        }
        pthread_rwlock_unlock(&txn->environment->gate);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void txn_free(struct txn *txn)
{
    arena_free(&txn->arena);
    arena_free(&txn->lasting);
    buffer_free(&txn->encoded);
}

void txn_end(struct txn *txn)
{
    for (size_t tree = 0; tree < TREES; tree++)
        if (txn->cursors[tree])
            mdb_cursor_close(txn->cursors[tree]);
    mdb_txn_abort(txn->lmdb);
    pthread_rwlock_unlock(&txn->environment->gate);
    txn_free(txn);
    free(txn);
}

void txn_begin_write(struct txn *txn, struct environment *environment)
{
    *txn = (struct txn){.environment = environment, .writing = true};
    txn_note_failure(txn,
                     environment->lmdb ? mdb_txn_begin(environment->lmdb, NULL, 0, &txn->lmdb) : MDB_PANIC,
                     "transaction");
}

int txn_finish(struct txn *txn)
{
    if (txn->has_totals)
        record_update(txn, TREE_META, BYTES("totals"), totals_layout, &txn->totals);
    if (txn->failure)
        mdb_txn_abort(txn->lmdb);
    else
        txn_note_failure(txn, mdb_txn_commit(txn->lmdb), "commit");
    txn->lmdb = NULL;
    return txn->failure;
}

struct arena *txn_arena(struct txn *txn)
{
    return &txn->arena;
}

/* A record of TREE_META that outlives the command that first reads it. An absent one is all zero. */
static void load_lasting(struct txn *txn, struct bytes name, codec_layout *layout, void *record)
{
    struct bytes value = NO_KEY;
    if (tree_get(txn, TREE_META, name, &value) && txn->writing)
        value = arena_bytes(&txn->lasting, value);
    if (!codec_read(value, &txn->lasting, layout, record))
        txn_fail(txn, tree_names[TREE_META]);
}

const struct policy *txn_policy(struct txn *txn)
{
    if (!txn->has_policy)
        load_lasting(txn, BYTES("policy"), policy_layout, &txn->policy);
    txn->has_policy = true;
    return &txn->policy;
}

struct totals *txn_totals(struct txn *txn)
{
    if (!txn->has_totals)
        load_lasting(txn, BYTES("totals"), totals_layout, &txn->totals);
    txn->has_totals = true;
    return &txn->totals;
}

int64_t txn_now(const struct txn *txn)
{
    return txn->now;
}

static struct digest draw(struct txn *txn)
{
    char input[SEED_SIZE + sizeof(uint64_t)];
    memcpy(input, txn->random.seed, SEED_SIZE);
    memcpy(input + SEED_SIZE, KEY(txn->random.draws).data, sizeof(uint64_t));
    txn->random.draws++;
    return crypto_sha256((struct bytes){input, sizeof input});
}

void txn_random(struct txn *txn, void *out, size_t size)
{
    for (size_t filled = 0; filled < size; filled += sizeof(struct digest)) {
        struct digest digest = draw(txn);
        memcpy((char *)out + filled, digest.bytes, LESSER(sizeof digest.bytes, size - filled));
    }
}

uint64_t txn_random_below(struct txn *txn, uint64_t limit)
{
    struct digest digest = draw(txn);
    return limit ? digest_word(&digest, 0) % limit : 0;
}

void txn_changed(struct txn *txn, enum store_change change)
{
    txn->changes |= change;
}

void txn_notice(struct txn *txn, const struct notice *notice)
{
    struct queued_notice *queued = ARENA_NEW(&txn->lasting, struct queued_notice, 1);
    queued->notice = *notice;
    const char *detail = notice->entry.detail;
    queued->notice.entry.detail =
        string_is_empty(detail) ? "" : arena_string(&txn->lasting, bytes_of(detail));
    if (notice->error) {
        struct error *error = ARENA_NEW(&txn->lasting, struct error, 1);
        *error = *notice->error;
        queued->notice.error = error;
    }
    STAILQ_INSERT_TAIL(txn->notices, queued, link);
}
