/* The rules of identity need a feed's items, of which there may be millions. This fetches the few that can
 * matter, and applies the rules: the items that the indexes give for each entry's id and fallback key and, if
 * that leaves a question open, the feed's latest. It writes nothing, so it runs on a snapshot or in a
 * command. */
#pragma once

#include "items/ingest.h"

struct candidate_scope {
    uint64_t feed;
    enum item_via via;
    bool several;   /* the whole document has more than one entry */
    uint64_t after; /* items up to this sequence have been ruled out already */
    /* Earlier steps of this document have added items. Another of its entries must not be taken for one of
     * those, so an item that came as this document does, by push or by poll, matches only by its id. */
    bool has_own_items;
    uint64_t from_feed;        /* not 0: the entries are the items of this other feed, which is merging */
    const struct arena *owner; /* of the entries, if the work counts against its budget; or NULL */
};

/* Sets the `sequence` of each entry that has none and stands for an item or a seen id of the feed. */
void candidates_pair(struct txn *txn, const struct candidate_scope *scope, struct prepared_entry *entries,
                     size_t count);

/* A stored id without what parser/item/entry_id.h has added to it. Empty if all of it is derived. */
struct bytes candidate_own_id(const char *stored);

/* The evidence of an item, which for one of format 1 is worked out from its text. */
struct evidence candidate_evidence(struct txn *txn, const struct item *item);
