/* The one way in for items, by push or by poll: identity, edits and order are decided here. */
#pragma once

#include "items/item.h"
#include "storage/command.h"

struct prepared_entry {
    uint64_t name;
    struct version version;
    struct bytes body; /* compressed; empty if the store had this very version when it was prepared */
};

struct deletion {
    uint64_t name;
    int64_t when;
};

/* A document as a command carries it. */
struct ingest {
    struct prepared_entry *entries; /* oldest first */
    size_t entry_count;
    struct deletion *deletions;
    size_t deletion_count;
};

/* Hashes, sorts and compresses, before the queue. With a snapshot, bodies that the feed already has are left
 * out: worth it for a poll. `txn` may be NULL. The result lives in `arena`. */
struct ingest ingest_prepare(struct arena *arena, struct txn *txn, uint64_t feed,
                             const struct document *document);

void ingest_layout(struct codec *codec, void *value);

struct ingest_result {
    struct item_counts items;
    bool deferred; /* an edit had to wait for a recent push to age: the same body must be read again later */
};

/* Inside a command. Stores the feed's activity too: a feed in hand needs it again, from activity_get(). */
struct ingest_result ingest_apply(struct txn *txn, uint64_t feed, const struct ingest *ingest,
                                  enum item_via via, bool backfill);
