/* A damaged record is met again at every read. The store remembers those that it has met, so that each is
 * logged and counted once, and so that its owner can have it written again. This is kept in memory, since
 * damage belongs to one node's disk. Any thread may call. */
#pragma once

#include "storage/tree.h"

struct record_name {
    char text[96];
};

/* Such as "feed 7". It never shows a hash or a token from the key. */
struct record_name damage_name(const struct txn *txn, const struct tree *tree, struct bytes key);

/* Logs and counts the record, unless it is known. The transaction stays sound. */
void damage_note(struct txn *txn, const struct tree *tree, struct bytes key);

/* The same, and the transaction fails with an error that names the record. */
void damage_fail(struct txn *txn, const struct tree *tree, struct bytes key);

/* Whether it has been noted, and not written since. The rows of a blob count as one record. */
bool damage_is_known(struct txn *txn, const struct tree *tree, struct bytes key);

/* Whether any record is. */
bool damage_exists(const struct txn *txn);

/* For the writer, which has replaced or deleted the record. */
void damage_forget(struct txn *txn, const struct tree *tree, struct bytes key);

struct damaged_record {
    const struct tree *tree;
    uint64_t number; /* that its key starts with */
    uint64_t key_hash;
    int64_t noted_at;
};

/* Steps through the known ones. Start with a `position` of 0. */
bool damage_next(struct txn *txn, size_t *position, struct damaged_record *record);
