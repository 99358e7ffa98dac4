#include "poller/routine.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/feeds.h"
#include "catalog/totals.h"

#define LONGEST_DELAY MINUTE
/* A small catalog has little to save, so it is kept fresher. */
#define DELAY_PER_FEED (SECOND / 100)

static bool names_same_hubs(const struct feed_push *push, const struct poll_response *response)
{
    if (!string_is_empty(response->topic) && !string_equal(response->topic, push->topic))
        return false;
    if (!response->has_hubs)
        return true;
    bool same = response->hub_count == push->hub_count;
    for (size_t i = 0; same && i < push->hub_count; i++)
        same = string_equal(response->hubs[i], push->hubs[i]);
    return same;
}

/* A detail tells of something unusual, such as a redirect or a retry. */
static bool finds_nothing(const struct poll_report_command *report)
{
    return (report->outcome == POLLED_NOT_MODIFIED || report->outcome == POLLED_UNCHANGED) &&
           !report->postponed && string_is_empty(report->detail);
}

static bool is_scheduled_and_well(const struct feed *feed)
{
    const struct feed_poll *poll = &feed->poll;
    return !feed_is_asked_for(feed) && !poll->wanted_at && !poll->failing_since && !poll->backfill;
}

int64_t routine_delay(struct txn *txn, const struct poll_report_command *report)
{
    struct feed feed;
    if (!finds_nothing(report) || !feeds_get(txn, report->feed, &feed) || !is_scheduled_and_well(&feed) ||
        !names_same_hubs(&feed.push, &report->response))
        return 0;
    /* The report itself may shorten the interval, by its Cache-Control, but not below the policy's minimum.
     */
    const struct poll_policy *policy = &txn_policy(txn)->poll;
    int64_t interval = LESSER(feed.poll.plan.interval, LESSER(policy->active_min, policy->active_min_few));
    return LESSER(LESSER(interval / 2, LONGEST_DELAY), (int64_t)txn_totals(txn)->feeds * DELAY_PER_FEED);
}
