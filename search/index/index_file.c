#include "search/index/index_file.h"

#include "storage/lock_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

/* Address space costs nothing, and a map that never grows needs no pause for it. */
#define LARGEST_MAP (SIZE_MAX > UINT32_MAX ? (size_t)(UINT64_C(1) << 40) : (size_t)1 << 29)

enum {
    SMALLEST_MAP = 16 << 20,
    MANIFEST_RUN = 0, /* it is stored as the one block of this run */
};

static const char *path_of(struct arena *arena, const char *folder, const char *suffix)
{
    return arena_format(arena, "%s/" SEARCH_FILE "%s", folder, suffix);
}

static int map_file(struct index_file *index_file, const char *path, bool read_only, size_t map_size)
{
    int failure = mdb_env_create(&index_file->lmdb);
    if (!failure)
        failure = mdb_env_set_mapsize(index_file->lmdb, map_size);
    if (!failure)
        failure = mdb_env_set_maxdbs(index_file->lmdb, 2);
    if (!failure)
        failure = mdb_env_open(index_file->lmdb, path,
                               MDB_NOSUBDIR | MDB_NOTLS | (read_only ? MDB_RDONLY : 0), 0600);
    if (failure)
        index_file_close(index_file);
    return failure;
}

/* A page past the end of a file that was cut short would be a signal, and not an error. */
static int check_length(const struct index_file *index_file, const char *path)
{
    MDB_envinfo info;
    MDB_stat pages;
    struct stat file;
    if (mdb_env_info(index_file->lmdb, &info) || mdb_env_stat(index_file->lmdb, &pages) || stat(path, &file))
        return EIO;
    return (uint64_t)file.st_size / pages.ms_psize > info.me_last_pgno ? 0 : MDB_CORRUPTED;
}

/* Only an empty file is given the trees. Any other that lacks them is of an earlier version. */
static int open_trees(struct index_file *index_file, bool read_only)
{
    MDB_stat root;
    MDB_txn *txn;
    int failure = mdb_env_stat(index_file->lmdb, &root);
    unsigned create = !failure && !root.ms_entries && !read_only ? MDB_CREATE : 0;
    if (failure || (failure = mdb_txn_begin(index_file->lmdb, NULL, create ? 0 : MDB_RDONLY, &txn)))
        return failure;
    failure = mdb_dbi_open(txn, "blocks", create, &index_file->blocks);
    if (!failure)
        failure = mdb_dbi_open(txn, "rows", create, &index_file->rows);
    if (!failure)
        return mdb_txn_commit(txn);
    mdb_txn_abort(txn);
    return failure == MDB_NOTFOUND ? MDB_VERSION_MISMATCH : failure;
}

int index_file_open(struct index_file *index_file, const char *folder, bool read_only)
{
    struct arena arena = {0};
    const char *path = path_of(&arena, folder, "");
    int failure = read_only ? 0 : lock_file_reserve(path_of(&arena, folder, "-lock"));
    for (size_t size = LARGEST_MAP; !failure && !index_file->lmdb; size /= 2) {
        failure = map_file(index_file, path, read_only, size);
        if (failure == ENOMEM && size > SMALLEST_MAP)
            failure = 0;
    }
    if (!failure)
        failure = check_length(index_file, path);
    if (!failure)
        failure = open_trees(index_file, read_only);
    if (failure)
        index_file_close(index_file);
    arena_free(&arena);
    return failure;
}

void index_file_close(struct index_file *index_file)
{
    mdb_env_close(index_file->lmdb);
    index_file->lmdb = NULL;
}

void index_file_delete(const char *folder)
{
    struct arena arena = {0};
    unlink(path_of(&arena, folder, ""));
    unlink(path_of(&arena, folder, "-lock"));
    arena_free(&arena);
}

bool index_file_is_damaged(int failure)
{
    return failure < 0 && failure != MDB_MAP_FULL && failure != MDB_READERS_FULL;
}

bool index_txn_note(struct index_txn *txn, int result)
{
    if (!txn->failure && result != MDB_NOTFOUND)
        txn->failure = result;
    return result == 0;
}

static MDB_val to_lmdb(struct bytes bytes)
{
    return (MDB_val){bytes.size, (void *)bytes.data};
}

static struct bytes from_lmdb(MDB_val value)
{
    return (struct bytes){value.mv_data, value.mv_size};
}

static uint64_t checksum_of(const struct block *block)
{
    return bytes_hash(block->data, block->run ^ block->last_term ^ block->last_sequence);
}

bool index_txn_seek(struct index_txn *txn, MDB_cursor *cursor, enum seek_side side, struct row *row)
{
    if (txn->failure)
        return false;
    MDB_val key = to_lmdb(row->key), value;
    int result = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
    if (side == SEEK_BELOW && (result == 0 || result == MDB_NOTFOUND))
        result = mdb_cursor_get(cursor, &key, &value, result ? MDB_LAST : MDB_PREV);
    if (result == 0)
        *row = (struct row){from_lmdb(key), from_lmdb(value)};
    return index_txn_note(txn, result);
}

bool index_txn_get(struct index_txn *txn, enum seek_side side, struct block *block)
{
    struct row row = {.key = KEY(block->run, block->last_term, block->last_sequence)};
    if (!index_txn_seek(txn, txn->blocks, side, &row) || key_number(row.key, 0) != block->run)
        return false;
    block->last_term = key_number(row.key, 1);
    block->last_sequence = key_number(row.key, 2);
    block->data = bytes_skip(row.value, sizeof(uint64_t));
    bool sound = (block->data.size <= BLOCK_SIZE || block->run == MANIFEST_RUN) &&
                 key_number(row.value, 0) == checksum_of(block);
    return index_txn_note(txn, sound ? 0 : MDB_CORRUPTED);
}

void index_txn_put(struct index_txn *txn, const struct block *block)
{
    MDB_val key = to_lmdb(KEY(block->run, block->last_term, block->last_sequence));
    MDB_val value = {.mv_size = sizeof(uint64_t) + block->data.size};
    unsigned flags = MDB_RESERVE | (block->run == MANIFEST_RUN ? 0 : MDB_APPEND);
    if (txn->failure || !index_txn_note(txn, mdb_cursor_put(txn->blocks, &key, &value, flags)))
        return;
    memcpy(value.mv_data, KEY(checksum_of(block)).data, sizeof(uint64_t));
    memcpy((char *)value.mv_data + sizeof(uint64_t), block->data.data, block->data.size);
}

static void run_layout(struct codec *codec, void *value)
{
    struct run *run = value;
    codec_u64(codec, &run->id);
    codec_u64(codec, &run->level);
    codec_u64(codec, &run->least);
    codec_u64(codec, &run->greatest);
    codec_u64(codec, &run->size);
    codec_u64(codec, &run->items);
}

static void manifest_layout(struct codec *codec, void *value)
{
    struct manifest *manifest = value;
    codec_u64(codec, &manifest->version);
    codec_string(codec, &manifest->unicode);
    codec_u64(codec, &manifest->indexed);
    codec_string(codec, &manifest->log_cursor);
    codec_u64(codec, &manifest->last_run);
    CODEC_ARRAY(codec, manifest->runs, manifest->run_count, run_layout);
    codec_u64(codec, &manifest->alterations);
}

static void read_manifest(struct index_txn *txn)
{
    struct manifest *manifest = &txn->manifest;
    *manifest = (struct manifest){
        .version = SEARCH_VERSION, .unicode = utf8proc_unicode_version(), .log_cursor = "0"};
    struct block block = {.run = MANIFEST_RUN};
    if (!index_txn_get(txn, SEEK_AT_OR_ABOVE, &block))
        return;
    if (!codec_read(arena_bytes(&txn->arena, block.data), &txn->arena, manifest_layout, manifest) ||
        manifest->version != SEARCH_VERSION || !string_equal(manifest->unicode, utf8proc_unicode_version())) {
        txn->failure = MDB_VERSION_MISMATCH;
        *manifest = (struct manifest){0};
    }
}

static void write_manifest(struct index_txn *txn)
{
    struct buffer encoded = {0};
    txn->manifest.alterations = txn->index_file->alterations;
    codec_write(&encoded, manifest_layout, &txn->manifest);
    index_txn_put(txn, &(struct block){.run = MANIFEST_RUN, .data = buffer_bytes(&encoded)});
    buffer_free(&encoded);
}

/* Deletes the blocks of the runs above `after` and below `before`. */
static void delete_runs_between(struct index_txn *txn, uint64_t after, uint64_t before)
{
    while (!txn->failure) {
        MDB_val key = to_lmdb(KEY(after + 1)), value;
        if (!index_txn_note(txn, mdb_cursor_get(txn->blocks, &key, &value, MDB_SET_RANGE)) ||
            key_number(from_lmdb(key), 0) >= before)
            return;
        index_txn_note(txn, mdb_cursor_del(txn->blocks, 0));
    }
}

static void delete_unlisted_runs(struct index_txn *txn)
{
    uint64_t kept = MANIFEST_RUN;
    for (size_t i = 0; i < txn->manifest.run_count; kept = txn->manifest.runs[i++].id)
        delete_runs_between(txn, kept, txn->manifest.runs[i].id);
    delete_runs_between(txn, kept, UINT64_MAX);
}

static void begin(struct index_txn *txn)
{
    const struct index_file *index_file = txn->index_file;
    /* A `tidings check` that was killed leaves its reader behind, which would keep every freed page from
     * reuse. */
    if (txn->writing)
        mdb_reader_check(index_file->lmdb, NULL);
    if (index_txn_note(txn,
                       mdb_txn_begin(index_file->lmdb, NULL, txn->writing ? 0 : MDB_RDONLY, &txn->lmdb)) &&
        index_txn_note(txn, mdb_cursor_open(txn->lmdb, index_file->blocks, &txn->blocks)))
        index_txn_note(txn, mdb_cursor_open(txn->lmdb, index_file->rows, &txn->rows));
}

static void finish(struct index_txn *txn)
{
    mdb_cursor_close(txn->blocks);
    mdb_cursor_close(txn->rows);
    if (txn->writing && !txn->failure)
        index_txn_note(txn, mdb_txn_commit(txn->lmdb));
    else
        mdb_txn_abort(txn->lmdb);
    txn->blocks = txn->rows = NULL;
    txn->lmdb = NULL;
}

void index_txn_begin(struct index_txn *txn, const struct index_file *index_file, bool writing)
{
    *txn = (struct index_txn){.index_file = index_file, .writing = writing};
    begin(txn);
    read_manifest(txn);
    if (writing)
        delete_unlisted_runs(txn);
}

void index_txn_checkpoint(struct index_txn *txn)
{
    finish(txn);
    if (!txn->failure)
        begin(txn);
}

int index_txn_end(struct index_txn *txn)
{
    if (txn->writing) {
        write_manifest(txn);
        delete_unlisted_runs(txn);
    }
    finish(txn);
    arena_free(&txn->arena);
    return txn->failure;
}
