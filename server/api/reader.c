#include "server/api/reader.h"

#include "base/memory.h"
#include "server/api/filters.h"
#include "server/http/input.h"

static void add_member(struct reader *reader, const char *name)
{
    struct item_query *query = &reader->consumer.query;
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
    const char *known =
        "key cursor event changed minor feed feed_title revision via received_at backfill content_text";
    for (size_t i = 0; i < ENTRY_FIELDS; i++)
        known = arena_format(&request->arena, "%s %s", known, field_table[i].name);
    for (struct bytes rest = bytes_of(arena_format(&request->arena, "%s,key,cursor,event", fields));
         rest.size;) {
        const char *name = arena_string(&request->arena, bytes_trim(bytes_cut(&rest, ',')));
        if (!words_include(known, bytes_of(name)))
            request_fail(request, ERROR_INVALID,
                         "\"fields\" names \"%.40s\", which no item has; there are: %s", name, known);
        add_member(reader, name);
        reader->consumer.query.with_text |= string_equal(name, "content_text");
        reader->consumer.filter.extensions |= string_equal(name, field_table[ENTRY_EXTENSIONS].name);
    }
}

void reader_open(struct reader *reader, struct request *request, const struct consumer_type *type)
{
    reader->request = request;
    consumer_open(&reader->consumer, type, request->app->delivery, request_owner(request), &request->out,
                  &request->error);
    filters_from_query(request, &reader->consumer.filter);
    read_fields(reader);
}

void reader_seek(struct reader *reader, struct txn *txn, const char *name, const char *cursor)
{
    struct error error;
    if (!consumer_seek(&reader->consumer, txn, cursor, &error))
        request_fail(reader->request, error.code, "%s: %s", name, error.detail);
}

static bool may_read(struct request *request, struct txn *txn)
{
    struct token token;
    if (request->access.token && !tokens_find(txn, &request->access.hash, &token) &&
        txn_is_sound(txn, &request->error))
        request_fail(request, ERROR_UNAUTHORIZED, "the token has been revoked");
    return !request->error.code;
}

bool reader_read(struct reader *reader, struct txn *txn)
{
    return !may_read(reader->request, txn) || consumer_read(&reader->consumer, txn);
}

struct reader *reader_of(struct consumer *consumer)
{
    return CONTAINER_OF(consumer, struct reader, consumer);
}

bool reader_is_wanted(struct consumer *consumer, struct txn *txn)
{
    struct request *request = reader_of(consumer)->request;
    return may_read(request, txn) && request_is_awaited(request);
}

void reader_wake(struct consumer *consumer)
{
    request_wake(reader_of(consumer)->request);
}
