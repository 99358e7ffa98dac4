/* Every document, pushed or polled, enters the store here, so that both obey the same rules of identity,
 * edits and order. A `struct ingest` is a small document, or a part of a large one (see reading.h), as a
 * command carries it. It is prepared on any thread, and the command calls ingest_apply(). */
#pragma once

#include "items/identity.h"
#include "items/item.h"
#include "storage/command.h"

/* What is known, besides its dates, of whether an entry is later than the stored version. */
enum entry_order {
    ORDER_BY_DATES,
    ORDER_AFTER_POLLS, /* it is of the feed's own latest poll, and so later than what earlier polls stored */
    ORDER_AFTER_ALL,   /* another copy of the article has had this edit, although its date went back */
    ENTRY_ORDERS,
};

struct prepared_entry {
    struct listing listing;
    struct version version;
    /* Its serialised fields, either as they are or compressed. A new item's are compressed beforehand. */
    struct bytes members, body;
    enum item_origin origin;

    /* What was decided on a snapshot. */
    uint64_t sequence;    /* of the item or seen id that it stands for; 0 if there is none so far */
    uint64_t template;    /* the signature of an edit that most of its document has, or 0: see template.h */
    bool churn_is_silent; /* most of its document has churned: see revision_is_churn() */
    enum entry_order order;
    bool is_behind_known; /* it is listed after all the entries that are known, and is older than them */

    const struct inherited *inherited; /* set by the writer: another feed's item that it is a copy of */
};

static inline bool prepared_entry_has_text(const struct prepared_entry *entry)
{
    return entry->body.size || entry->members.size;
}

struct deletion {
    uint64_t id_hash;
    int64_t when;
    uint64_t digest_hash; /* of the id that the item has if it came from Miniflux */
};

struct ingest_result {
    struct item_counts items;
    uint64_t news; /* of the added items, those that are no backfill */
    /* An edit had to wait for a recent push to age, or an entry for its date to stay (doubles.h). The same
     * body must be read again later. */
    bool deferred;
    /* Entries were left out as unchanged, but items have been edited since. They must be offered again. */
    bool outdated;
};

struct ingest {
    struct prepared_entry *entries; /* oldest first */
    size_t entry_count;
    struct deletion *deletions;
    size_t deletion_count;

    /* About the whole document. */
    bool several;       /* it has more than one entry */
    bool is_archive;    /* see backfill.h */
    uint64_t known;     /* it has been compared with the feed's events up to this one */
    bool has_left_out;  /* entries that changed nothing then */
    bool has_own_items; /* events after `known` may come from its earlier parts */
    struct ingest_result so_far;
    struct bytes memo; /* the feed's new one (memo.h); empty if it stays */
};

/* Hashes an entry. The result points into it. */
struct prepared_entry ingest_prepare_entry(const struct entry *entry, bool encoding_in_doubt);

/* Prepares a whole document without reading the store, for one that is small. The result lives in `arena`. */
struct ingest ingest_prepare(struct arena *arena, const struct document *document);

/* The document's entries in the order in which they enter the log, and its tombstones. */
const struct entry **ingest_order(struct arena *arena, const struct document *document);
struct deletion *ingest_deletions(struct arena *arena, const struct document *document);

void ingest_layout(struct codec *codec, void *value);

/* Inside a command. The result includes `so_far`. This changes the feed's activity record, so read that again
 * afterwards. With `backfill`, all new items are backfill. */
struct ingest_result ingest_apply(struct txn *txn, uint64_t feed, const struct ingest *ingest,
                                  enum item_via via, bool backfill);

/* For relay.h: changes to one copy of an article, which are not passed on to the others. */

/* Returns the new item's sequence, or 0 if a tombstone keeps it out. */
uint64_t ingest_add_copy(struct txn *txn, uint64_t feed, const struct prepared_entry *entry,
                         enum item_via via, bool backfill);
void ingest_revise_copy(struct txn *txn, const struct item *copy, const struct prepared_entry *entry,
                        enum item_via via);
void ingest_delete_copy(struct txn *txn, const struct item *copy, int64_t when, enum item_via via);

/* Adds an `updated` event, and changes nothing else: some readers have an earlier version from another feed.
 */
void ingest_announce_copy(struct txn *txn, const struct item *copy, struct item_change change,
                          enum item_via via);
