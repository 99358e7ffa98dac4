/* Feeds that merge have usually stored the same articles, each feed under keys of its own. Those items are
 * copies of one article. Each points to one of them, the original, so that one more costs the same however
 * many there are. A pruned item stays a copy for as long as its seen id lasts. Any thread may read.
 *
 * handover.h finds the copies, relay.h keeps them up to date, and view.h shows a reader one of them. */
#pragma once

#include "items/identity.h"
#include "items/seen_id.h"

struct copy {
    uint64_t sequence, feed;
    bool is_kept; /* it has its `item`; if not, its `seen_id` */
    struct item item;
    struct seen_id seen_id;
};

/* Loads any item or seen id, whether or not it has copies. */
bool copy_get(struct txn *txn, uint64_t sequence, struct copy *copy);

/* What the rules of identity need to compare it with another feed's items. */
struct listing copy_listing(struct txn *txn, const struct copy *copy);

bool copies_exist(struct txn *txn, uint64_t sequence);

/* The same for all copies of one article, and for no other item. */
uint64_t copies_original(struct txn *txn, uint64_t sequence);

/* The copies of that item's article, itself included, oldest first. Start with `copy->sequence` 0. */
bool copies_next(struct txn *txn, uint64_t sequence, struct copy *copy);

/* The copy that a feed has of that item's article, or 0. An item without copies is in no feed. */
uint64_t copies_in_feed(struct txn *txn, uint64_t sequence, uint64_t feed);

/* Inside a command. */

/* The two are one article, and so are the copies that each has. */
void copies_link(struct txn *txn, uint64_t first, uint64_t second);

/* When its seen id is forgotten. */
void copies_forget(struct txn *txn, uint64_t sequence, uint64_t feed);

/* For the schema. */
void copies_verify(struct verifier *verifier);
