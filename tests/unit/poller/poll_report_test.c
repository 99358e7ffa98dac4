#include "tests/unit/fixture.h"

#include "catalog/feed_metadata.h"
#include "poller/poll_report.h"

#define OLD "https://example.org/old"
#define NEW "https://example.org/new"

/* The report of a poll that starts now, and finds an empty feed. */
static struct poll_report_command success_of(uint64_t id)
{
    struct feed feed = feed_of(id);
    return (struct poll_report_command){.feed = id,
                                        .started_at = clock_now(),
                                        .previous_poll_at = feed.poll.last_at,
                                        .asked = feed.poll.asked,
                                        .outcome = POLLED_CHANGED,
                                        .status = 200,
                                        .document.kind = DOCUMENT_FEED};
}

static struct poll_report_command failure_of(uint64_t id)
{
    struct poll_report_command failure = success_of(id);
    failure.outcome = POLLED_FAILED;
    failure.code = ERROR_FETCH_FAILED;
    failure.status = 500;
    return failure;
}

static void report(struct poll_report_command command)
{
    assert_int_equal(apply(&poll_report_command_type, &command).error.code, ERROR_NONE);
}

static void the_first_poll_confirms_or_drops_a_tentative_subscription(void **state)
{
    (void)state;
    struct outcome kept = APPLY(subscribe, .subscriber = "ada", .url = NEW, .wait = true);
    struct outcome dropped = APPLY(subscribe, .subscriber = "ada", .url = OLD, .wait = true);
    struct subscription subscription;
    assert_int_equal(kept.number, SUBSCRIBE_ADDED | SUBSCRIBE_PENDING);
    assert_false(subscriptions_get(snapshot, kept.id, &subscription));
    report(success_of(feeds_find(snapshot, NEW)));
    report(failure_of(feeds_find(snapshot, OLD)));
    assert_true(subscriptions_get(snapshot, kept.id, &subscription));
    assert_false(subscriptions_get(snapshot, dropped.id, &subscription));
    assert_int_equal(feeds_find(snapshot, OLD), 0);
}

static void a_report_that_another_has_overtaken_is_dropped(void **state)
{
    (void)state;
    uint64_t feed = follow("ada", NEW);
    struct poll_report_command late = failure_of(feed);
    report(success_of(feed));
    report(late);
    assert_int_equal(feed_of(feed).poll.last_status, 200);
}

static void a_poll_serves_only_the_refreshes_asked_before_it_began(void **state)
{
    (void)state;
    uint64_t id = follow("ada", NEW);
    uint64_t first = APPLY(refresh, .feed = id).number;
    struct poll_report_command begun = success_of(id);
    APPLY(refresh, .feed = id);
    report(begun);
    struct feed feed = feed_of(id);
    assert_int_equal(feed.poll.served, first);
    assert_true(feed_is_asked_for(&feed));
}

static void only_a_whole_document_removes_metadata(void **state)
{
    (void)state;
    uint64_t feed = follow("ada", NEW);
    struct poll_report_command poll = success_of(feed);
    poll.document.metadata.fields[FEED_TITLE] = "News";
    poll.document.metadata.fields[FEED_LANGUAGE] = "en";
    report(poll);

    poll = success_of(feed);
    poll.document.metadata.fields[FEED_TITLE] = "Daily news";
    poll.document.cut_short = true;
    report(poll);
    assert_string_equal(feed_metadata_get(snapshot, feed).fields[FEED_TITLE], "Daily news");
    assert_string_equal(feed_metadata_get(snapshot, feed).fields[FEED_LANGUAGE], "en");

    report(success_of(feed));
    assert_string_equal(feed_metadata_get(snapshot, feed).fields[FEED_LANGUAGE], "");
}

static void a_429_holds_every_feed_of_the_host(void **state)
{
    (void)state;
    uint64_t neighbour = follow("ada", OLD), elsewhere = follow("ada", "https://example.com/feed");
    struct poll_report_command poll = failure_of(follow("ada", NEW));
    poll.outcome = POLLED_THROTTLED;
    poll.held_host = "example.org";
    poll.retry_at = clock_now() + HOUR;
    report(poll);
    assert_int_equal(APPLY(refresh, .feed = neighbour).error.code, ERROR_TOLD_TO_WAIT);
    assert_int_equal(APPLY(refresh, .feed = elsewhere).error.code, ERROR_NONE);
}

static void a_permanent_redirect_merges_feeds_until_the_address_serves_its_own_again(void **state)
{
    (void)state;
    uint64_t id = APPLY(subscribe, .subscriber = "ada", .url = OLD).id;
    uint64_t old = subscription_of(id).feed, target = follow("bo", NEW);
    report(success_of(target));
    struct poll_report_command poll = success_of(old);
    poll.redirects = (struct poll_redirects){.permanent = (const char *[]){NEW}, .permanent_count = 1};
    report(poll);
    assert_int_equal(feed_of(old).merged_into, target);
    assert_int_equal(subscription_of(id).feed, target);

    report(success_of(old));
    assert_int_equal(feed_of(old).merged_into, 0);
    assert_int_equal(subscription_of(id).feed, old);
    assert_int_equal(feed_of(target).readers.active, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_first_poll_confirms_or_drops_a_tentative_subscription),
        STORE_TEST(a_report_that_another_has_overtaken_is_dropped),
        STORE_TEST(a_poll_serves_only_the_refreshes_asked_before_it_began),
        STORE_TEST(only_a_whole_document_removes_metadata),
        STORE_TEST(a_429_holds_every_feed_of_the_host),
        STORE_TEST(a_permanent_redirect_merges_feeds_until_the_address_serves_its_own_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
