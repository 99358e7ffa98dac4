/* Feeds whose addresses turn out to lead to the same place. A merge moves subscriptions and nothing else.
 * No feed is ever merged into one that is merged itself, so there are neither chains nor cycles.
 *
 * All of this runs inside a command. The caller settles the `feed` that it has in hand; others are settled
 * here. */
#pragma once

#include "poller/polled.h"

/* The other feed that a successful poll has led to, if `feed` should merge into it. */
bool merge_find_target(struct txn *txn, const struct feed *feed, const struct polled_route *route,
                       struct feed *target);

/* Whether a feed whose URL is a page may take the URL that the page links to as its own. */
bool merge_may_adopt(struct txn *txn, const struct feed *feed, const char *link);

void merge_into(struct txn *txn, struct feed *feed, struct feed *target);

/* The subscriptions that came from a merged feed go back to it. */
void merge_undo(struct txn *txn, struct feed *feed);

/* A poll of `target` has failed: asks for one of each feed that its subscriptions came from. */
void merge_try_originals(struct txn *txn, uint64_t target);
