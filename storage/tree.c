#include "storage/internal.h"

static MDB_val to_lmdb(struct bytes bytes)
{
    return (MDB_val){bytes.size, (void *)bytes.data};
}

/* In a write transaction LMDB's bytes last only until the next write, so they are copied. */
static struct bytes from_lmdb(struct txn *txn, MDB_val value)
{
    struct bytes bytes = {value.mv_data, value.mv_size};
    return txn->writing ? arena_bytes(&txn->arena, bytes) : bytes;
}

static bool succeeded(struct txn *txn, const struct tree *tree, int result)
{
    if (result != MDB_NOTFOUND)
        txn_set_failure(txn, result, tree->name);
    return result == 0;
}

/* A reader keeps its cursors. The writer's live for one lookup, so no write has to move them. */
static MDB_cursor *cursor_take(struct txn *txn, const struct tree *tree)
{
    MDB_cursor *cursor = txn->cursors[tree->number];
    if (txn->failure || !txn->environment->trees[tree->number])
        return NULL;
    if (!cursor &&
        !succeeded(txn, tree, mdb_cursor_open(txn->lmdb, txn->environment->trees[tree->number], &cursor)))
        return NULL;
    if (!txn->writing)
        txn->cursors[tree->number] = cursor;
    return cursor;
}

static void cursor_return(const struct txn *txn, MDB_cursor *cursor)
{
    if (txn->writing)
        mdb_cursor_close(cursor);
}

static bool look_up(struct txn *txn, const struct tree *tree, struct bytes key, MDB_val *value)
{
    MDB_val wanted = to_lmdb(key);
    if (txn->failure || !key.size)
        return false;
    if (txn->writing)
        return succeeded(txn, tree,
                         mdb_get(txn->lmdb, txn->environment->trees[tree->number], &wanted, value));
    MDB_cursor *cursor = cursor_take(txn, tree);
    return cursor && succeeded(txn, tree, mdb_cursor_get(cursor, &wanted, value, MDB_SET));
}

bool tree_get(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes *value)
{
    MDB_val found;
    if (!look_up(txn, tree, key, &found))
        return false;
    if (value)
        *value = from_lmdb(txn, found);
    return true;
}

static void put(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value,
                unsigned flags)
{
    MDB_val lmdb_key = to_lmdb(key), lmdb_value = to_lmdb(value.size ? value : NO_KEY);
    if (!txn->failure)
        succeeded(txn, tree,
                  mdb_put(txn->lmdb, txn->environment->trees[tree->number], &lmdb_key, &lmdb_value, flags));
}

void tree_put(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value)
{
    put(txn, tree, key, value, 0);
}

void tree_append(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value)
{
    put(txn, tree, key, value, MDB_APPEND);
    txn->appended = true;
}

void tree_delete(struct txn *txn, const struct tree *tree, struct bytes key)
{
    MDB_val lmdb_key = to_lmdb(key);
    if (!txn->failure)
        succeeded(txn, tree, mdb_del(txn->lmdb, txn->environment->trees[tree->number], &lmdb_key, NULL));
}

void tree_clear(struct txn *txn, const struct tree *tree)
{
    if (!txn->failure)
        succeeded(txn, tree, mdb_drop(txn->lmdb, txn->environment->trees[tree->number], 0));
}

void tree_mark(struct txn *txn, const struct tree *tree, struct bytes key, bool present)
{
    tree_set(txn, tree, key, NO_KEY, present);
}

void tree_set(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value, bool present)
{
    if (present)
        tree_put(txn, tree, key, value);
    else
        tree_delete(txn, tree, key);
}

uint64_t tree_number(struct txn *txn, const struct tree *tree, struct bytes key)
{
    MDB_val found;
    return look_up(txn, tree, key, &found) ? key_number((struct bytes){found.mv_data, found.mv_size}, 0) : 0;
}

struct extent tree_join(struct txn *txn, const struct tree *tree, struct bytes prefix, struct buffer *out)
{
    struct extent extent = {0};
    MDB_cursor *cursor = cursor_take(txn, tree);
    if (!cursor)
        return extent;
    MDB_val key = to_lmdb(prefix), value;
    while (
        succeeded(txn, tree, mdb_cursor_get(cursor, &key, &value, extent.rows ? MDB_NEXT : MDB_SET_RANGE)) &&
        bytes_start_with((struct bytes){key.mv_data, key.mv_size}, prefix)) {
        if (out)
            buffer_add(out, (struct bytes){value.mv_data, value.mv_size});
        extent.rows++;
        extent.size += value.mv_size;
    }
    cursor_return(txn, cursor);
    return extent;
}

uint64_t tree_count(struct txn *txn, const struct tree *tree)
{
    MDB_stat stat;
    bool known = !txn->failure && txn->environment->trees[tree->number] &&
                 succeeded(txn, tree, mdb_stat(txn->lmdb, txn->environment->trees[tree->number], &stat));
    return known ? stat.ms_entries : 0;
}

bool record_decode(struct txn *txn, struct bytes value, codec_layout *layout, void *record)
{
    bool sound = codec_read(value, &txn->arena, layout, record);
    if (!sound)
        txn_fail(txn, "record");
    return sound;
}

struct bytes record_encode(struct txn *txn, codec_layout *layout, const void *record)
{
    txn->encoded.size = 0;
    codec_write(&txn->encoded, layout, record);
    return buffer_bytes(&txn->encoded);
}

bool record_get(struct txn *txn, const struct tree *tree, struct bytes key, codec_layout *layout,
                void *record)
{
    struct bytes value;
    return tree_get(txn, tree, key, &value) && record_decode(txn, value, layout, record);
}

void record_put(struct txn *txn, const struct tree *tree, struct bytes key, codec_layout *layout,
                const void *record)
{
    tree_put(txn, tree, key, record_encode(txn, layout, record));
}

bool record_update(struct txn *txn, const struct tree *tree, struct bytes key, codec_layout *layout,
                   const void *record)
{
    struct bytes value = record_encode(txn, layout, record);
    MDB_val old;
    if (look_up(txn, tree, key, &old) && bytes_equal(value, (struct bytes){old.mv_data, old.mv_size}))
        return false;
    tree_put(txn, tree, key, value);
    return true;
}

static bool seek(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size, bool back,
                 struct row *row)
{
    MDB_cursor *cursor = cursor_take(txn, tree);
    if (!cursor)
        return false;
    MDB_val at = to_lmdb(key), value;
    int result = mdb_cursor_get(cursor, &at, &value, key.size ? MDB_SET_RANGE : MDB_FIRST);
    if (back && result == MDB_NOTFOUND)
        result = mdb_cursor_get(cursor, &at, &value, MDB_LAST);
    else if (back && result == 0 && !bytes_equal(key, (struct bytes){at.mv_data, at.mv_size}))
        result = mdb_cursor_get(cursor, &at, &value, MDB_PREV);

    bool found = succeeded(txn, tree, result) &&
                 bytes_start_with((struct bytes){at.mv_data, at.mv_size}, bytes_take(key, prefix_size));
    if (found)
        *row = (struct row){from_lmdb(txn, at), from_lmdb(txn, value)};
    cursor_return(txn, cursor);
    return found;
}

bool tree_seek(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size,
               struct row *row)
{
    return seek(txn, tree, key, prefix_size, false, row);
}

bool tree_seek_back(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size,
                    struct row *row)
{
    return seek(txn, tree, key, prefix_size, true, row);
}

void key_add(struct key *key, struct bytes part)
{
    part = bytes_take(part, sizeof key->data - key->size);
    if (part.size)
        memcpy(key->data + key->size, part.data, part.size);
    key->size += part.size;
}

struct scan scan_from(struct txn *txn, const struct tree *tree, struct bytes first, size_t prefix_size)
{
    struct scan scan = {.txn = txn, .tree = tree, .prefix_size = prefix_size};
    key_add(&scan.next, first);
    return scan;
}

struct scan scan_of(struct txn *txn, const struct tree *tree, struct bytes prefix)
{
    return scan_from(txn, tree, prefix, prefix.size);
}

bool scan_next(struct scan *scan)
{
    if (!tree_seek(scan->txn, scan->tree, key_bytes(&scan->next), scan->prefix_size, &scan->row))
        return false;
    if (scan->row.key.size >= sizeof scan->next.data) {
        txn_fail(scan->txn, scan->tree->name);
        return false;
    }
    scan->next.size = 0;
    key_add(&scan->next, scan->row.key);
    key_add(&scan->next, BYTES("\0"));
    return true;
}
