/* What a feed says of itself can be large and seldom changes, while every poll rewrites the feed's record. So
 * it has a record of its own, which is written only when it differs. Any thread may read it; its strings
 * point into the transaction. */
#pragma once

#include "parser/metadata.h"
#include "storage/tree.h"

/* One lookup, and nothing is copied. All is empty for a feed that was never read. */
struct feed_metadata feed_metadata_get(struct txn *txn, uint64_t feed);

void feed_metadata_layout(struct codec *codec, void *value);

/* Inside a command. */

/* If the document was cut short, the fields that it lacks keep their stored values. */
void feed_metadata_put(struct txn *txn, uint64_t feed, struct feed_metadata metadata, bool cut_short);

/* Format 1 kept the title and home page in the feed's record. Call this before rewriting that `record`. */
void feed_metadata_migrate(struct txn *txn, uint64_t feed, struct bytes record);
