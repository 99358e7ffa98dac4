#include "server/api/why.h"

#include "base/clock.h"
#include "base/memory.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

#define NOW (INT64_C(1772704800) * SECOND) /* 2026-03-05T10:00:00Z */
#define HUB "https://hub.example/"

/* A healthy feed without a hub, which each test changes. */
struct scene {
    struct feed feed;
    struct lease lease;
    struct policy policy;
    int64_t host_held_until;
    bool for_end_user;
    struct buffer text;
};

static int set_scene(void **state)
{
    struct scene *scene = *state = memory_zeroed(sizeof *scene);
    scene->policy.poll = (struct poll_policy){.month = 30 * DAY, .year = 365 * DAY};
    scene->policy.lease.public_url = "https://tidings.example";
    scene->feed.url = "https://site.example/feed";
    scene->feed.poll.plan = (struct poll_plan){POLL_ACTIVE, HOUR, NOW + 30 * MINUTE};
    scene->feed.poll.last_at = scene->feed.poll.last_success_at = NOW - 30 * MINUTE;
    return 0;
}

static int clear_scene(void **state)
{
    struct scene *scene = *state;
    buffer_free(&scene->text);
    free(scene);
    return 0;
}

static const char *why(struct scene *scene)
{
    const struct lease *lease = scene->lease.hub ? &scene->lease : NULL;
    scene->text.size = 0;
    why_explain(&scene->text, &(struct why_facts){&scene->feed, lease, scene->host_held_until, &scene->policy,
                                                  NOW, scene->for_end_user});
    return buffer_string(&scene->text);
}

static void assert_says(struct scene *scene, const char *words)
{
    if (!strstr(why(scene), words))
        fail_msg("\"%s\" is not in \"%s\"", words, why(scene));
}

static void give_lease(struct scene *scene, enum push_state state, const char *error)
{
    scene->feed.push.state = state;
    scene->lease = (struct lease){.state = state, .hub = HUB, .last_error = error};
}

static void a_healthy_feed_is_told_in_a_few_words(void **state)
{
    struct scene *scene = *state;
    assert_string_equal(why(scene), "It is polled every hour, a pace that follows how often it publishes. "
                                    "It names no hub, so nothing is pushed. The next poll is at 10:30 UTC.");

    give_lease(scene, PUSH_ACTIVE, "");
    scene->feed.poll.plan = (struct poll_plan){POLL_PUSH_FALLBACK, 4 * HOUR, NOW + 15 * HOUR};
    assert_string_equal(why(scene), "Its hub pushes new items; it is also polled every 4 hours. "
                                    "The next poll is at 2026-03-06 01:00 UTC.");
}

static void every_poll_reason_has_its_words(void **state)
{
    static const struct {
        int64_t interval;
        const char *words;
    } cases[POLL_REASONS] = {
        [POLL_BLOCKED] = {0,
                          "domain is blocked. To follow it again, lift the block that covers site.example"},
        [POLL_NO_READERS] = {0, "not fetched, because it has no subscribers"},
        [POLL_FAILING_YEAR] = {7 * DAY, "every 7 days, because it has been failing for over 365 days."},
        [POLL_FAILING_MONTH] = {DAY, "every day, because it has been failing for over 30 days."},
        [POLL_BOOSTED] = {10 * MINUTE, "every 10 minutes, because a subscriber boosted it."},
        [POLL_PUSH_FALLBACK] = {4 * HOUR, "polled every 4 hours."},
        [POLL_PRO] = {HOUR, "every hour, because it has a pro or team subscriber."},
        [POLL_DORMANT_YEAR] = {7 * DAY, "dormant, with nothing new for over 365 days. A new item restores"},
        [POLL_DORMANT_MONTH] = {DAY, "dormant, with nothing new for over 30 days. A new item restores"},
        [POLL_ACTIVE] = {90 * MINUTE, "every 1 hour 30 minutes, a pace that follows how often it publishes."},
        [POLL_FIXED] = {5 * MINUTE, "every 5 minutes, a pace that an admin has fixed."},
    };
    struct scene *scene = *state;
    for (enum poll_reason reason = 0; reason < POLL_REASONS; reason++) {
        assert_non_null(cases[reason].words);
        scene->feed.poll.plan.reason = reason;
        scene->feed.poll.plan.interval = cases[reason].interval;
        assert_says(scene, cases[reason].words);
    }
}

static void a_feed_that_is_not_fetched_says_what_would_change_that(void **state)
{
    struct scene *scene = *state;
    scene->feed.poll.plan = (struct poll_plan){.reason = POLL_NO_READERS};
    scene->feed.readers.subscriptions = 2;
    assert_says(scene, "none of its subscribers is active. Make one active");
    assert_null(strstr(why(scene), "next poll"));

    scene->feed.merged_into = 12;
    assert_says(scene, "redirects permanently to feed 12, so it was merged");
}

static void every_lease_state_has_its_words(void **state)
{
    static const struct {
        enum push_state state;
        const char *error, *words;
    } cases[] = {
        {PUSH_PENDING, "", "Its hub, " HUB ", has yet to confirm the subscription."},
        {PUSH_ACTIVE, "it answered 500",
         "The lease holds, but there was trouble with the hub: it answered 500."},
        {PUSH_SILENT, "no push came", "is silent: no push came. Its next push makes it active"},
        {PUSH_DENIED, "Pay first!", "denied the subscription: Pay first! Polling covers"},
        {PUSH_FAILED, "it answered 500\n", "could not be subscribed to: it answered 500. Polling covers"},
    };
    struct scene *scene = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        give_lease(scene, cases[i].state, cases[i].error);
        assert_says(scene, cases[i].words);
    }
    scene->lease.next_at = NOW + 5 * MINUTE;
    assert_says(scene, "The hub is asked again at 10:05 UTC.");
    scene->lease.phase = LEASE_AWAITING;
    assert_says(scene, "The hub must verify by 10:05 UTC.");

    give_lease(scene, PUSH_ACTIVE, "");
    scene->lease.without_secret = true;
    assert_says(scene, "each push only causes a poll");
}

static void push_that_is_off_names_the_cause(void **state)
{
    struct scene *scene = *state;
    scene->feed.push = (struct feed_push){.state = PUSH_OFF, .why_off = "Its hub's domain is blocked."};
    assert_says(scene, "publishes. Its hub's domain is blocked.");

    scene->feed.private = true;
    assert_says(scene, "it is private and never named to a hub.");

    scene->feed.private = false;
    scene->policy.lease.public_url = "";
    assert_says(scene, "no public-url, so it only polls");
    scene->feed.push.state = PUSH_NONE;
    assert_says(scene, "no public-url, so it only polls");
}

static void each_kind_of_failure_has_its_advice(void **state)
{
    static const struct {
        enum error_code code;
        bool private;
        int64_t status;
        const char *words;
    } cases[] = {
        {ERROR_ADDRESS_REFUSED, false, 0, "allow-net"},
        {ERROR_DOMAIN_BLOCKED, false, 301, "leads into a blocked domain"},
        {ERROR_TOO_LARGE, false, 200, "Raise that limit"},
        {ERROR_NOT_A_FEED, false, 200, "what is served instead"},
        {ERROR_FETCH_FAILED, false, 401, "subscribe to it with auth"},
        {ERROR_FETCH_FAILED, true, 401, "Check the credentials"},
        {ERROR_FETCH_FAILED, false, 403, "browser user agent"},
        {ERROR_FETCH_FAILED, true, 403, "Check the credentials"},
        {ERROR_FETCH_FAILED, true, 404, "new address"},
        {ERROR_FETCH_FAILED, false, 410, "withdrawn"},
        {ERROR_TOLD_TO_WAIT, false, 429, "lower its domain's rate"},
        {ERROR_FETCH_FAILED, false, 502, "at the publisher's end"},
        {ERROR_FETCH_FAILED, false, 0, "answers from this machine"},
    };
    struct scene *scene = *state;
    struct feed_poll *poll = &scene->feed.poll;
    poll->last_error = "it broke";
    poll->failing_since = poll->last_at;
    assert_says(scene, "The last poll failed, at 09:30 UTC: it broke.");
    poll->failing_since = NOW - 2 * DAY;
    assert_says(scene, "Every poll since 2026-03-03 10:00 UTC has failed, the last at 09:30 UTC: it broke.");

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        poll->last_code = cases[i].code;
        poll->last_status = cases[i].status;
        scene->feed.private = cases[i].private;
        assert_says(scene, cases[i].words);
    }
}

static void assert_no_operator_advice(struct scene *scene)
{
    static const char *const marks[] = {"allow-net", "/v1/",         "--",    "public-url", "tidings check",
                                        "admin can", "this machine", "Raise", "Make one"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(why(scene), marks[i]))
            fail_msg("\"%s\" is in \"%s\"", marks[i], why(scene));
}

static void an_end_user_gets_no_advice_for_the_operator(void **state)
{
    static const int64_t statuses[] = {0, 200, 401, 403, 404, 410, 429, 503};
    struct scene *scene = *state;
    struct feed_poll *poll = &scene->feed.poll;
    scene->for_end_user = true;
    scene->policy.lease.public_url = "";
    poll->last_error = "10.0.0.1 is a private address; start with --allow-net 10.0.0.0/8 to fetch it";
    assert_says(scene, "10.0.0.1 is a private address. ");
    for (poll->last_code = 0; poll->last_code < ERROR_CODES; poll->last_code++)
        for (size_t i = 0; i < COUNT_OF(statuses); i++) {
            poll->last_status = statuses[i];
            assert_no_operator_advice(scene);
        }
    for (enum push_state push = PUSH_PENDING; push < PUSH_STATES; push++) {
        give_lease(scene, push, "");
        assert_no_operator_advice(scene);
    }
    scene->feed.readers.subscriptions = 1;
    for (poll->plan.reason = 0; poll->plan.reason < POLL_REASONS; poll->plan.reason++)
        assert_no_operator_advice(scene);
}

static void the_next_poll_waits_for_the_longest_hold(void **state)
{
    struct scene *scene = *state;
    scene->host_held_until = NOW;
    assert_null(strstr(why(scene), "wait"));

    scene->host_held_until = NOW + 2 * HOUR;
    assert_says(scene, "Its host, site.example, asked for all requests to wait until 12:00 UTC");
    assert_says(scene, "The next poll is at 12:00 UTC.");

    scene->feed.poll.retry_at = NOW + 3 * HOUR;
    assert_says(scene, "Its server asked for this feed to wait until 13:00 UTC");
    assert_says(scene, "The next poll is at 13:00 UTC.");
}

static void a_poll_that_is_due_says_so(void **state)
{
    struct scene *scene = *state;
    scene->feed.poll.asked = 1;
    assert_says(scene, "The next poll is due now");

    scene->feed.poll = (struct feed_poll){.plan = {POLL_ACTIVE, HOUR, NOW - MINUTE}};
    assert_says(scene, "It has not been fetched yet; that is due now");
    assert_null(strstr(why(scene), "no hub"));
}

static void a_remembered_redirect_is_named(void **state)
{
    struct scene *scene = *state;
    scene->feed.poll.permanent_url = "https://new.example/";
    assert_says(scene, "It has moved, and is fetched from https://new.example/ instead.");

    scene->feed.poll.temporary_url = "https://cdn.example/";
    scene->feed.poll.temporary_until = NOW + HOUR;
    assert_says(scene, "It redirects for now, and is fetched from https://cdn.example/ until 11:00 UTC.");
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_scene, clear_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_healthy_feed_is_told_in_a_few_words),
        SCENE_TEST(every_poll_reason_has_its_words),
        SCENE_TEST(a_feed_that_is_not_fetched_says_what_would_change_that),
        SCENE_TEST(every_lease_state_has_its_words),
        SCENE_TEST(push_that_is_off_names_the_cause),
        SCENE_TEST(each_kind_of_failure_has_its_advice),
        SCENE_TEST(an_end_user_gets_no_advice_for_the_operator),
        SCENE_TEST(the_next_poll_waits_for_the_longest_hold),
        SCENE_TEST(a_poll_that_is_due_says_so),
        SCENE_TEST(a_remembered_redirect_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
