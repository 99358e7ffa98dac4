/* Two feeds may turn out to be one, as when an old address redirects to a new one that is followed too. A
 * merge moves the old feed's subscriptions to the other, its target, so that the document is fetched once.
 * This decides when feeds merge and part again, and items/handover.h carries that out. A target is never a
 * merged feed itself, so there are no cycles.
 *
 * All but the first two run inside a command. */
#pragma once

#include "poller/poll_report.h"
#include "storage/jobs.h"

/* The other feed that a successful poll has led to, if `feed` should merge into it. */
bool merge_find_target(struct txn *txn, const struct feed *feed, const struct poll_redirects *redirects,
                       struct feed *target);

/* Whether that poll went by way of the address that the target is fetched from, so that its document is the
 * target's too. An address that the target has left, or that of a feed which merged into it, may serve
 * anything. */
bool merge_reached_target(const struct feed *feed, const struct poll_redirects *redirects,
                          const struct feed *target);

/* Whether a feed whose URL is a page may take the URL that the page links to as its own. */
bool merge_may_adopt(struct txn *txn, const struct feed *feed, const char *link);

/* A target that was found by the address that it has moved to takes that as its own. */
void merge_prepare_target(struct txn *txn, struct feed *target, const struct poll_redirects *redirects);

/* These two save the feed, and load it again as the first steps of the job have left it. */
void merge_into(struct txn *txn, struct feed *feed, uint64_t target);
void merge_undo(struct txn *txn, struct feed *feed);

/* After the first poll of `target`, which must be saved: merges the feeds that had moved to its address. */
void merge_moved_feeds(struct txn *txn, const struct feed *target);

/* After a failed poll of `target`: asks for a poll of each feed that merged into it and is still wanted. */
void merge_try_originals(struct txn *txn, uint64_t target);

/* For the schema. */
extern const struct job_type merge_moved_feeds_job, try_originals_job;
