#include "poller/schedule.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>
#include <setjmp.h>

#include <cmocka.h>

#define NOW (20000 * DAY)
#define MONTH (30 * DAY)
#define YEAR (365 * DAY)

static const struct poll_policy policy = {
    .boosted = 10 * MINUTE,
    .push_fallback = 4 * HOUR,
    .pro = HOUR,
    .active_min = 30 * MINUTE,
    .active_max = 4 * HOUR,
    .active_min_few = HOUR,
    .few = 5,
    .month = MONTH,
    .year = YEAR,
    .month_interval = DAY,
    .year_interval = 7 * DAY,
    .push_poll_gap = MINUTE,
};

/* A feed that has just been polled. Times are how long ago. */
struct situation {
    uint64_t readers, pro, boosting;
    bool blocked;
    enum push_state push;
    int64_t failing, quiet, usual_gap, cache_for, ttl;
};

static struct feed feed_in(struct situation situation)
{
    return (struct feed){
        .created_at = NOW - 2 * YEAR,
        .blocked = situation.blocked,
        .readers = {.active = situation.readers, .pro = situation.pro, .boosting = situation.boosting},
        .poll = {.last_at = NOW,
                 .last_success_at = NOW - situation.failing,
                 .failing_since = situation.failing ? NOW - 1 : 0,
                 .cache_for = situation.cache_for,
                 .ttl = situation.ttl},
        .push = {.state = situation.push},
        .activity = {.last_new_at = NOW - situation.quiet,
                     .newest_date = NOW - situation.quiet,
                     .usual_gap = situation.usual_gap},
    };
}

static const struct {
    enum poll_reason reason;
    int64_t interval;
    struct situation situation;
} rows[] = {
    {POLL_BLOCKED, 0, {.blocked = true}},
    {POLL_BLOCKED, 0, {1, .boosting = 1, .blocked = true, .failing = YEAR}},
    {POLL_NO_READERS, 0, {0, .failing = YEAR, .push = PUSH_ACTIVE}},

    {POLL_FAILING_YEAR, 7 * DAY, {1, .boosting = 1, .failing = YEAR}},
    {POLL_FAILING_YEAR, 7 * DAY, {1, .failing = 20 * YEAR}},
    {POLL_FAILING_MONTH, DAY, {1, .failing = YEAR - 1, .quiet = YEAR}},
    {POLL_FAILING_MONTH, DAY, {1, .boosting = 1, .failing = MONTH}},
    {POLL_BOOSTED, 10 * MINUTE, {1, .boosting = 1, .failing = MONTH - 1}},

    {POLL_BOOSTED, 10 * MINUTE, {1, .pro = 1, .boosting = 1, .push = PUSH_ACTIVE, .quiet = YEAR, .ttl = DAY}},
    {POLL_PUSH_FALLBACK, 4 * HOUR, {1, .pro = 1, .push = PUSH_ACTIVE, .quiet = YEAR}},
    {POLL_ACTIVE, HOUR, {1, .push = PUSH_PENDING}},
    {POLL_ACTIVE, HOUR, {1, .push = PUSH_SILENT}},
    {POLL_ACTIVE, HOUR, {1, .push = PUSH_DENIED}},
    {POLL_ACTIVE, HOUR, {1, .push = PUSH_FAILED}},

    {POLL_PRO, HOUR, {1, .pro = 1, .quiet = YEAR}},
    {POLL_PRO, HOUR, {4, .pro = 1, .usual_gap = MINUTE}},
    {POLL_PRO, 30 * MINUTE, {5, .pro = 1, .usual_gap = MINUTE}},
    {POLL_PRO, HOUR, {5, .pro = 1, .usual_gap = MINUTE, .cache_for = DAY}},

    {POLL_DORMANT_YEAR, 7 * DAY, {1, .quiet = YEAR}},
    {POLL_DORMANT_MONTH, DAY, {1, .quiet = YEAR - 1}},
    {POLL_DORMANT_MONTH, DAY, {1, .quiet = MONTH}},
    {POLL_ACTIVE, 4 * HOUR, {1, .quiet = MONTH - 1}},

    {POLL_ACTIVE, HOUR, {4, .usual_gap = MINUTE}},
    {POLL_ACTIVE, 30 * MINUTE, {5, .usual_gap = MINUTE}},
    {POLL_ACTIVE, 45 * MINUTE, {5, .usual_gap = 90 * MINUTE}},
    {POLL_ACTIVE, 3 * HOUR, {5, .usual_gap = 6 * HOUR}},
    {POLL_ACTIVE, 4 * HOUR, {5, .usual_gap = 7 * DAY}},
    {POLL_ACTIVE, 2 * HOUR, {5, .usual_gap = MINUTE, .quiet = 8 * HOUR}},
    {POLL_ACTIVE, 2 * HOUR, {5, .usual_gap = MINUTE, .quiet = 9 * DAY + 8 * HOUR, .failing = 9 * DAY}},
    {POLL_ACTIVE, 2 * HOUR, {5, .usual_gap = MINUTE, .cache_for = 2 * HOUR, .ttl = HOUR}},
    {POLL_ACTIVE, 3 * HOUR, {5, .usual_gap = MINUTE, .cache_for = MINUTE, .ttl = 3 * HOUR}},
    {POLL_ACTIVE, 4 * HOUR, {5, .usual_gap = MINUTE, .ttl = YEAR}},
    {POLL_ACTIVE, 3 * HOUR, {5, .usual_gap = 6 * HOUR, .cache_for = MINUTE}},
};

static void the_first_row_that_fits_decides(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct feed feed = feed_in(rows[i].situation);
        struct poll_plan plan = schedule_next(&policy, &feed, NOW);
        if (plan.reason != rows[i].reason || plan.interval != rows[i].interval)
            fail_msg("row %zu: %s, %" PRId64 " s", i, poll_reason_names[plan.reason], plan.interval / SECOND);
        assert_int_equal(plan.next_at, plan.interval ? NOW + plan.interval : 0);
    }
}

static void a_long_pause_without_an_error_is_no_failure(void **state)
{
    (void)state;
    struct feed feed = feed_in((struct situation){.readers = 1});
    feed.poll.last_success_at = NOW - YEAR;
    assert_int_equal(schedule_next(&policy, &feed, NOW).reason, POLL_ACTIVE);
}

static void a_new_feed_is_due_at_once_and_ages_from_its_creation(void **state)
{
    (void)state;
    struct feed feed = {.created_at = NOW, .readers.active = 1};
    assert_int_equal(schedule_next(&policy, &feed, NOW).next_at, NOW);
    assert_int_equal(schedule_next(&policy, &feed, NOW + MONTH).reason, POLL_DORMANT_MONTH);
    feed.poll.failing_since = NOW;
    assert_int_equal(schedule_next(&policy, &feed, NOW + MONTH - 1).reason, POLL_ACTIVE);
    assert_int_equal(schedule_next(&policy, &feed, NOW + MONTH).reason, POLL_FAILING_MONTH);
}

static void jitter_lengthens_by_under_a_tenth(void **state)
{
    (void)state;
    struct feed feed = feed_in((struct situation){.readers = 1});
    feed.poll.jitter = SCHEDULE_JITTERS - 1;
    struct poll_plan plan = schedule_next(&policy, &feed, NOW);
    assert_int_equal(plan.interval, HOUR);
    assert_in_range(plan.next_at, NOW + 65 * MINUTE, NOW + 66 * MINUTE);
}

static void a_wait_outranks_a_wish(void **state)
{
    (void)state;
    struct feed feed = feed_in((struct situation){.readers = 1});
    feed_want_poll(&feed, NOW + SECOND);
    assert_int_equal(schedule_next(&policy, &feed, NOW).next_at, NOW + SECOND);
    feed.poll.retry_at = NOW + DAY;
    assert_int_equal(schedule_next(&policy, &feed, NOW).next_at, NOW + DAY);
    feed.readers.active = 0;
    assert_int_equal(schedule_next(&policy, &feed, NOW).next_at, 0);
}

static void pushes_cause_one_poll_a_minute_and_none_is_dropped(void **state)
{
    (void)state;
    struct feed feed = feed_in((struct situation){.readers = 1});
    feed_prompt_poll(&policy, &feed, NOW);
    assert_int_equal(feed.poll.wanted_at, NOW);

    feed_prompt_poll(&policy, &feed, NOW + SECOND); /* while that poll is under way */
    feed_prompt_poll(&policy, &feed, NOW + 2 * SECOND);
    schedule_note_poll(&feed, NOW, NOW + 3 * SECOND, 0);
    assert_int_equal(feed.poll.wanted_at, NOW + MINUTE);

    schedule_note_poll(&feed, NOW + MINUTE, NOW + MINUTE + SECOND, 0);
    assert_int_equal(feed.poll.wanted_at, 0);
    feed_prompt_poll(&policy, &feed, NOW + 2 * MINUTE + 1);
    assert_int_equal(feed.poll.wanted_at, NOW + 2 * MINUTE + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_row_that_fits_decides),
        cmocka_unit_test(a_long_pause_without_an_error_is_no_failure),
        cmocka_unit_test(a_new_feed_is_due_at_once_and_ages_from_its_creation),
        cmocka_unit_test(jitter_lengthens_by_under_a_tenth),
        cmocka_unit_test(a_wait_outranks_a_wish),
        cmocka_unit_test(pushes_cause_one_poll_a_minute_and_none_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
