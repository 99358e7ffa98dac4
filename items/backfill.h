/* A new item is not always news: feeds lengthen their lists, pin old posts and bring their archives back.
 * These rules say which new items are backfill, and docs/identity.md explains them by example. They write
 * nothing, so they run on a snapshot or in a command. */
#pragma once

#include "items/ingest.h"

/* For a polled document whose entries have been matched: sets their `is_behind_known`. `sources` are the
 * same entries as they were parsed. */
void backfill_mark_behind_known(struct ingest *ingest, const struct entry **sources);

/* Whether so many of the entries are both unknown and old that they are an archive. */
bool backfill_is_archive(struct txn *txn, uint64_t feed, const struct ingest *ingest, int64_t now);

/* What the rules need to know of a feed and a document, before any of its entries is stored. */
struct backfill_case {
    struct txn *txn;
    uint64_t feed;
    enum item_via via;
    bool is_first_fetch;
    bool several; /* the document has more than one entry */
    bool is_archive;
    int64_t newest_date; /* of the feed's items */
};

/* Inside a command, before it stores the feed's record of this poll. */
bool backfill_holds(const struct backfill_case *document, const struct prepared_entry *entry);
