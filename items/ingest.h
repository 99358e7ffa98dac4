/* Every document, pushed or polled, enters the store here, so that both obey the same rules of identity,
 * edits and order. The costly part, ingest_prepare(), runs on any thread; its result travels in a command,
 * which calls ingest_apply(). */
#pragma once

#include "items/item.h"
#include "storage/command.h"

struct prepared_entry {
    uint64_t id_hash;
    struct version version;
    struct bytes body; /* compressed; empty if the store had this very version when it was prepared */
};

struct deletion {
    uint64_t id_hash;
    int64_t when;
};

/* A document as a command carries it. */
struct ingest {
    struct prepared_entry *entries; /* oldest first */
    size_t entry_count;
    struct deletion *deletions;
    size_t deletion_count;
    bool encoding_in_doubt; /* as in `struct document` */
};

/* Hashes, sorts and compresses, before the writer's queue. With a snapshot, bodies that the feed already has
 * are left out: worth it for a poll. `txn` may be NULL. The result lives in `arena`. */
struct ingest ingest_prepare(struct arena *arena, struct txn *txn, uint64_t feed,
                             const struct document *document);

void ingest_layout(struct codec *codec, void *value);

struct ingest_result {
    struct item_counts items;
    bool deferred; /* an edit had to wait for a recent push to age: the same body must be read again later */
};

/* Inside a command. This changes the feed's activity record, so read that again afterwards. */
struct ingest_result ingest_apply(struct txn *txn, uint64_t feed, const struct ingest *ingest,
                                  enum item_via via, bool backfill);
