#include "server/public/topics.h"

#include "base/memory.h"
#include "base/url/query_string.h"
#include "base/url/url.h"
#include "delivery/hub.h"
#include "delivery/topic_search.h"
#include "parser/date.h"
#include "server/http/request.h"

#include <inttypes.h>

/* True if the client has this version already. */
static bool add_validators(struct request *request, const struct syndicated_feed *feed)
{
    struct topic_date date = topic_date(request->app->delivery, feed);
    const char *etag = arena_format(&request->arena, "\"%016" PRIx64 "\"", date.hash);
    struct buffer modified = {0};
    clock_format_http(&modified, date.modified_at);
    reply_header(request, "ETag", etag);
    reply_header(request, "Last-Modified", arena_string(&request->arena, buffer_bytes(&modified)));
    buffer_free(&modified);

    const char *known = request_header(request, "If-None-Match");
    if (known)
        return strstr(known, etag) || string_equal(known, "*");
    int64_t since;
    return !date.ambiguous && date_parse(bytes_of(request_header(request, "If-Modified-Since")), &since) &&
           since >= date.modified_at;
}

struct topic_request {
    struct request *request;
    struct topic_search search;
};

/* Returns the status. */
static unsigned write_topic(struct request *request, struct txn *txn, const struct topic *topic,
                            const struct syndicated_feed *found)
{
    bool has_hub = !string_is_empty(request->options->public_url);
    struct syndicated_feed feed = topic_feed(txn, txn_arena(txn), topic, request_base_url(request), has_hub);
    topic_fill(&feed, found);
    reply_header(request, "Link", topic_links(&request->arena, &feed));
    reply_header(request, "Cache-Control", "private, no-cache");
    /* For a browser that is shown the feed: nothing in it runs, and no link gives its address away. */
    reply_header(request, "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
    reply_header(request, "Referrer-Policy", "no-referrer");
    if (add_validators(request, &feed))
        return 304;
    topic->format->write(&request->out, &feed);
    return 200;
}

static bool find_topic(struct request *request, struct txn *txn, struct topic *topic)
{
    return topic_find(txn, request->parameter, topic) ||
           (txn_is_sound(txn, &request->error) &&
            request_fail(request, ERROR_NOT_FOUND, "there is no such output"));
}

/* Ends the snapshot. */
static void answer_topic(struct topic_request *asked, struct txn *txn)
{
    struct request *request = asked->request;
    struct topic topic;
    unsigned status = 0;
    if (!request->error.code && find_topic(request, txn, &topic))
        status = write_topic(request, txn, &topic, &asked->search.found);
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (request_refused(request))
        return;
    if (status == 200)
        reply_as(request, 200, topic.format->content_type);
    else
        reply_empty(request, 304);
}

static bool topic_is_wanted(struct consumer *consumer, struct txn *txn)
{
    (void)txn;
    return request_is_awaited(CONTAINER_OF(consumer, struct topic_request, search.consumer)->request);
}

/* Ends the snapshot. */
static void answer_or_go_on(struct topic_request *asked, struct txn *txn, bool finished)
{
    if (finished) {
        answer_topic(asked, txn);
        return;
    }
    txn_end(txn);
    consumer_continue(&asked->search.consumer);
}

static void topic_was_read(struct consumer *consumer, struct txn *txn)
{
    struct topic_request *asked = CONTAINER_OF(consumer, struct topic_request, search.consumer);
    answer_or_go_on(asked, txn, topic_search_resume(&asked->search, txn));
}

void topics_get(struct request *request)
{
    static const struct consumer_type type = {SIZE_MAX, topic_is_wanted, .was_read = topic_was_read};
    struct topic_request *asked = ARENA_NEW(&request->arena, struct topic_request, 1);
    *asked = (struct topic_request){request, .search.found.arena = &request->arena};
    consumer_open(&asked->search.consumer, &type, request->app->delivery, request_owner(request), NULL,
                  &request->error);

    struct txn *txn = store_read(request->app->store);
    struct topic topic;
    answer_or_go_on(asked, txn,
                    !find_topic(request, txn, &topic) ||
                        topic_search_begin(&asked->search, txn, &topic.output));
}

/* Decoded, and empty if it is absent. */
static struct bytes form_value(struct request *request, const char *name)
{
    struct bytes raw = arena_bytes(&request->arena, url_query_value(request->body, name));
    for (char *c = (char *)raw.data; c < raw.data + raw.size; c++)
        *c = *c == '+' ? ' ' : *c;
    struct buffer decoded = {0};
    url_add_unescaped(&decoded, raw);
    struct bytes value = arena_bytes(&request->arena, buffer_bytes(&decoded));
    buffer_free(&decoded);
    return value;
}

/* WebSub has a hub decode the unreserved characters of these URLs, so that each has one spelling. */
static struct bytes form_url(struct request *request, const char *name)
{
    struct buffer url = {0}, character = {0};
    for (struct bytes rest = form_value(request, name); rest.size;) {
        character.size = 0;
        url_add_unescaped(&character, bytes_take(rest, 3));
        char c = character.data[0];
        bool unreserved = rest.size >= 3 && character.size == 1 &&
                          (ascii_is_letter(c) || ascii_is_digit(c) || (c && strchr("-._~", c)));
        buffer_add_char(&url, unreserved ? c : rest.data[0]);
        rest = bytes_skip(rest, unreserved ? 3 : 1);
    }
    struct bytes value = arena_bytes(&request->arena, buffer_bytes(&url));
    buffer_free(&url);
    buffer_free(&character);
    return value;
}

static void read_registration(struct request *request, struct registration *registration)
{
    struct bytes mode = form_value(request, "hub.mode"), asked = form_value(request, "hub.lease_seconds");
    registration->state =
        bytes_equal(mode, BYTES("subscribe")) ? REGISTRATION_SUBSCRIBING : REGISTRATION_UNSUBSCRIBING;
    registration->topic = form_url(request, "hub.topic").data;
    if (registration->state == REGISTRATION_UNSUBSCRIBING && !bytes_equal(mode, BYTES("unsubscribe")))
        request_fail(request, ERROR_INVALID, "send a form whose hub.mode is subscribe or unsubscribe");
    if (!*registration->topic)
        request_fail(request, ERROR_INVALID, "hub.topic is required");
    registration->verify_token = form_value(request, "hub.verify_token");
    if (registration->verify_token.size > HUB_MAX_VERIFY_TOKEN)
        request_fail(request, ERROR_INVALID, "hub.verify_token is longer than the limit of %d bytes",
                     HUB_MAX_VERIFY_TOKEN);
    if (registration->state == REGISTRATION_UNSUBSCRIBING)
        return;

    /* The length is the hub's choice, so a wish that makes no sense gets the default. */
    uint64_t seconds;
    bool granted =
        bytes_to_number(asked, &seconds) && seconds && seconds <= HUB_LONGEST_REGISTRATION / SECOND;
    registration->duration = granted ? (int64_t)seconds * SECOND : HUB_LONGEST_REGISTRATION;
    registration->secret = form_value(request, "hub.secret");
    if (registration->secret.size > HUB_MAX_SECRET)
        request_fail(request, ERROR_INVALID, "hub.secret is longer than the limit of %d bytes",
                     HUB_MAX_SECRET);
}

static void read_callback(struct request *request, struct hub_intent_command *command)
{
    struct bytes text = form_url(request, "hub.callback");
    struct url_address address;
    struct error error;
    if (!url_is_web(text) || !url_canonical(&request->arena, text, &address, &error)) {
        request_fail(request, ERROR_INVALID, "hub.callback must be an http or https URL of at most %d bytes",
                     URL_MAX_SIZE);
        return;
    }
    command->callback = address.url;
    command->username = address.username;
    command->password = address.password;
}

static void find_output(struct request *request, struct registration *registration)
{
    const char *start = arena_format(&request->arena, "%s" TOPIC_PATH, request_base_url(request));
    struct txn *txn = store_read(request->app->store);
    struct topic topic;
    if (!string_is_empty(request->options->public_url) &&
        bytes_start_with(bytes_of(registration->topic), bytes_of(start)) &&
        topic_find(txn, registration->topic + strlen(start), &topic))
        registration->output = topic.output.id;
    else if (txn_is_sound(txn, &request->error))
        request_fail(request, ERROR_NOT_FOUND,
                     "this hub serves only the topics that name it as their hub; use the feed's self link");
    txn_end(txn);
}

/* WebSub asks for errors in plain text. */
static void answer_intent(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    const struct error *error = &outcome->error;
    if (!error->code) {
        reply_empty(request, 202);
    } else if (error->code == ERROR_INVALID || error->code == ERROR_NOT_FOUND) {
        buffer_format(&request->out, "%s\n", error->detail);
        reply_as(request, error->code == ERROR_INVALID ? 400 : 404, "text/plain; charset=utf-8");
    } else {
        reply_error(request, error);
    }
}

void topics_subscribe(struct request *request)
{
    struct hub_intent_command command = {.registration.caller = request_owner(request)};
    read_registration(request, &command.registration);
    read_callback(request, &command);
    if (!request->error.code)
        find_output(request, &command.registration);
    if (request->error.code)
        answer_intent(request, &(struct outcome){.error = request->error});
    else
        REQUEST_SUBMIT(request, hub_intent, &command, answer_intent, request);
}
