/* The rules of identity (identity.h) compare each entry with a feed's items, of which there may be millions.
 * This fetches the few candidates that can matter, and applies the rules to them. Candidates are the items
 * that the indexes give for an entry's id and fallback key. If those leave an entry in doubt, the feed's
 * latest items join them. It writes nothing, so it runs on a snapshot or in a command. */
#pragma once

#include "items/ingest.h"

struct candidate_scope {
    uint64_t feed;
    enum item_via via;
    bool several;   /* the whole document has more than one entry */
    uint64_t after; /* items up to this sequence have been ruled out already */
    /* Earlier steps of this document have added items, and a later entry of it must not be taken for one of
     * them. So if the document is a push, pushed items match only by their id; and if it is a poll, polled
     * items do. */
    bool has_own_items;
    uint64_t from_feed;        /* not 0: the entries are the items of this other feed, which is merging */
    const struct arena *owner; /* of the entries, if the work counts against its budget; or NULL */
};

/* Where an entry stands for an item or a seen id of the feed, sets the entry's `sequence` to that one's.
 * Entries that have a sequence already are left alone. */
void candidates_pair(struct txn *txn, const struct candidate_scope *scope, struct prepared_entry *entries,
                     size_t count);

/* A stored id without what parser/item/entry_id.h has added to it. Empty if all of it is derived. */
struct bytes candidate_own_id(const char *stored);

/* The evidence of an item, which for one of format 1 is worked out from its text. */
struct evidence candidate_evidence(struct txn *txn, const struct item *item);
