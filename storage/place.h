/* A damaged key hides more than its own row: it sends LMDB's binary search the wrong way, and "not found" is
 * then a lie. A place is a cursor that believes only keys whose seals fit. It says that a key is absent only
 * when it has seen two such keys, side by side, around the gap. All of tree.h reads and writes through one.
 * For the files of storage/. */
#pragma once

#include "storage/internal.h"

struct place {
    struct txn *txn;
    const struct tree *tree;
    MDB_cursor *cursor; /* NULL if the tree cannot be read, or does not exist yet */

    struct row row; /* as stored, so with its seal; in the writer it lasts until the next write */
    bool is_on_row;
    bool is_sealed;
    bool is_trusted; /* its key and size can be believed */
    bool is_checked; /* so can its value */
    bool is_mended;  /* `row` is a copy, without a bit that is flipped in the file */

    /* A reader's, until it moves: no row lies between this key and `row`, or the tree's end. */
    bool knows_gap;
    struct bytes gap_start; /* empty at the start of the tree */

    bool was_misled; /* LMDB's own search goes astray here, so it would also write to the wrong place */
};

/* A reader has one place in each tree, which stays where it was last used. The writer's lasts for one
 * operation, so that no other write has to move it, and lives in `spare`. */
struct place *place_open(struct txn *txn, const struct tree *tree, struct place *spare);
void place_close(struct place *place);

/* Takes one of LMDB's steps, to a row that may not be trusted. False at the end, or after a failure. */
bool place_move(struct place *place, MDB_cursor_op step);

/* Each goes to a trusted row: the first at or after `key`, the one with that key, the next, or the previous.
 * Damage that may hide a nearer row is noted, and in most trees it fails the transaction. */
bool place_seek(struct place *place, struct bytes key);
bool place_find(struct place *place, struct bytes key);
bool place_next(struct place *place);
bool place_previous(struct place *place, bool from_end);

/* Whether the trusted row's value is as it was written. Damage is noted. */
bool place_is_sound(struct place *place);

/* The same, and in most trees damage fails the transaction. */
bool place_check(struct place *place);

/* The row's value without its seal. */
struct bytes place_value(const struct place *place);

/* For the writer. */

/* Finds the key, and takes its row off the ledger, since it is about to be replaced or deleted. */
bool place_vacate(struct place *place, struct bytes key);
void place_delete(struct place *place);
/* Seals the row, stores it and adds it to the ledger. Returns LMDB's result. */
int place_write(struct place *place, struct row row, unsigned flags);
