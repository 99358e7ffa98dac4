/* Two feeds may turn out to be one, as when an old address redirects to a new one that is followed too. A
 * merge moves the old feed's subscriptions to the other, its target, so that the document is fetched
 * once. A target is never a merged feed itself, so there are no chains or cycles.
 *
 * All but merge_find_target() runs inside a command. The caller passes the `feed` to feeds_reconcile()
 * afterwards; other feeds are saved here. */
#pragma once

#include "poller/poll_report.h"

/* The other feed that a successful poll has led to, if `feed` should merge into it. */
bool merge_find_target(struct txn *txn, const struct feed *feed, const struct poll_redirects *redirects,
                       struct feed *target);

/* Whether a feed whose URL is a page may take the URL that the page links to as its own. */
bool merge_may_adopt(struct txn *txn, const struct feed *feed, const char *link);

void merge_into(struct txn *txn, struct feed *feed, struct feed *target);

/* The subscriptions that came from a merged feed go back to it. */
void merge_undo(struct txn *txn, struct feed *feed);

/* After a failed poll of `target`: asks for a poll of each feed that merged into it and is still wanted. */
void merge_try_originals(struct txn *txn, uint64_t target);
