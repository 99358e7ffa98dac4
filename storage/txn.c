#include "storage/space.h"

#include "base/memory.h"
#include "storage/ledger.h"
#include "storage/place.h"

#include <stdlib.h>
#include <time.h>

enum {
    READ_TRIES = 200, /* a millisecond apart, while the writer reopens the map */
};

const char *failure_text(int failure)
{
    if (failure == FAILURE_TOO_NEW)
        return "a command comes from a later release of tidings; upgrade this node";
    if (failure == MDB_MAP_FULL)
        return "it has outgrown its memory map, which cannot be enlarged; restart with a larger map-size";
    return failure == FAILURE_DAMAGED ? "a record or index is damaged; run `tidings check`"
                                      : mdb_strerror(failure);
}

void txn_set_failure(struct txn *txn, int failure, const char *where)
{
    if (failure && !txn->failure) {
        txn->failure = failure;
        txn->failed_in = where;
    }
}

void txn_fail(struct txn *txn, const char *what)
{
    txn_set_failure(txn, FAILURE_DAMAGED, what);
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

uint64_t txn_generation(const struct txn *txn)
{
    return txn->environment->generation;
}

static int begin_read(struct txn *txn)
{
    MDB_env *lmdb = txn->environment->lmdb;
    int failure = lmdb ? mdb_txn_begin(lmdb, NULL, MDB_RDONLY, &txn->lmdb) : MDB_PANIC;
    /* Another process has grown the map. Following it is safe here, since a read-only store has one thread.
     */
    if (failure == MDB_MAP_RESIZED && txn->environment->read_only && mdb_env_set_mapsize(lmdb, 0) == 0)
        failure = mdb_txn_begin(lmdb, NULL, MDB_RDONLY, &txn->lmdb);
    return failure;
}

struct txn *store_read(struct store *store)
{
    struct txn *txn = memory_zeroed(sizeof *txn);
    txn->environment = &store->environment;
    txn->flushes = store->flushes;
    for (int tries = 1;; tries++) {
        pthread_rwlock_rdlock(&txn->environment->map_lock);
        txn->may_be_unsealed = txn->environment->has_unsealed;
        int failure = begin_read(txn);
        if (!failure || tries == READ_TRIES) {
            txn_set_failure(txn, failure, "snapshot");
            return txn;
        }
        pthread_rwlock_unlock(&txn->environment->map_lock);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void txn_free(struct txn *txn)
{
    arena_free(&txn->arena);
    arena_free(&txn->lasting);
    buffer_free(&txn->encoded);
    buffer_free(&txn->joined);
    buffer_free(&txn->sealed);
}

void txn_end(struct txn *txn)
{
    for (size_t tree = 0; tree < MAX_TREES; tree++)
        if (txn->places[tree] && txn->places[tree]->cursor)
            mdb_cursor_close(txn->places[tree]->cursor);
    mdb_txn_abort(txn->lmdb);
    pthread_rwlock_unlock(&txn->environment->map_lock);
    txn_free(txn);
    free(txn);
}

void txn_begin_write(struct txn *txn, struct environment *environment)
{
    *txn = (struct txn){.environment = environment, .writing = true};
    txn_set_failure(txn, environment_upgrade(environment), "upgrade");
    txn->may_be_unsealed = environment->has_unsealed;
    txn_set_failure(txn,
                    environment->lmdb ? mdb_txn_begin(environment->lmdb, NULL, 0, &txn->lmdb) : MDB_PANIC,
                    "transaction");
}

int txn_finish(struct txn *txn)
{
    for (const struct loaded_record *loaded = txn->loaded; loaded; loaded = loaded->next)
        if (loaded->record->saved_at_commit)
            record_update(txn, &meta_tree, bytes_of(loaded->record->name), loaded->record->layout,
                          loaded->value);
    if (!txn->failure && txn->ledger && txn->ledger->has_changed)
        txn_set_failure(
            txn,
            ledger_write(txn->environment, txn->lmdb, txn->environment->trees[meta_tree.number], txn->ledger),
            "commit");
    if (!txn->failure)
        txn_set_failure(txn, space_claim(txn), "commit");
    if (txn->failure)
        mdb_txn_abort(txn->lmdb);
    else
        txn_set_failure(txn, mdb_txn_commit(txn->lmdb), "commit");
    txn->lmdb = NULL;
    return txn->failure;
}

struct arena *txn_arena(struct txn *txn)
{
    return &txn->arena;
}

struct arena *txn_lasting_arena(struct txn *txn)
{
    return &txn->lasting;
}

const void *txn_hooks(const struct txn *txn)
{
    return txn->environment->schema->hooks;
}

static void load_meta(struct txn *txn, const struct meta_record *record, void *value)
{
    struct bytes stored = NO_KEY;
    if (tree_get(txn, &meta_tree, bytes_of(record->name), &stored) && txn->writing)
        stored = arena_bytes(&txn->lasting, stored);
    if (!codec_read(stored, &txn->lasting, record->layout, value))
        txn_fail(txn, meta_tree.name);
}

void *meta_get(struct txn *txn, const struct meta_record *record)
{
    for (const struct loaded_record *loaded = txn->loaded; loaded; loaded = loaded->next)
        if (loaded->record == record)
            return loaded->value;

    struct loaded_record *loaded = ARENA_NEW(&txn->lasting, struct loaded_record, 1);
    *loaded = (struct loaded_record){record, arena_zeroed(&txn->lasting, 1, record->size), txn->loaded};
    txn->loaded = loaded;
    load_meta(txn, record, loaded->value);
    return loaded->value;
}

bool meta_set(struct txn *txn, const struct meta_record *record, const void *value)
{
    bool changed = record_update(txn, &meta_tree, bytes_of(record->name), record->layout, value);
    if (changed)
        load_meta(txn, record, meta_get(txn, record));
    return changed;
}

int64_t txn_now(const struct txn *txn)
{
    return txn->now;
}

bool txn_is_replicated(const struct txn *txn)
{
    return txn->replicated;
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

void txn_changed(struct txn *txn, unsigned changes)
{
    txn->changes |= changes;
}

void txn_queue_notice(struct txn *txn, const struct notice *notice)
{
    struct queued_notice *queued = ARENA_NEW(&txn->lasting, struct queued_notice, 1);
    queued->notice = notice;
    STAILQ_INSERT_TAIL(txn->notices, queued, link);
}
