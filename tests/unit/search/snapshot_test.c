/* Queries at moments that a client cannot arrange: behind the index, or out of effort. */
#include "items/reading.h"
#include "search/finder.h"
#include "search/query.h"
#include "search/search.h"
#include "tests/unit/fixture.h"

#include <sched.h>
#include <semaphore.h>

static bool accept_any(struct reading *reading, const struct document *document, const struct error *error)
{
    (void)reading, (void)error;
    return document;
}

static void drop_last_step(void *context, const struct ingest *last, const struct error *error)
{
    (void)last, (void)error;
    sem_post(context);
}

/* Stores STEP_ENTRIES items. Another token changes them with no event. */
static void poll_with_token(uint64_t feed, const char *token)
{
    struct buffer body = {0};
    buffer_add(&body, BYTES("<rss><channel>"));
    for (int i = 0; i <= STEP_ENTRIES; i++)
        buffer_format(&body, "<item><guid>%d</guid><description>https://a.test/%d?t=%s</description></item>",
                      i, i, token);
    buffer_add(&body, BYTES("</channel></rss>"));
    sem_t done;
    sem_init(&done, 0, 0);
    read_into_feed(&(struct reading){.store = store,
                                     .feed = feed,
                                     .via = VIA_POLL,
                                     .mode = READ_CHANGES,
                                     .source = {.body = buffer_bytes(&body)},
                                     .accept = accept_any,
                                     .commit = drop_last_step,
                                     .context = &done});
    sem_wait(&done);
    buffer_free(&body);
}

static struct search *index_everything(void)
{
    struct search *search = search_open(store, &(struct search_options){folder, store_log(store), 1 << 20});
    for (struct search_status status = {.lag = 1}; status.lag; sched_yield())
        search_status(search, &status);
    return search;
}

/* Follows a new snapshot after the first call, as a consumer does. */
static size_t count_hits(struct search *search, const char *words, size_t *in_first_call)
{
    struct filter filter;
    struct error error;
    struct item_filter given = {.words = words, .since = DATE_ABSENT, .until = DATE_ABSENT};
    assert_true(match_compile(txn_arena(snapshot), &given, &filter, &error));
    struct item_query query = {.filter = &filter, .search = search, .forward = true, .limit = SIZE_MAX};
    struct item_page page = {0};
    assert_true(items_query(snapshot, &query, EFFORT_PATIENT, &page, &error));
    *in_first_call = page.count;
    while (page.state == PAGE_UNFINISHED) {
        struct txn *later = store_read(store);
        assert_true(items_query(later, &query, EFFORT_PATIENT, &page, &error));
        txn_end(later);
    }
    return page.count;
}

static void an_item_is_not_judged_by_words_that_it_has_only_later(void **state)
{
    (void)state;
    uint64_t feed = follow("reader", "https://a.test/feed");
    poll_with_token(feed, "before");
    txn_end(snapshot);
    snapshot = store_read(store);
    uint64_t head = txn_totals(snapshot)->head;
    poll_with_token(feed, "after");

    struct txn *later = store_read(store);
    assert_int_equal(txn_totals(later)->head, head);
    txn_end(later);
    struct search *search = index_everything();

    size_t by_old_snapshot, hits = count_hits(search, "after", &by_old_snapshot);
    search_close(search);
    assert_int_equal(by_old_snapshot, 0);
    assert_in_range(hits, STEP_ENTRIES - 1, STEP_ENTRIES); /* the first call may have dealt with one event */
}

static void marking_again_without_effort_keeps_the_facts(void **state)
{
    (void)state;
    poll_with_token(follow("reader", "https://a.test/feed"), "present");
    txn_end(snapshot);
    snapshot = store_read(store);
    struct expression expression;
    struct error error;
    assert_true(expression_parse(txn_arena(snapshot), BYTES("-missing"), &expression, &error));
    struct search *search = index_everything();
    struct walk walk = {.txn = snapshot, .effort = EFFORT_PATIENT};
    struct finder *finder = finder_open(search, &walk, &expression, false);
    assert_non_null(finder);

    finder_mark(finder);
    walk.effort = 0;
    finder_mark(finder);
    struct phrase_facts facts = finder_facts(finder, txn_totals(snapshot)->head);
    finder_close(finder);
    search_close(search);
    assert_int_equal(facts.present, 0);
    assert_int_equal(facts.absent, 1);
}

int main(void)
{
    document_setup();
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_item_is_not_judged_by_words_that_it_has_only_later),
        STORE_TEST(marking_again_without_effort_keeps_the_facts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
