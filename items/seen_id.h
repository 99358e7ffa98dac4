/* An item that is gone must not come back as new while its feed still lists it. A seen id is what remains of
 * an item that retention pruned, or of one whose tombstone came before it. The feed's indexes go on leading
 * to its sequence. Any thread may read. */
#pragma once

#include "items/item.h"
#include "storage/store.h"

/* Early tombstones never had an event, so they are numbered from here. */
#define FIRST_EARLY_TOMBSTONE (UINT64_C(1) << 63)

struct seen_id {
    uint64_t sequence;
    uint64_t feed;
    uint64_t id_hash, alias;
    uint64_t id_reused_by; /* these six are as in `struct item` and its version */
    uint64_t parser;
    struct evidence evidence;
    struct fallback_key format_1_key;
    bool is_foreign;
    enum item_origin origin;
    bool is_outlived;   /* it was lent, and a copy that stood in for it is still kept */
    int64_t deleted_at; /* the date of a tombstone that it has had, or 0 */
    int64_t listed_at;  /* when the feed last listed it; at first, when this record was made */
    int64_t due_at;
};

struct seen_id seen_id_of(const struct item *item, int64_t now);

static inline struct fallback_key seen_id_key(const struct seen_id *seen_id)
{
    return seen_id->format_1_key.hash ? seen_id->format_1_key : evidence_key(&seen_id->evidence);
}

bool seen_id_get(struct txn *txn, uint64_t sequence, struct seen_id *seen_id);

/* When it may be forgotten, unless the feed still lists it. */
int64_t seen_id_expiry(struct txn *txn, const struct seen_id *seen_id);

/* Inside a command. */
void seen_id_put(struct txn *txn, const struct seen_id *seen_id);

/* Stores it, and schedules a review at its expiry. */
void seen_id_keep(struct txn *txn, struct seen_id *seen_id);

/* Deletes it, with its rows in the feed's indexes. */
void seen_id_forget(struct txn *txn, const struct seen_id *seen_id);
