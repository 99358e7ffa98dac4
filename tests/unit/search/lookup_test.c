#include "search/lookup.h"

#include "search/query.h"
#include "tests/unit/fixture.h"

enum {
    CROWD = 20000,
    LINK = 77,
    OWN_FEED = 15000,
};

static bool count_offer(void *context, uint64_t sequence)
{
    (void)sequence;
    ++*(size_t *)context;
    return false;
}

struct tally {
    size_t offers, calls;
};

/* Looks through CROWD items with one link, which are spread over that many feeds, in quick calls. */
static struct tally search_crowd(const struct filter *filter, uint64_t feeds)
{
    struct indexed_item *items = ARENA_NEW(txn_arena(snapshot), struct indexed_item, CROWD);
    for (uint64_t i = 0; i < CROWD; i++)
        items[i] = (struct indexed_item){.sequence = i + 1, .feed = i % feeds + 1, .link = LINK};
    struct tally tally = {0};
    struct link_position position = {0};
    for (enum link_result result = LINK_UNFINISHED; result == LINK_UNFINISHED; tally.calls++) {
        struct walk walk = {.txn = snapshot, .effort = EFFORT_QUICK};
        struct lookup lookup = {.walk = &walk, .unwritten = {{items, CROWD}}};
        struct link_search wanted = {.link = LINK,
                                     .before = UINT64_MAX,
                                     .filter = filter,
                                     .feeds = &(struct feed_set){.is_whole = false},
                                     .accept = count_offer,
                                     .context = &tally.offers};
        result = lookup_find_link(&lookup, &wanted, &position);
        assert_true(walk.effort >= 0);
    }
    return tally;
}

static void the_items_of_other_feeds_are_passed_over(void **state)
{
    (void)state;
    struct filter filter = {.feeds = &(uint64_t){OWN_FEED}, .feed_count = 1};
    struct tally in_one_feed = search_crowd(&filter, 1), in_many = search_crowd(&filter, CROWD);
    assert_int_equal(in_one_feed.calls, 1);
    assert_int_equal(in_one_feed.offers, 1); /* before the filter's feeds were listed */
    assert_int_equal(in_many.calls, 1);
    assert_int_equal(in_many.offers, 2); /* and the one in its own feed */
}

static void a_long_search_goes_on_where_its_effort_ended(void **state)
{
    (void)state;
    struct tally tally = search_crowd(&(struct filter){0}, 3);
    assert_true(tally.calls > CROWD / EFFORT_QUICK);
    assert_int_equal(tally.offers, CROWD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_items_of_other_feeds_are_passed_over),
        cmocka_unit_test(a_long_search_goes_on_where_its_effort_ended),
    };
    return cmocka_run_group_tests(tests, open_store, close_store);
}
