#include "storage/place.h"

#include "storage/ledger.h"
#include "storage/seal.h"

static bool succeeded(struct place *place, int result)
{
    if (result && result != MDB_NOTFOUND)
        txn_set_failure(place->txn, result, place->tree->name);
    return result == 0;
}

static uint64_t tag_of(const struct place *place)
{
    return place->txn->environment->tags[place->tree->number];
}

struct place *place_open(struct txn *txn, const struct tree *tree, struct place *spare)
{
    struct place *place = txn->places[tree->number];
    if (place && place->cursor)
        return place;
    if (!place)
        place =
            txn->writing ? spare : (txn->places[tree->number] = ARENA_NEW(&txn->lasting, struct place, 1));
    *place = (struct place){.txn = txn, .tree = tree};
    MDB_dbi handle = txn->environment->trees[tree->number];
    if (txn->environment->is_broken[tree->number])
        damage_fail(txn, tree, NO_KEY);
    if (!txn->failure && handle)
        succeeded(place, mdb_cursor_open(txn->lmdb, handle, &place->cursor));
    return place;
}

void place_close(struct place *place)
{
    if (place->txn->writing && place->cursor)
        mdb_cursor_close(place->cursor);
}

static bool is_expendable(const struct place *place)
{
    const struct schema *schema = place->txn->environment->schema;
    return place->tree == schema->log_tree || place->tree == schema->blob_tree ||
           schema_is_derived(schema, place->tree);
}

/* A node that went on without a row which its peers have would decide otherwise than they do. Whoever reads a
 * blob sees that it is incomplete, and judges that. */
static void meet_damage(struct place *place, struct bytes key)
{
    struct txn *txn = place->txn;
    if (!is_expendable(place) || (txn->replicated && place->tree == txn->environment->schema->log_tree))
        damage_fail(txn, place->tree, key);
    else
        damage_note(txn, place->tree, key);
}

/* A row of the log is checked whole at once, so that one which cannot be mended is simply stepped over. */
static void inspect(struct place *place)
{
    struct txn *txn = place->txn;
    uint64_t tag = tag_of(place);
    place->is_sealed = txn_seals(txn, place->tree, place->row.key);
    place->is_mended = false;
    place->is_checked = !place->is_sealed || place->tree == txn->environment->schema->log_tree;
    place->is_trusted = !place->is_sealed ||
                        (place->is_checked ? seal_fits(tag, place->row) : seal_fits_key(tag, place->row));
    if (place->is_trusted || !is_expendable(place))
        return;
    place->is_trusted = place->is_mended =
        (seal_fits_key(tag, place->row) ? seal_mend_value : seal_mend_key)(&txn->arena, tag, &place->row);
    if (place->is_mended)
        damage_note(txn, place->tree, place->row.key);
}

static bool move(struct place *place, MDB_cursor_op step, struct bytes wanted)
{
    MDB_val key = to_lmdb(wanted), value;
    place->knows_gap = false;
    place->is_on_row = place->cursor && !place->txn->failure &&
                       succeeded(place, mdb_cursor_get(place->cursor, &key, &value, step));
    if (!place->is_on_row)
        return false;
    place->row = (struct row){from_lmdb(key), from_lmdb(value)};
    inspect(place);
    return true;
}

bool place_move(struct place *place, MDB_cursor_op step)
{
    return move(place, step, NO_KEY);
}

/* The writer stores a mended row at once. Its place is then lost, and it has to search again. */
static bool must_start_over(struct place *place)
{
    if (!place->is_mended || !place->txn->writing)
        return false;
    MDB_val key = to_lmdb(place->row.key), value = to_lmdb(place->row.value);
    if (succeeded(place, mdb_cursor_del(place->cursor, 0)))
        succeeded(place, mdb_put(place->txn->lmdb, mdb_cursor_dbi(place->cursor), &key, &value, 0));
    damage_forget(place->txn, place->tree, place->row.key);
    place->is_mended = false;
    return true;
}

struct search {
    bool is_on_row;
    bool has_doubt; /* rows that cannot be trusted lie where the key would be */
    struct bytes doubted;
};

/* Goes back to a trusted row below the key, and from there forward to the first that is not below it. In a
 * sound tree that is one step each way. False if it must start over. */
static bool walk_to(struct place *place, struct bytes key, struct search *search)
{
    bool on = search->is_on_row;
    for (on = place_move(place, on ? MDB_PREV : MDB_LAST); on; on = place_move(place, MDB_PREV)) {
        if (must_start_over(place))
            return false;
        if (place->is_trusted && key_compare(place->row.key, key) < 0)
            break;
        place->was_misled |= place->is_trusted;
    }
    place->gap_start = on ? place->row.key : NO_KEY;
    bool is_plain = !place->txn->writing && !place->is_mended;
    for (on = place_move(place, on ? MDB_NEXT : MDB_FIRST); on; on = place_move(place, MDB_NEXT)) {
        if (must_start_over(place))
            return false;
        if (place->is_trusted && key_compare(place->row.key, key) >= 0)
            break;
        place->was_misled |= place->is_trusted;
        search->has_doubt = !place->is_trusted;
        search->doubted = place->row.key;
        is_plain = false;
    }
    place->knows_gap = is_plain && !place->is_mended;
    search->is_on_row = on;
    search->has_doubt &= !on || !bytes_equal(place->row.key, key);
    return true;
}

static struct search search_for(struct place *place, struct bytes key)
{
    for (;;) {
        struct search search = {.is_on_row = move(place, key.size ? MDB_SET_RANGE : MDB_FIRST, key)};
        place->was_misled = false;
        if (search.is_on_row && must_start_over(place))
            continue;
        if ((search.is_on_row && place->is_trusted && bytes_equal(place->row.key, key)) ||
            walk_to(place, key, &search))
            return search;
    }
}

static bool is_at(const struct place *place, struct bytes key)
{
    return place->is_on_row && place->is_trusted && !place->is_mended &&
           key_compare(place->row.key, key) == 0;
}

/* Readers mostly want the row that they are at, or the one with the next number, and that needs no search. */
static bool reach_nearby(struct place *place, struct bytes key)
{
    if (place->txn->writing || place->txn->failure || !place->is_on_row || place->is_mended ||
        key.size != sizeof(uint64_t) || place->row.key.size != key.size)
        return false;
    uint64_t at = key_number(place->row.key, 0), wanted = key_number(key, 0);
    if (wanted == at + 1 || wanted == at - 1)
        place_move(place, wanted > at ? MDB_NEXT : MDB_PREV);
    return is_at(place, key);
}

/* A page asks of each item whether it has copies and the like, and most have none. */
static bool is_in_known_gap(const struct place *place, struct bytes key)
{
    return place->knows_gap && key_compare(place->gap_start, key) < 0 &&
           (!place->is_on_row || key_compare(key, place->row.key) <= 0);
}

bool place_seek(struct place *place, struct bytes key)
{
    if (is_in_known_gap(place, key))
        return place->is_on_row && !place->txn->failure;
    if (reach_nearby(place, key))
        return true;
    struct search search = search_for(place, key);
    if (search.has_doubt)
        meet_damage(place, search.doubted);
    return search.is_on_row && !place->txn->failure;
}

bool place_find(struct place *place, struct bytes key)
{
    return key.size && place_seek(place, key) && bytes_equal(place->row.key, key);
}

static bool step_to_trusted(struct place *place, MDB_cursor_op first, MDB_cursor_op further)
{
    bool on = place_move(place, first);
    for (; on && !place->is_trusted; on = place_move(place, further))
        meet_damage(place, place->row.key);
    return on;
}

bool place_next(struct place *place)
{
    return step_to_trusted(place, MDB_NEXT, MDB_NEXT);
}

bool place_previous(struct place *place, bool from_end)
{
    return step_to_trusted(place, from_end ? MDB_LAST : MDB_PREV, MDB_PREV);
}

bool place_is_sound(struct place *place)
{
    place->is_checked = place->is_checked || seal_fits_value(tag_of(place), place->row);
    if (!place->is_checked)
        damage_note(place->txn, place->tree, place->row.key);
    return place->is_checked;
}

bool place_check(struct place *place)
{
    if (place_is_sound(place))
        return true;
    meet_damage(place, place->row.key);
    return false;
}

struct bytes place_value(const struct place *place)
{
    return bytes_skip(place->row.value, place->is_sealed ? SEAL_SIZE : 0);
}

bool place_vacate(struct place *place, struct bytes key)
{
    bool found = place_find(place, key);
    if (place->was_misled)
        damage_fail(place->txn, place->tree, NO_KEY);
    if (!found || place->txn->failure)
        return false;
    if (place->is_sealed) {
        struct tally *tally = txn_change_tally(place->txn, place->tree);
        tally->sum -= seal_checksum(place->row);
        tally->flags |= place_is_sound(place) ? 0 : TALLY_SUM_UNKNOWN;
    }
    damage_forget(place->txn, place->tree, key);
    return true;
}

void place_delete(struct place *place)
{
    succeeded(place, mdb_cursor_del(place->cursor, 0));
}

int place_write(struct place *place, struct row row, unsigned flags)
{
    struct txn *txn = place->txn;
    bool seals = txn_seals(txn, place->tree, row.key);
    if (!place->cursor || txn->failure)
        return 0;
    MDB_val key = to_lmdb(row.key), value = to_lmdb(row.value.size ? row.value : NO_KEY);
    if (!seals)
        return mdb_cursor_put(place->cursor, &key, &value, flags);

    /* The value may point into the page that is about to change, so it is sealed aside. */
    txn->sealed.size = 0;
    value = (MDB_val){SEAL_SIZE + row.value.size, buffer_reserve(&txn->sealed, SEAL_SIZE + row.value.size)};
    seal_write(value.mv_data, tag_of(place), row);
    uint32_t checksum = seal_checksum((struct row){row.key, from_lmdb(value)});
    int failure = mdb_cursor_put(place->cursor, &key, &value, flags);
    if (!failure)
        txn_change_tally(txn, place->tree)->sum += checksum;
    return failure;
}
