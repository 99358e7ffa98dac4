/* GET /v1/items, a page of the log that may be held until it has an item, and GET /v1/items/{key}. */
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
};

static void read_page(struct request *request, struct txn *txn);

static void put_next(struct buffer *out, struct txn *txn, const struct consumer *consumer)
{
    const struct item_page *page = &consumer->page;
    if (consumer->query.forward)
        json_put_string(out, "next", event_log_resume_cursor(txn, page->reached).text);
    else if (page->state == PAGE_AT_END)
        json_put_null(out, "next");
    else if (consumer->query.by_date)
        json_put_string(out, "next", timeline_position_text(txn_arena(txn), page->reached_by_date));
    else
        json_put_string(out, "next", event_log_cursor(txn, page->reached).text);
}

static void answer(struct request *request, struct txn *txn)
{
    const struct listing *listing = request->state;
    json_close_array(&request->out);
    put_next(&request->out, txn, &listing->reader.consumer);
    json_put_string(&request->out, "head", event_log_cursor(txn, txn_totals(txn)->head).text);
    json_close_object(&request->out);
    gzip_reply_from(request, txn);
}

static void after_sleep(struct request *request, enum wake_reason why)
{
    struct listing *listing = request->state;
    delivery_count(request->app->delivery, CONSUMER_LONG_POLL, -1);
    consumer_end_sleep(&listing->reader.consumer);
    if (why != WAKE_SIGNALLED)
        listing->wait_until = 0;
    read_page(request, store_read(request->app->store));
}

static void hold(struct request *request, int64_t timeout)
{
    struct listing *listing = request->state;
    if (!request_claim_stream(request)) {
        request_refused(request);
        return;
    }
    delivery_count(request->app->delivery, CONSUMER_LONG_POLL, 1);
    if (!consumer_sleep(&listing->reader.consumer))
        request_wake(request);
    request_wait(request, timeout, after_sleep);
}

/* This and read_page() end the snapshot. */
static void page_was_read(struct consumer *consumer, struct txn *txn)
{
    struct request *request = reader_of(consumer)->request;
    int64_t timeout = ((struct listing *)request->state)->wait_until - clock_steady();
    if (request->error.code || consumer->page.count || timeout <= 0) {
        answer(request, txn);
        return;
    }
    txn_end(txn);
    hold(request, timeout);
}

static void read_page(struct request *request, struct txn *txn)
{
    struct reader *reader = &((struct listing *)request->state)->reader;
    if (reader_read(reader, txn)) {
        page_was_read(&reader->consumer, txn);
        return;
    }
    txn_end(txn);
    consumer_continue(&reader->consumer);
}

static const struct consumer_type page_type = {SIZE_MAX, reader_is_wanted, page_was_read,
                                               .wake = reader_wake};

static void check_index(struct reader *reader)
{
    if (reader->consumer.filter.expression)
        filters_need_index(reader->request, "`q`", ", or use `q` on a stream or webhook");
    if (reader->consumer.filter.link)
        filters_need_index(reader->request, "`url`", ", or use `url` on a stream");
    if (reader->consumer.query.by_date)
        filters_need_index(reader->request, "`order=published`", "");
}

static void seek_by_date(struct reader *reader, const char *before)
{
    reader->consumer.page.reached_by_date = TIMELINE_START;
    if (reader->consumer.query.forward || reader->consumer.filter.updates)
        request_fail(reader->request, ERROR_INVALID,
                     "`%s` follows the log, so it does not go with `order=published`; page with `before`",
                     reader->consumer.query.forward ? "after" : "updates");
    if (before && !timeline_read_position(bytes_of(before), &reader->consumer.page.reached_by_date))
        request_fail(reader->request, ERROR_INVALID,
                     "before: with `order=published`, pass the `next` of a page in that order");
}

void api_get_items(struct request *request)
{
    struct listing *listing = request->state = ARENA_NEW(&request->arena, struct listing, 1);
    struct reader *reader = &listing->reader;
    reader_open(reader, request, &page_type);
    const char *after = argument_text(request, "after", MAX_NAME);
    const char *before = argument_text(request, "before", MAX_NAME);
    int64_t wait = (int64_t)argument_number(request, "wait", 0, MAX_WAIT_S, 0) * SECOND;
    listing->wait_until = wait ? clock_steady() + wait : 0;
    reader->consumer.query.forward = after != NULL;
    reader->consumer.query.by_date =
        argument_choice(request, "order", (const char *const[]){"received", "published"}, 2, 0);
    reader->consumer.query.limit = argument_number(request, "limit", 1, MAX_PAGE, DEFAULT_PAGE);
    reader->consumer.query.byte_limit = delivery_options(request->app->delivery)->page_size;

    if (after && before)
        request_fail(request, ERROR_INVALID, "give `after` or `before`, not both");
    if (reader->consumer.filter.feed_events && !after)
        request_fail(request, ERROR_INVALID,
                     "`feed_events` needs `after`; pass 0 to start at the oldest event");
    if (wait && !after)
        request_fail(request, ERROR_INVALID,
                     "`wait` needs `after`; to wait for what is new, pass a page's `head`");
    if (reader->consumer.query.by_date)
        seek_by_date(reader, before);
    check_index(reader);
    if (request_refused(request))
        return;

    struct txn *txn = store_read(request->app->store);
    if (!reader->consumer.query.by_date)
        reader_seek(reader, txn, after ? "after" : "before", after ? after : before);
    json_open_object(&request->out, NULL);
    json_open_array(&request->out, "items");
    read_page(request, txn);
}

static bool find_by_key(struct txn *txn, struct filter *filter, struct event *event, struct item *item)
{
    return item_key_find(txn, filter->keys[0], item) && event_log_get(txn, item->sequence, event, NULL) &&
           filter_judge(filter, txn, event, item) == FILTER_PASSES;
}

void api_get_item(struct request *request)
{
    struct reader reader;
    reader_open(&reader, request, &page_type);
    if (request_refused(request))
        return;
    struct item_key key;
    reader.consumer.filter.keys = &key;
    reader.consumer.filter.key_count = 1;

    struct txn *txn = store_read(request->app->store);
    struct event event;
    struct item item;
    if (!item_key_parse(bytes_of(request->parameter), &key) ||
        !find_by_key(txn, &reader.consumer.filter, &event, &item) ||
        !items_query_write(txn, &reader.consumer.query, &event, &item))
        request_fail(request, ERROR_NOT_FOUND, "there is no such item");
    gzip_reply_from(request, txn);
}
