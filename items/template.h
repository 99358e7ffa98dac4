/* When a site gains a footer or renames its author, every entry is edited, and no article has changed. This
 * recognises such an edit by its being the same in most of a document. It writes nothing, so it runs on a
 * snapshot or in a command. */
#pragma once

#include "items/ingest.h"

enum {
    /* The fewest entries whose edits show a habit of the feed rather than a correction. */
    HABIT_ENTRIES = 3,
};

/* Sets `template` in all entries, if there is one. They have been matched, and the document had `unchanged`
 * more, which changed nothing in their items. */
void template_find(struct txn *txn, const struct ingest *ingest, enum item_via via, int64_t now,
                   size_t unchanged);
