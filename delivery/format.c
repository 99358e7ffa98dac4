#include "delivery/format.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/url/query.h"
#include "base/url/url.h"
#include "delivery/chat_text.h"

#include <fnmatch.h>

/* Starts a JSON body with the text of as many events as fit. */
static struct buffer *open_body(struct message *message, const char *text_member)
{
    message_add_header(message, "Content-Type", "application/json");
    json_open_object(&message->body, NULL);
    json_put_bytes(&message->body, text_member, chat_text(message));
    return &message->body;
}

/* Slack has no escape for * or _, so its formatting is turned off. */
static void write_slack(struct message *message)
{
    struct buffer *body = open_body(message, "text");
    json_put_bool(body, "mrkdwn", false);
    json_close_object(body);
}

/* The address that users copy names no version of the API, and so gets one that counts waits in milliseconds.
 * Without `wait`, Discord answers before it has saved the message. */
static const char *discord_url(struct arena *arena, const char *url)
{
    struct url_parts parts = url_split(bytes_of(url));
    bool waits = url_query_value(parts.query, "wait").data;
    if (fnmatch("/api/?(v+([0-9])/)webhooks/*", parts.path.data, FNM_EXTMATCH) == 0)
        url = arena_format(arena, "%.*s/api/v10%s", (int)(parts.path.data - url), url,
                           strstr(parts.path.data, "/webhooks/"));
    return waits ? url : arena_format(arena, "%s%cwait=true", url, strchr(url, '?') ? '&' : '?');
}

static void write_discord(struct message *message)
{
    message->request.url = discord_url(message->arena, message->request.url);
    struct buffer *body = open_body(message, "content");
    json_put_raw(body, "allowed_mentions", BYTES("{\"parse\":[]}"));
    json_close_object(body);
}

static void write_ntfy(struct message *message)
{
    buffer_add(&message->body, chat_text(message));
    message_add_header(message, "Content-Type", "text/plain; charset=utf-8");
    const char *link = chat_link(message->arena, message->events[0].json);
    if (message->count == 1 && *link && strlen(link) < message->format->chat.size)
        message_add_header(message, "Click", link);
}

/* The message's id is the transaction's, so Matrix drops a repeat by itself. */
static void write_matrix(struct message *message)
{
    const char *url = message->request.url;
    int path_end = (int)strcspn(url, "?");
    message->request.url =
        arena_format(message->arena, "%.*s/%s%s", path_end, url, message->id, url + path_end);
    message->request.method = "PUT";
    struct buffer *body = open_body(message, "body");
    json_put_string(body, "msgtype", "m.text");
    json_put_raw(body, "m.mentions", BYTES("{}"));
    json_close_object(body);
}

static void write_telegram(struct message *message)
{
    struct buffer chat = {0}, *body = open_body(message, "text");
    url_add_unescaped(&chat, url_query_value(url_split(bytes_of(message->request.url)).query, "chat_id"));
    json_put_bytes(body, "chat_id", buffer_bytes(&chat));
    json_close_object(body);
    buffer_free(&chat);
}

// clang-format off
const struct format formats[] = {
    {"tidings",  .write = standard_write},
    {"slack",    write_slack,    {4000, .escapes_html = true},     .pace = {.gap = SECOND}},
    /* A channel takes 30 a minute, and the host 50 a second. */
    {"discord",  write_discord,  {2000, .escapes_markdown = true}, {SECOND, 2500, 5}, .host_pace = {0, 25, 5}},
    /* A body of 4,096 bytes would become an attachment. */
    {"ntfy",     write_ntfy,     {4095, .counts_bytes = true},     {SECOND, 5 * SECOND, 50},
                 .url_pattern = "*://*/?*", "https://ntfy.sh/TOPIC"},
    /* An event has 65,536 bytes, which must also hold JSON's escapes and what the server adds. */
    {"matrix",   write_matrix,   {24000, .counts_bytes = true, .breaks_mentions = true}, {.gap = SECOND},
                 .url_pattern = "*/rooms/?*/send/m.room.message?([?]*)",
                 "https://HOST/_matrix/client/v3/rooms/ROOM/send/m.room.message"},
    /* A group takes 20 a minute. */
    {"telegram", write_telegram, {4096, .breaks_mentions = true},  {SECOND, 4 * SECOND, 5},
                 .url_pattern = "*/sendMessage[?]?(*&)chat_id=[!&]*", "https://api.telegram.org/botTOKEN/sendMessage?chat_id=CHAT"},
    {0},
};
// clang-format on

static const struct format hub_push = {"push", .write = callback_write_push};
static const struct format hub_verification = {"verification", .write = callback_write_verification};

const struct format *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (string_is_empty(name) || string_equal(name, format->name))
            return format;
    return NULL;
}

const struct format *format_of(const struct webhook *webhook)
{
    if (webhook->lease.output)
        return webhook->lease.state == OUTPUT_LEASE_ACTIVE ? &hub_push : &hub_verification;
    const struct format *format = format_find(webhook->target.format);
    return format ? format : formats;
}

struct bytes format_channel(const struct format *format, const char *url)
{
    struct bytes whole = bytes_of(url);
    return format->write == write_discord ? bytes_cut(&whole, '?')
                                          : whole; /* threads share their channel's pace */
}

bool format_check_url(const struct format *format, const char *url, struct error *error)
{
    if (format->url_pattern && fnmatch(format->url_pattern, url, FNM_EXTMATCH) != 0)
        return error_set(error, ERROR_INVALID, "for the format %s, `url` must look like %s", format->name,
                         format->url_example);
    if (format->chat.size && url_query_value(url_split(bytes_of(url)).query, "parse_mode").data)
        return error_set(error, ERROR_INVALID,
                         "`url` cannot set parse_mode, which would turn a feed's text into markup");
    return true;
}
