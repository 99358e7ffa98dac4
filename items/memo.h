/* A changed feed is mostly entries that it had before. A feed's memo keeps what reading its last document
 * gave for each entry, all but the text, under a hash of the entry's bytes. The parser then skips those
 * entries, and the rules of identity get from the memo exactly what they would have got from the parser.
 *
 * A memo says nothing about the store, so nothing that happens to items can make it wrong. One thread at a
 * time. */
#pragma once

#include "items/ingest.h"

struct memo {
    struct known_entries known; /* for `struct document_source` */
    uint64_t hash;              /* of its stored form */
    struct arena arena;
};

/* An empty one if the feed has none. The caller calls memo_free(). */
struct memo memo_load(struct txn *txn, uint64_t feed);
void memo_free(struct memo *memo);

/* Stands in for ingest_prepare_entry(). The result has no text, and of its version only the parser. */
struct prepared_entry memo_prepare_entry(const struct entry *skipped);

/* Whether the item has all that the skipped entry says, so that its text is not needed. */
bool memo_entry_is_stored(const struct entry *skipped, const struct item *item);

/* Has the parser read that entry next time. */
void memo_forget(struct memo *memo, const struct entry *skipped);

/* The stored form of a document's memo, given its entries as they are in ingest_order(). Empty if the feed's
 * memo is to stay. */
struct bytes memo_make(struct arena *arena, const struct memo *before, const struct document *document,
                       const struct entry **sources, const struct prepared_entry *entries);
