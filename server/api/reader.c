#include "server/api/reader.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "server/api/filters.h"

static void wake_request(struct sleeper *sleeper)
{
    request_wake(CONTAINER_OF(sleeper, struct reader, sleeper)->request);
}

void reader_open(struct reader *reader, struct request *request)
{
    *reader =
        (struct reader){.request = request, .delivery = request->app->delivery, .sleeper.wake = wake_request};
    reader->query = delivery_query(reader->delivery, &reader->filter, &request->out);
    filters_from_query(request, &reader->filter);
}

void reader_seek(struct reader *reader, struct txn *txn, const char *name, const char *cursor)
{
    struct error error;
    bool forward = reader->query.forward;
    reader->from_oldest = forward && string_equal(cursor, "0");
    if (!cursor)
        reader->page.reached = txn_totals(txn)->head + !forward;
    else if (!event_log_read_cursor(txn, bytes_of(cursor), &reader->page.reached, &error) ||
             (forward && !event_log_can_follow(txn, reader->page.reached, &error)))
        request_fail(reader->request, error.code, "%s: %s", name, error.detail);
}

bool reader_read(struct reader *reader, struct txn *txn, enum query_effort effort)
{
    struct request *request = reader->request;
    struct token token;
    if (request->access.token && !tokens_get(txn, request->access.token, &token) &&
        txn_is_sound(txn, &request->error))
        request_fail(request, ERROR_UNAUTHORIZED, "the token has been revoked");
    if (request->error.code)
        return false;

    if (reader->from_oldest)
        reader->page.reached = GREATER(reader->page.reached, txn_totals(txn)->pruned);
    bool read = items_query(txn, &reader->query, effort, &reader->page, &request->error);
    reader->from_oldest &= !reader->page.count;
    return read;
}

bool reader_sleep(struct reader *reader)
{
    reader->asleep = watch_sleep(delivery_watch(reader->delivery), &reader->sleeper, &reader->filter,
                                 reader->page.reached);
    return reader->asleep;
}

void reader_end_sleep(struct reader *reader)
{
    if (reader->asleep)
        reader->page.reached = watch_leave(delivery_watch(reader->delivery), &reader->sleeper);
    reader->asleep = false;
}
