/* A new tier, a blocked domain or other settings can change a million feeds. These functions make such
 * changes as background jobs. They run inside a command. Save any feed that you have changed before calling
 * one: they reload feeds, and would overwrite yours. */
#pragma once

#include "storage/jobs.h"

/* Reconciles the feeds of a domain and all below it, or with "" every feed. */
void sweep_feeds(struct txn *txn, const char *domain);
/* After a subscriber's tier or activity has changed. */
void sweep_recount_subscriber(struct txn *txn, const char *name);
/* Ends the subscriptions that a subscriber has at this moment. */
void sweep_end_subscriptions(struct txn *txn, const char *name);

extern const struct job_type reconcile_feeds_job, recount_subscriber_job, end_subscriptions_job;
