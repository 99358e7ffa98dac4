/* Reading and writing the store's B-trees, for the code that owns records. Checking every call for an error
 * would bury that code, so no call here fails: the first error stays with the
 * transaction, later reads find nothing, and the writer throws its changes away.
 *
 * Every row has a checksum (seal.h). A damaged one is such an error, except in the schema's `log_tree`,
 * `blob_tree` and `derived_trees`.
 *
 * What is read lasts until the transaction ends; in the writer, until the command does. */
#pragma once

#include "storage/codec.h"
#include "storage/store.h"

/* Keys are tuples of big-endian 64-bit numbers, unless a tree says otherwise. */
struct key {
    size_t size;
    char data[280];
};

void key_add(struct key *key, struct bytes part);

static inline struct bytes key_bytes(const struct key *key)
{
    return (struct bytes){key->data, key->size};
}

/* A key that lives as long as the enclosing block, as bytes: KEY(owner, id). */
#define KEY(...) key_pack((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
#define NO_KEY ((struct bytes){"", 0})

static inline struct bytes key_pack(uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = htobe64(numbers[i]);
    return (struct bytes){(const char *)numbers, count * sizeof *numbers};
}

/* The number at that index of a key, or of a value made with KEY(); 0 if there is none. */
static inline uint64_t key_number(struct bytes key, size_t index)
{
    uint64_t number = 0;
    if (key.size >= (index + 1) * sizeof number)
        memcpy(&number, key.data + index * sizeof number, sizeof number);
    return be64toh(number);
}

/* `value` may be NULL. */
bool tree_get(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes *value);
void tree_put(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value);
void tree_delete(struct txn *txn, const struct tree *tree, struct bytes key);
void tree_clear(struct txn *txn, const struct tree *tree);
uint64_t tree_count(struct txn *txn, const struct tree *tree);

/* For a key above all others in the tree. Pages are then filled completely, instead of being split in half.
 */
void tree_append(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value);

/* The number that a value made with KEY() starts with; 0 if the key is absent. */
uint64_t tree_number(struct txn *txn, const struct tree *tree, struct bytes key);

/* Puts the key if `present`, and deletes it otherwise. tree_mark() puts an empty value, as an index needs. */
void tree_set(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value, bool present);
void tree_mark(struct txn *txn, const struct tree *tree, struct bytes key, bool present);

/* A record is a value that has a layout (codec.h). */
bool record_get(struct txn *txn, const struct tree *tree, struct bytes key, codec_layout *layout,
                void *record);
void record_put(struct txn *txn, const struct tree *tree, struct bytes key, codec_layout *layout,
                const void *record);
bool record_decode(struct txn *txn, struct bytes value, codec_layout *layout, void *record);

/* Puts the record only if it differs from the stored one, and says whether it did. */
bool record_update(struct txn *txn, const struct tree *tree, struct bytes key, codec_layout *layout,
                   const void *record);

/* Lasts until the next record_encode() or record_put(). */
struct bytes record_encode(struct txn *txn, codec_layout *layout, const void *record);

struct row {
    struct bytes key, value;
};

/* The first row at or after `key`, or the last at or before it, that shares its first `prefix_size` bytes. */
bool tree_seek(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size,
               struct row *row);
bool tree_seek_back(struct txn *txn, const struct tree *tree, struct bytes key, size_t prefix_size,
                    struct row *row);

/* The rows under a prefix, in order. The tree may change meanwhile, and there is nothing to free:
 *     for (struct scan scan = scan_of(txn, &tags_tree, KEY(tag)); scan_next(&scan);)
 *         use(scan.row);
 */
struct scan {
    struct txn *txn;
    const struct tree *tree;
    size_t prefix_size;
    struct key next; /* the least key that has not been seen */
    struct row row;
};

struct scan scan_of(struct txn *txn, const struct tree *tree, struct bytes prefix);
struct scan scan_from(struct txn *txn, const struct tree *tree, struct bytes first, size_t prefix_size);
bool scan_next(struct scan *scan);

/* A record of which the store has just one, kept by name in the meta tree. A transaction decodes it only
 * once, however many commands ask for it. An absent one reads as all zero. */
struct meta_record {
    const char *name;
    size_t size;
    codec_layout *layout;
    bool saved_at_commit; /* commands change what meta_get() returns, and need no meta_set() */
};

void *meta_get(struct txn *txn, const struct meta_record *record);
/* Returns whether the value differs from the stored one. */
bool meta_set(struct txn *txn, const struct meta_record *record, const void *value);

/* Marks the transaction as unsound: an index points nowhere, say. */
void txn_fail(struct txn *txn, const char *what);

/* Inside a command: its time, random bytes that follow from its seed, and what to tell the watchers. */
int64_t txn_now(const struct txn *txn);
bool txn_is_replicated(const struct txn *txn); /* it came through a cluster's stream */
void txn_random(struct txn *txn, void *out, size_t size);
uint64_t txn_random_below(struct txn *txn, uint64_t limit);
void txn_changed(struct txn *txn, unsigned changes);
/* The notice must be in the lasting arena, which lives until the watchers have heard it. */
void txn_queue_notice(struct txn *txn, const struct notice *notice);
struct arena *txn_lasting_arena(struct txn *txn);
/* In a command that makes room, or must come before one that does: it may use the pages that are
 * kept back for a full disk (space.h). */
void txn_use_reserve(struct txn *txn);
/* The schema's `hooks`. */
const void *txn_hooks(const struct txn *txn);
