#include "poller/schedule.h"

#include "base/clock.h"
#include "base/memory.h"

/* Polls twice for each item that the feed is expected to publish. A long silence raises the expected gap, so
 * polling slows down after a burst. Only successful polls count as evidence of silence. */
static int64_t active_interval(const struct poll_policy *policy, const struct feed *feed)
{
    const struct feed_activity *activity = &feed->activity;
    int64_t silence =
        feed->poll.last_success_at - (activity->newest_date ? activity->newest_date : feed->created_at);
    int64_t learnt = GREATER(activity->usual_gap, silence / 2) / 2 / MINUTE * MINUTE;
    int64_t asked = GREATER(feed->poll.cache_for, feed->poll.ttl);
    int64_t least = feed->readers.active < policy->few ? policy->active_min_few : policy->active_min;
    return LESSER(GREATER(GREATER(learnt, asked), least), policy->active_max);
}

static struct poll_plan plan_of(enum poll_reason reason, int64_t interval)
{
    return (struct poll_plan){.reason = reason, .interval = interval};
}

static struct poll_plan choose_interval(const struct poll_policy *policy, const struct feed *feed,
                                        int64_t now)
{
    const struct feed_poll *poll = &feed->poll;
    int64_t succeeded_at = poll->last_success_at ? poll->last_success_at : poll->failing_since;
    int64_t failing = poll->failing_since ? now - succeeded_at : 0;
    int64_t dormant = now - (feed->activity.last_new_at ? feed->activity.last_new_at : feed->created_at);

    if (feed->blocked)
        return plan_of(POLL_BLOCKED, 0);
    if (!feed->readers.active)
        return plan_of(POLL_NO_READERS, 0);
    if (feed->fixed_interval)
        return plan_of(POLL_FIXED, feed->fixed_interval);
    if (failing >= policy->year)
        return plan_of(POLL_FAILING_YEAR, policy->year_interval);
    if (failing >= policy->month)
        return plan_of(POLL_FAILING_MONTH, policy->month_interval);
    if (feed->readers.boosting)
        return plan_of(POLL_BOOSTED, policy->boosted);
    if (feed->push.state == PUSH_ACTIVE)
        return plan_of(POLL_PUSH_FALLBACK, policy->push_fallback);
    if (feed->readers.pro)
        return plan_of(POLL_PRO, LESSER(active_interval(policy, feed), policy->pro));
    if (dormant >= policy->year)
        return plan_of(POLL_DORMANT_YEAR, policy->year_interval);
    if (dormant >= policy->month)
        return plan_of(POLL_DORMANT_MONTH, policy->month_interval);
    return plan_of(POLL_ACTIVE, active_interval(policy, feed));
}

/* Each try may crash the server again, so not even a push shortens this wait. */
static int64_t wait_after_crashes(const struct poll_policy *policy, const struct feed_poll *poll,
                                  int64_t interval)
{
    int64_t wait = GREATER(interval, HOUR);
    for (uint64_t i = 0; i < poll->crash_failures && wait < policy->year_interval; i++)
        wait = LESSER(2 * wait, policy->year_interval);
    return wait;
}

struct poll_plan schedule_next(const struct poll_policy *policy, const struct feed *feed, int64_t now)
{
    const struct feed_poll *poll = &feed->poll;
    struct poll_plan plan = choose_interval(policy, feed, now);
    if (!plan.interval)
        return plan;

    int64_t jitter = plan.interval / 10 * (int64_t)poll->jitter / SCHEDULE_JITTERS;
    plan.next_at = poll->last_at ? poll->last_at + plan.interval + jitter : feed->created_at;
    if (poll->wanted_at)
        plan.next_at = LESSER(plan.next_at, poll->wanted_at);
    if (poll->crash_failures)
        plan.next_at = poll->last_at + wait_after_crashes(policy, poll, plan.interval);
    plan.next_at = GREATER(plan.next_at, poll->retry_at);
    return plan;
}

void schedule_note_poll(struct feed *feed, int64_t started_at, int64_t now, uint64_t jitter)
{
    struct feed_poll *poll = &feed->poll;
    poll->last_at = now;
    poll->jitter = jitter;
    if (poll->wanted_at <= started_at)
        poll->wanted_at = 0;
    if (poll->prompted_at > started_at)
        feed_want_poll(feed, poll->prompted_at);
}
