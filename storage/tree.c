#include "storage/ledger.h"
#include "storage/place.h"

/* In a write transaction LMDB's bytes last only until the next write, so they are copied. */
static struct bytes keep(struct txn *txn, struct bytes bytes)
{
    return txn->writing ? arena_bytes(&txn->arena, bytes) : bytes;
}

static bool look_up(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes *value)
{
    struct place spare, *place = place_open(txn, tree, &spare);
    bool found = place_find(place, key) && place_check(place);
    *value = found ? place_value(place) : NO_KEY;
    place_close(place);
    return found;
}

bool tree_get(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes *value)
{
    struct bytes found;
    if (!look_up(txn, tree, key, &found))
        return false;
    if (value)
        *value = keep(txn, found);
    return true;
}

void tree_put(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value)
{
    struct place spare, *place = place_open(txn, tree, &spare);
    place_vacate(place, key);
    txn_set_failure(txn, place_write(place, (struct row){key, value}, 0), tree->name);
    place_close(place);
}

void tree_append(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value)
{
    struct place spare, *place = place_open(txn, tree, &spare);
    int failure = place_write(place, (struct row){key, value}, MDB_APPEND);
    if (failure == MDB_KEYEXIST) { /* the last key is damaged: a search mends it, or names it */
        place_seek(place, key);
        failure = place_write(place, (struct row){key, value}, MDB_APPEND);
    }
    txn_set_failure(txn, failure, tree->name);
    place_close(place);
    txn->appended = true;
}

void tree_delete(struct txn *txn, const struct tree *tree, struct bytes key)
{
    struct place spare, *place = place_open(txn, tree, &spare);
    if (place_vacate(place, key))
        place_delete(place);
    place_close(place);
}

void tree_clear(struct txn *txn, const struct tree *tree)
{
    if (!tree_count(txn, tree))
        return;
    txn_set_failure(txn, mdb_drop(txn->lmdb, txn->environment->trees[tree->number], 0), tree->name);
    struct tally *tally = txn_change_tally(txn, tree);
    *tally = (struct tally){.flags = tally->flags & (TALLY_UNSEALED | TALLY_SEALING)};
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
    struct bytes found;
    return look_up(txn, tree, key, &found) ? key_number(found, 0) : 0;
}

uint64_t tree_count(struct txn *txn, const struct tree *tree)
{
    MDB_stat stat;
    MDB_dbi handle = txn->environment->trees[tree->number];
    if (txn->environment->is_broken[tree->number])
        damage_fail(txn, tree, NO_KEY);
    if (txn->failure || !handle)
        return 0;
    txn_set_failure(txn, mdb_stat(txn->lmdb, handle, &stat), tree->name);
    return txn->failure ? 0 : stat.ms_entries;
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
    struct bytes old;
    if (look_up(txn, tree, key, &old) && bytes_equal(value, old))
        return false;
    tree_put(txn, tree, key, value);
    return true;
}

static bool take_row(struct place *place, struct bytes prefix, struct row *row)
{
    if (!bytes_start_with(place->row.key, prefix) || !place_check(place))
        return false;
    *row = (struct row){keep(place->txn, place->row.key), keep(place->txn, place_value(place))};
    return true;
}

bool tree_seek(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size,
               struct row *row)
{
    struct place spare, *place = place_open(txn, tree, &spare);
    bool found = place_seek(place, key) && take_row(place, bytes_take(key, prefix_size), row);
    place_close(place);
    return found;
}

static bool stretch_covers(const struct stretch *stretch, const struct tree *tree, struct bytes key)
{
    return stretch->tree == tree && key_compare(stretch->row.key, key) <= 0 &&
           (!stretch->end.size || key_compare(key, stretch->end) < 0);
}

bool tree_seek_back(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size,
                    struct row *row)
{
    struct bytes prefix = bytes_take(key, prefix_size);
    if (!txn->failure && stretch_covers(&txn->stretch, tree, key) &&
        bytes_start_with(txn->stretch.row.key, prefix)) {
        *row = txn->stretch.row;
        return true;
    }
    struct place spare, *place = place_open(txn, tree, &spare);
    bool has_next = place_seek(place, key), is_exact = has_next && bytes_equal(key, place->row.key);
    bool lasts = !txn->writing && !is_exact && !place->is_mended;
    struct bytes end = has_next ? place->row.key : NO_KEY;
    bool found = (is_exact || place_previous(place, !has_next)) && take_row(place, prefix, row);
    if (found && lasts && !place->is_mended)
        txn->stretch = (struct stretch){tree, *row, end};
    place_close(place);
    return found;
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
