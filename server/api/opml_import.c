/* POST /v1/opml. Each outline becomes a subscribe command that waits for no fetch. They are submitted a
 * window at a time, so that the writer's queue keeps room for pushes and no commit grows long. */
#include "server/api/handlers.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/utf8.h"
#include "catalog/subscriptions.h"
#include "parser/opml.h"
#include "server/api/common.h"
#include "server/api/credentials.h"

#include <stdatomic.h>

enum {
    WINDOW = 256,
    QUEUE_PAUSE = 50, /* after the writer's queue was full */
};

/* A distinct feed of the list. */
struct candidate {
    struct opml_outline *outline;
    struct url_address address;
    size_t duplicates;
};

struct attempt {
    struct import *import;
    struct candidate *candidate; /* NULL: the slot is free */
    struct outcome outcome;
};

struct import {
    struct request *request;
    const char *subscriber;
    const char *repairs;
    struct candidate *candidates;
    size_t count, submitted;
    size_t added, existing; /* `request->out` holds the rejected ones so far */
    struct attempt attempts[WINDOW];
    atomic_size_t outstanding;
};

/* An outline's URL may be anything, but its password is never repeated. */
static void write_url(struct request *request, const char *url)
{
    struct bytes userinfo = url_split(bytes_trim(bytes_of(url))).userinfo;
    if (userinfo.data)
        url = arena_format(&request->arena, "%.*s%s", (int)(userinfo.data - url), url,
                           userinfo.data + userinfo.size + 1);
    json_put_bytes(&request->out, "url", utf8_take(bytes_of(url), URL_MAX_SIZE));
}

static void reject(struct request *request, const struct opml_outline *outline, const struct error *error)
{
    struct buffer *out = &request->out;
    json_open_object(out, NULL);
    write_url(request, outline->url);
    json_put_bytes(out, "title", utf8_take(bytes_of(outline->title), MAX_TITLE));
    json_put_string(out, "code", error_name(error->code));
    json_put_string(out, "detail", error->detail);
    json_close_object(out);
}

static bool check_outline(struct arena *arena, const struct opml_outline *outline,
                          struct url_address *address, struct error *error)
{
    if (string_is_empty(outline->url))
        return error_set(error, ERROR_INVALID, "the outline has no xmlUrl");
    if (bytes_of(outline->title).size > MAX_TITLE)
        return error_set(error, ERROR_INVALID, "its title is longer than the limit of %d bytes", MAX_TITLE);
    if (outline->tag_count > MAX_TAGS)
        return error_set(error, ERROR_INVALID, "it has more than %d folders and categories", MAX_TAGS);
    for (size_t i = 0; i < outline->tag_count; i++)
        if (strlen(outline->tags[i]) > MAX_TAG)
            return error_set(error, ERROR_INVALID, "a folder's name is longer than the limit of %d bytes",
                             MAX_TAG);
    return url_canonical(arena, bytes_of(outline->url), address, error) &&
           credentials_take_from_url(&(struct credentials){0}, address, error);
}

static bool has_tag(const char **tags, size_t count, const char *tag)
{
    while (count && !string_equal(tags[count - 1], tag))
        count--;
    return count;
}

/* Readers that know only folders list a feed once in each. */
static bool merge(struct arena *arena, struct candidate *first, const struct opml_outline *again,
                  struct error *error)
{
    struct opml_outline *outline = first->outline;
    const char *tags[2 * MAX_TAGS];
    size_t count = 0;
    for (; count < outline->tag_count; count++)
        tags[count] = outline->tags[count];
    for (size_t i = 0; i < again->tag_count; i++)
        if (!has_tag(outline->tags, outline->tag_count, again->tags[i]))
            tags[count++] = again->tags[i];
    if (count > MAX_TAGS)
        return error_set(error, ERROR_INVALID, "the feed is listed in more than %d folders", MAX_TAGS);

    if (count > outline->tag_count)
        outline->tags = memcpy(arena_allocate(arena, count * sizeof *tags), tags, count * sizeof *tags);
    outline->tag_count = count;
    if (string_is_empty(outline->title))
        outline->title = again->title;
    outline->boost |= again->boost;
    first->duplicates++;
    return true;
}

static bool is_same_feed(const struct url_address *a, const struct url_address *b)
{
    return string_equal(a->url, b->url) && string_equal(a->username, b->username) &&
           !*a->password == !*b->password;
}

static bool add_candidate(struct import *import, struct table *seen, struct opml_outline *outline,
                          struct error *error)
{
    struct arena *arena = &import->request->arena;
    struct url_address address = {.url = "", .username = "", .password = ""};
    if (!check_outline(arena, outline, &address, error))
        return false;
    uint64_t key = bytes_hash(bytes_of(address.url), bytes_hash(bytes_of(address.username), 0));
    for (struct candidate *known; (known = table_get(seen, key)); key++)
        if (is_same_feed(&known->address, &address))
            return merge(arena, known, outline, error);
    import->candidates[import->count] = (struct candidate){.outline = outline, .address = address};
    table_put(seen, key, &import->candidates[import->count++]);
    return true;
}

static void finish(struct import *import)
{
    struct buffer *out = &import->request->out;
    json_close_array(out);
    json_put_number(out, "added", (int64_t)import->added);
    json_put_number(out, "existing", (int64_t)import->existing);
    json_put_optional(out, "repairs", import->repairs);
    json_close_object(out);
    reply_json(import->request, 200);
}

static request_handler settle_window;

static void count_down(struct import *import)
{
    if (atomic_fetch_sub(&import->outstanding, 1) == 1)
        request_continue(import->request, POOL_URGENT, settle_window);
}

static void on_subscribed(void *context, const struct outcome *outcome)
{
    struct attempt *attempt = context;
    attempt->outcome = *outcome;
    count_down(attempt->import);
}

static void submit(struct import *import, struct attempt *attempt)
{
    const struct opml_outline *outline = attempt->candidate->outline;
    const struct url_address *address = &attempt->candidate->address;
    struct subscribe_command command = {
        .subscriber = import->subscriber,
        .url = address->url,
        .keep_existing = true,
        .changes = {.has_title = true,
                    .title = outline->title,
                    .has_tags = true,
                    .tags = outline->tags,
                    .tag_count = outline->tag_count,
                    .has_boost = true,
                    .boost = outline->boost,
                    .has_credentials = true,
                    .credentials = {.username = address->username, .password = address->password}},
    };
    attempt->import = import;
    import->outstanding++;
    REQUEST_SUBMIT(import->request, subscribe, &command, on_subscribed, attempt);
}

/* An attempt that the queue turned away still has its slot, and is made again before any new one. */
static void submit_window(struct import *import, bool retrying)
{
    import->outstanding = 1;
    for (struct attempt *attempt = import->attempts; attempt < import->attempts + WINDOW; attempt++) {
        if (!retrying && import->submitted < import->count)
            attempt->candidate = &import->candidates[import->submitted++];
        if (attempt->candidate)
            submit(import, attempt);
    }
    count_down(import);
}

static void give_up(struct import *import, const char *cause)
{
    reply_problem(import->request, ERROR_UNAVAILABLE,
                  "%s. %zu of %zu feeds were added; importing the file again adds the rest", cause,
                  import->added, import->count);
}

static void retry_window(struct request *request, enum wake_reason why)
{
    (void)why;
    submit_window(request->state, true);
}

static void record(struct import *import, struct attempt *attempt)
{
    if (attempt->outcome.error.code) {
        reject(import->request, attempt->candidate->outline, &attempt->outcome.error);
    } else {
        bool added = attempt->outcome.number & SUBSCRIBE_ADDED;
        import->added += added;
        import->existing += !added + attempt->candidate->duplicates;
    }
    attempt->candidate = NULL;
}

static void settle_window(struct request *request)
{
    struct import *import = request->state;
    const char *trouble = NULL;
    const struct error *revoked = NULL;
    bool turned_away = false;
    for (struct attempt *attempt = import->attempts; attempt < import->attempts + WINDOW; attempt++) {
        if (!attempt->candidate)
            continue;
        if (attempt->outcome.error.code == ERROR_OVERLOADED)
            turned_away = true;
        else if (attempt->outcome.error.code == ERROR_UNAVAILABLE)
            trouble = attempt->outcome.error.detail;
        else if (attempt->outcome.error.code == ERROR_UNAUTHORIZED)
            revoked = &attempt->outcome.error;
        else
            record(import, attempt);
    }
    if (revoked)
        reply_error(request, revoked);
    else if (trouble)
        give_up(import, trouble);
    else if (!turned_away && import->submitted == import->count)
        finish(import);
    else if (request_is_out_of_time(request))
        give_up(import, "the server is stopping");
    else if (turned_away)
        request_wait(request, QUEUE_PAUSE, retry_window);
    else
        submit_window(import, false);
}

static void read_list(struct request *request)
{
    struct import *import = request->state;
    struct opml opml;
    if (!opml_read(&request->arena, request->body, request_header(request, "Content-Type"),
                   request->options->max_nesting, &opml, &request->error)) {
        reply_error(request, &request->error);
        return;
    }
    import->repairs = opml.repairs;
    import->candidates = ARENA_NEW(&request->arena, struct candidate, opml.count);
    json_open_object(&request->out, NULL);
    json_open_array(&request->out, "rejected");

    struct table seen = {0};
    for (size_t i = 0; i < opml.count; i++) {
        struct error error;
        if (!add_candidate(import, &seen, &opml.outlines[i], &error))
            reject(request, &opml.outlines[i], &error);
    }
    table_free(&seen);
    submit_window(import, false);
}

void api_import_opml(struct request *request)
{
    const char *named = check_subscriber_name(request, argument_text(request, "subscriber", MAX_NAME));
    const char *subscriber = request_subscriber(request, named);
    if (request_refused(request))
        return;
    struct import *import = request->state = ARENA_NEW(&request->arena, struct import, 1);
    import->request = request;
    import->subscriber = subscriber ? subscriber : DEFAULT_SUBSCRIBER;
    request_continue(request, POOL_BACKGROUND, read_list);
}
