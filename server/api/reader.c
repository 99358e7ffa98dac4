#include "server/api/reader.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "server/api/filters.h"
#include "server/http/input.h"

static void wake_request(struct sleeper *sleeper)
{
    request_wake(CONTAINER_OF(sleeper, struct reader, sleeper)->request);
}

static void add_member(struct reader *reader, const char *name)
{
    struct item_query *query = &reader->query;
    for (size_t i = 0; i < query->member_count; i++)
        if (string_equal(query->members[i], name))
            return;
    query->members = arena_extend(&reader->request->arena, query->members, query->member_count, sizeof name);
    query->members[query->member_count++] = name;
}

static void read_fields(struct reader *reader)
{
    struct request *request = reader->request;
    const char *fields = argument_text(request, "fields", MAX_TITLE);
    if (!fields)
        return;
    const char *known = "key cursor event feed feed_title revision via received_at backfill";
    for (size_t i = 0; i < ENTRY_FIELDS; i++)
        known = arena_format(&request->arena, "%s %s", known, field_table[i].name);
    for (struct bytes rest = bytes_of(arena_format(&request->arena, "%s,key,cursor,event", fields));
         rest.size;) {
        const char *name = arena_string(&request->arena, bytes_trim(bytes_cut(&rest, ',')));
        if (!words_include(known, bytes_of(name)))
            request_fail(request, ERROR_INVALID,
                         "\"fields\" names \"%.40s\", which no item has; there are: %s", name, known);
        add_member(reader, name);
        reader->filter.extensions |= string_equal(name, field_table[ENTRY_EXTENSIONS].name);
    }
}

void reader_open(struct reader *reader, struct request *request)
{
    *reader =
        (struct reader){.request = request, .delivery = request->app->delivery, .sleeper.wake = wake_request};
    reader->query = delivery_query(reader->delivery, &reader->filter, &request->out);
    filters_from_query(request, &reader->filter);
    read_fields(reader);
}

void reader_seek(struct reader *reader, struct txn *txn, const char *name, const char *cursor)
{
    struct error error;
    bool forward = reader->query.forward;
    reader->from_oldest = forward && event_log_cursor_is_from_oldest(bytes_of(cursor));
    if (!cursor)
        reader->page.reached = txn_totals(txn)->head + !forward;
    else if (!event_log_read_cursor(txn, bytes_of(cursor), &reader->page.reached, &error) ||
             (forward && !reader->from_oldest &&
              !event_log_can_follow(txn, reader->page.reached, reader->filter.feed_events, &error)))
        request_fail(reader->request, error.code, "%s: %s", name, error.detail);
}

bool reader_read(struct reader *reader, struct txn *txn, enum query_effort effort)
{
    struct request *request = reader->request;
    struct token token;
    if (request->access.token && !tokens_find(txn, &request->access.hash, &token) &&
        txn_is_sound(txn, &request->error))
        request_fail(request, ERROR_UNAUTHORIZED, "the token has been revoked");
    if (request->error.code)
        return false;

    uint64_t pruned = event_log_pruned(txn, reader->filter.feed_events);
    if (reader->from_oldest)
        reader->page.known_pruned = pruned;
    bool read = items_query(txn, &reader->query, effort, &reader->page, &request->error);
    reader->from_oldest &= !reader->page.count || reader->page.reached < pruned;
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
