#include "tests/unit/fixture.h"

#include "catalog/domains.h"
#include "catalog/tokens.h"

#define URL "https://news.example.org/feed"
#define ACCOUNT(name)                                                                                        \
    {                                                                                                        \
        .has_credentials = true, .credentials = {.username = (name), .password = "secret" }                  \
    }

static void subscribers_share_a_feed_and_each_counts_once(void **state)
{
    (void)state;
    struct outcome first = APPLY(subscribe, .subscriber = "ada", .url = URL);
    struct outcome again = APPLY(subscribe, .subscriber = "ada", .url = URL);
    assert_int_equal(first.number, SUBSCRIBE_ADDED);
    assert_int_equal(again.number, 0);
    assert_int_equal(again.id, first.id);
    uint64_t feed = follow("bo", URL);
    assert_int_equal(feed, subscription_of(first.id).feed);
    assert_int_equal(feed_of(feed).readers.active, 2);
}

static void tags_select_feeds_by_subscriber(void **state)
{
    (void)state;
    const char *tags[] = {"news", "news", "daily"};
    uint64_t id = APPLY(subscribe, .subscriber = "ada", .url = URL,
                        .changes = {.has_tags = true, .tags = tags, .tag_count = 3})
                      .id;
    uint64_t feed = follow("bo", URL);
    assert_int_equal(subscription_of(id).tag_count, 2);
    assert_true(selection_has(snapshot, selection_of("ada", "news"), feed));
    assert_false(selection_has(snapshot, selection_of("bo", "news"), feed));
    APPLY(subscription, .id = id, .changes.has_tags = true);
    assert_false(selection_has(snapshot, selection_of(NULL, "news"), feed));
}

static void each_account_has_a_feed_of_its_own_and_its_password_goes_with_it(void **state)
{
    (void)state;
    uint64_t public = follow("ada", URL);
    uint64_t home = APPLY(subscribe, .subscriber = "ada", .url = URL, .changes = ACCOUNT("home")).id;
    uint64_t work = APPLY(subscribe, .subscriber = "ada", .url = URL, .changes = ACCOUNT("work")).id;
    uint64_t feed = subscription_of(home).feed;
    assert_int_not_equal(feed, public);
    assert_int_not_equal(feed, subscription_of(work).feed);
    assert_int_equal(feeds_find(snapshot, URL), public);
    assert_string_equal(feed_of(feed).credentials.password, "secret");
    APPLY(subscription, .id = home, .remove = true);
    assert_string_equal(feed_of(feed).credentials.password, "");
    assert_int_equal(APPLY(subscription, .id = home, .remove = true).error.code, ERROR_NOT_FOUND);
}

static void a_subscriber_sets_the_pace_of_its_feeds(void **state)
{
    (void)state;
    uint64_t feed = follow("ada", URL);
    assert_int_equal(feed_of(feed).poll.plan.reason, POLL_ACTIVE);
    APPLY(subscriber, .name = "ada", .has_tier = true, .tier = TIER_PRO);
    assert_int_equal(feed_of(feed).poll.plan.reason, POLL_PRO);
    APPLY(subscriber, .name = "ada", .has_active = true, .active = false);
    assert_int_equal(feed_of(feed).poll.plan.next_at, 0);
    APPLY(subscriber, .name = "ada", .remove = true);
    assert_int_equal(feed_of(feed).readers.subscriptions, 0);
}

static void a_block_covers_subdomains_until_it_is_lifted(void **state)
{
    (void)state;
    uint64_t feed = follow("ada", URL), other = follow("ada", "https://notexample.org/feed");
    APPLY(domain, .domain = {.name = "example.org", .blocked = true});
    assert_int_equal(feed_of(feed).poll.plan.reason, POLL_BLOCKED);
    assert_false(feed_of(other).blocked);
    assert_int_equal(APPLY(refresh, .feed = feed).error.code, ERROR_DOMAIN_BLOCKED);
    assert_int_equal(APPLY(subscribe, .subscriber = "bo", .url = URL).error.code, ERROR_DOMAIN_BLOCKED);
    APPLY(domain, .domain.name = "example.org", .remove = true);
    assert_int_equal(APPLY(refresh, .feed = feed).error.code, ERROR_NONE);
}

static void a_token_is_added_once_and_found_until_it_is_removed(void **state)
{
    (void)state;
    struct token token = {.hash = crypto_sha256(BYTES("token")), .scope = SCOPE_READ}, found;
    uint64_t id = APPLY(token, .token = token).id;
    assert_int_equal(APPLY(token, .token = token).id, id);
    assert_true(tokens_find(snapshot, &token.hash, &found));
    assert_int_equal(found.scope, SCOPE_READ);
    APPLY(token, .token.id = id, .remove = true);
    assert_false(tokens_find(snapshot, &token.hash, &found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(subscribers_share_a_feed_and_each_counts_once),
        STORE_TEST(tags_select_feeds_by_subscriber),
        STORE_TEST(each_account_has_a_feed_of_its_own_and_its_password_goes_with_it),
        STORE_TEST(a_subscriber_sets_the_pace_of_its_feeds),
        STORE_TEST(a_block_covers_subdomains_until_it_is_lifted),
        STORE_TEST(a_token_is_added_once_and_found_until_it_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
