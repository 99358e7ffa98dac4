/* A polled feed is mostly unchanged, and matching a large document would hold up the writer for seconds. So a
 * plan judges the whole document against a snapshot, on the caller's thread. It is private to items/: see
 * reading.h. */
#pragma once

#include "items/memo.h"

struct plan_scope {
    uint64_t feed;
    enum item_via via;
    bool is_second_hand;  /* as in `struct reading` */
    bool keeps_unchanged; /* otherwise entries that change nothing are left out */
};

/* Makes all that the writer has to see of the document. The plan points into it, and lives in `arena` like
 * it. False if the text of skipped entries is needed: the memo has then forgotten those, so parse the body
 * again. */
bool plan_make(struct arena *arena, struct txn *txn, const struct plan_scope *scope,
               const struct document *document, struct memo *memo, struct ingest *plan);
