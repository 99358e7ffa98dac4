#include "catalog/rewind.h"

#include "base/memory.h"
#include "catalog/activity.h"
#include "catalog/feeds.h"
#include "catalog/queues.h"
#include "catalog/trees.h"
#include "storage/trees.h"

static void rewind_poll(struct feed_poll *poll, const struct poll_policy *policy, int64_t now)
{
    int64_t ahead = GREATER(poll->last_at - now, 0);
    int64_t *const deadlines[] = {&poll->retry_at, &poll->temporary_until};
    for (size_t i = 0; i < COUNT_OF(deadlines); i++)
        if (*deadlines[i] > now)
            *deadlines[i] = GREATER(*deadlines[i] - ahead, now);
    if (poll->retry_at > now + policy->retry_after_max) /* from its host's hold, with no poll to date it */
        poll->retry_at = 0;
    int64_t *const past[] = {&poll->last_at,     &poll->last_success_at,  &poll->failing_since,
                             &poll->parsed_at,   &poll->unconditional_at, &poll->wanted_at,
                             &poll->prompted_at, &poll->empty_since};
    for (size_t i = 0; i < COUNT_OF(past); i++)
        *past[i] = LESSER(*past[i], now);
}

/* The dates of its items stay: if it is this clock that is wrong, moving them would make the feed look
 * dormant. */
static bool rewind_feed(struct txn *txn, struct job *job)
{
    uint64_t id;
    if (!job_next_row(txn, job, &feeds_tree, &id))
        return false;
    int64_t now = txn_now(txn);
    struct feed feed;
    if (!feeds_get(txn, id, &feed))
        return true;
    if (feed.activity.last_push_at > now)
        activity_note_push(txn, id);
    if (!feed.poll.last_at)
        feed.created_at = LESSER(feed.created_at, now);
    feed.archive.due_at = LESSER(feed.archive.due_at, now);
    rewind_poll(&feed.poll, &txn_policy(txn)->poll, now);
    feeds_reconcile(txn, &feed);
    return true;
}

static bool rewind_hold(struct txn *txn, struct job *job)
{
    uint64_t host_hash;
    if (!job_next_row(txn, job, &host_queues_tree, &host_hash))
        return false;
    due_queue_rewind_hold(txn, (unsigned)job->argument, host_hash);
    return true;
}

const struct job_type rewind_feeds_job = {rewind_feed};
const struct job_type rewind_holds_job = {rewind_hold};

void catalog_rewind(struct txn *txn)
{
    for (uint64_t kind = 0; kind < WORK_KINDS; kind++)
        jobs_add(txn, &rewind_holds_job, KEY(kind), kind);
    jobs_add(txn, &rewind_feeds_job, NO_KEY, 0);
}
