#include "items/feed_bytes.h"

#include "base/memory.h"
#include "catalog/activity.h"
#include "catalog/trees.h"
#include "items/event_log.h"

/* A feed is counted in one go, since ingest would change it in between. Each item counts at its last event.
 */
static bool count_next_feed(struct txn *txn, struct job *job)
{
    uint64_t feed, sequences[TAIL_EVENTS], after = 0;
    if (!job_next_row(txn, job, &activity_tree, &feed))
        return false;
    struct activity activity;
    struct event event;
    struct item item;
    activity_get(txn, feed, &activity);
    activity.counts.bytes = 0;
    for (size_t count; (count = event_log_of_feed(txn, feed, after, true, sequences, COUNT_OF(sequences)));
         after = sequences[count - 1]) {
        job->extra_steps += count;
        for (size_t i = 0; i < count; i++)
            if (event_log_get(txn, sequences[i], &event, &item) && item.last_sequence == event.sequence)
                activity.counts.bytes += event_log_body_size(txn, item.sequence);
    }
    activity_put(txn, feed, &activity);
    return true;
}

const struct job_type count_bytes_job = {count_next_feed};

void feed_bytes_begin_count(struct txn *txn)
{
    if (!txn_totals(txn)->counts_bytes)
        jobs_add(txn, &count_bytes_job, NO_KEY, 0);
    txn_totals(txn)->counts_bytes = true;
}
