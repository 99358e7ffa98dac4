/* A request for erasure must leave nothing behind: no address, item, event or token. Both kinds are jobs, so
 * any amount can go, a crash only delays them, and the store is consistent after each step. Each command
 * gives as `id` the job that is left, or 0 if all is gone already. ERROR_NOT_FOUND if there was nothing to
 * erase. */
#pragma once

#include "storage/jobs.h"

/* A feed, with its subscriptions, items and events. Its subscribers get `unsubscribed`, and its hub is told.
 */
struct delete_feed_command {
    uint64_t feed;
};
extern const struct command_type delete_feed_command_type;

/* A subscriber, with its subscriptions, tokens, webhooks and the events that name it, and each feed that it
 * follows or once followed, unless someone else follows that. */
struct purge_command {
    const char *subscriber;
};
extern const struct command_type purge_command_type;

extern const struct job_type delete_feed_job, purge_job;
