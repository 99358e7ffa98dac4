/* GET /v1/items. Most pages are read on the event loop at once. One that takes longer goes on in slices on
 * the pool, and ends early if its client leaves. */
#include "server/api/reader.h"

#include "base/clock.h"
#include "base/json.h"
#include "catalog/totals.h"
#include "server/api/filters.h"
#include "server/api/handlers.h"
#include "server/http/gzip.h"
#include "server/http/input.h"

enum {
    MAX_WAIT_S = 60,
};

struct listing {
    struct reader reader;
    int64_t wait_until; /* by the steady clock; 0: an empty page is not held */
    bool has_waited;
};

static void read_page(struct request *request, struct txn *txn, enum query_effort effort);

static void read_patiently(struct request *request)
{
    read_page(request, store_read(request->app->store), EFFORT_PATIENT);
}

static void put_next(struct buffer *out, struct txn *txn, const struct reader *reader)
{
    if (!reader->query.forward && reader->page.state == PAGE_AT_END)
        json_put_null(out, "next");
    else if (reader->query.by_date)
        json_put_string(out, "next", timeline_position_text(txn_arena(txn), reader->page.reached_by_date));
    else
        json_put_string(
            out, "next",
            (reader->query.forward ? event_log_resume_cursor : event_log_cursor)(txn, reader->page.reached)
                .text);
}

static void answer(struct request *request, struct txn *txn)
{
    const struct reader *reader = &((struct listing *)request->state)->reader;
    json_close_array(&request->out);
    put_next(&request->out, txn, reader);
    json_put_string(&request->out, "head", event_log_cursor(txn, txn_totals(txn)->head).text);
    json_close_object(&request->out);
    gzip_reply_from(request, txn);
}

static void after_slice(struct request *request, enum wake_reason why)
{
    if (why == WAKE_STOPPING)
        ((struct listing *)request->state)->wait_until = 0;
    if (why == WAKE_DISCONNECTED || request_is_out_of_time(request))
        reply_problem(request, ERROR_UNAVAILABLE, "the server is stopping; try again");
    else
        request_continue(request, POOL_BACKGROUND, read_patiently);
}

static void after_sleep(struct request *request, enum wake_reason why)
{
    struct listing *listing = request->state;
    delivery_count(listing->reader.delivery, CONSUMER_LONG_POLL, -1);
    reader_end_sleep(&listing->reader);
    if (why != WAKE_SIGNALLED)
        listing->wait_until = 0;
    read_page(request, store_read(request->app->store), EFFORT_QUICK);
}

static void hold(struct request *request, int64_t timeout)
{
    struct listing *listing = request->state;
    if (!listing->has_waited && !request_claim_stream(request)) {
        request_refused(request);
        return;
    }
    listing->has_waited = true;
    delivery_count(listing->reader.delivery, CONSUMER_LONG_POLL, 1);
    if (!reader_sleep(&listing->reader))
        request_wake(request);
    request_wait(request, timeout, after_sleep);
}

/* Ends the snapshot. */
static void read_page(struct request *request, struct txn *txn, enum query_effort effort)
{
    struct listing *listing = request->state;
    const struct item_page *page = &listing->reader.page;
    bool read = reader_read(&listing->reader, txn, effort);
    if (request->error.code == ERROR_GONE && page->count) /* pruned mid-page: the next request gets the 410 */
        request->error.code = ERROR_NONE;

    int64_t timeout = listing->wait_until - clock_steady();
    if (read && page->state == PAGE_UNFINISHED) {
        txn_end(txn);
        request_wait(request, 1, after_slice);
    } else if (read && !page->count && timeout > 0) {
        txn_end(txn);
        hold(request, timeout);
    } else {
        answer(request, txn);
    }
}

static void check_index(struct reader *reader)
{
    if (reader->filter.expression)
        filters_need_index(reader->request, "`q`", ", or use `q` on a stream or webhook");
    if (reader->filter.link)
        filters_need_index(reader->request, "`url`", ", or use `url` on a stream");
    if (reader->query.by_date)
        filters_need_index(reader->request, "`order=published`", "");
}

static void seek_by_date(struct reader *reader, const char *before)
{
    reader->page.reached_by_date = TIMELINE_START;
    if (reader->query.forward || reader->filter.updates)
        request_fail(reader->request, ERROR_INVALID,
                     "`%s` follows the log, so it does not go with `order=published`; page with `before`",
                     reader->query.forward ? "after" : "updates");
    if (before && !timeline_read_position(bytes_of(before), &reader->page.reached_by_date))
        request_fail(reader->request, ERROR_INVALID,
                     "before: with `order=published`, pass the `next` of a page in that order");
}

void api_get_items(struct request *request)
{
    struct listing *listing = request->state = ARENA_NEW(&request->arena, struct listing, 1);
    struct reader *reader = &listing->reader;
    reader_open(reader, request);
    const char *after = argument_text(request, "after", MAX_NAME);
    const char *before = argument_text(request, "before", MAX_NAME);
    int64_t wait = (int64_t)argument_number(request, "wait", 0, MAX_WAIT_S, 0) * SECOND;
    listing->wait_until = wait ? clock_steady() + wait : 0;
    reader->query.forward = after != NULL;
    reader->query.by_date =
        argument_choice(request, "order", (const char *const[]){"received", "published"}, 2, 0);
    reader->query.limit = argument_number(request, "limit", 1, MAX_PAGE, DEFAULT_PAGE);
    reader->query.byte_limit = delivery_options(reader->delivery)->page_size;

    if (after && before)
        request_fail(request, ERROR_INVALID, "give `after` or `before`, not both");
    if (reader->filter.feed_events && !after)
        request_fail(request, ERROR_INVALID,
                     "`feed_events` needs `after`; pass 0 to start at the oldest event");
    if (wait && !after)
        request_fail(request, ERROR_INVALID,
                     "`wait` needs `after`; to wait for what is new, pass a page's `head`");
    if (reader->query.by_date)
        seek_by_date(reader, before);
    check_index(reader);
    if (request_refused(request))
        return;

    struct txn *txn = store_read(request->app->store);
    if (!reader->query.by_date)
        reader_seek(reader, txn, after ? "after" : "before", after ? after : before);
    json_open_object(&request->out, NULL);
    json_open_array(&request->out, "items");
    read_page(request, txn, EFFORT_QUICK);
}

/* The event that shows the item: the one that brought it, or if that has been pruned its last edit. */
static bool find_by_key(struct txn *txn, struct filter *filter, struct event *event, struct item *item)
{
    return item_key_find(txn, filter->keys[0], item) && !item->deleted &&
           (event_log_get(txn, item->sequence, event, NULL) ||
            event_log_get(txn, item->last_sequence, event, NULL)) &&
           filter_judge(filter, txn, event, item) == FILTER_PASSES;
}

void api_get_item(struct request *request)
{
    struct reader reader;
    reader_open(&reader, request);
    if (request_refused(request))
        return;
    struct item_key key;
    reader.filter.keys = &key;
    reader.filter.key_count = 1;
    reader.filter.updates = true;

    struct txn *txn = store_read(request->app->store);
    struct event event;
    struct item item;
    if (item_key_parse(bytes_of(request->parameter), &key) && find_by_key(txn, &reader.filter, &event, &item))
        items_query_write(txn, &reader.query, &event, &item);
    else
        request_fail(request, ERROR_NOT_FOUND, "there is no such item");
    gzip_reply_from(request, txn);
}
