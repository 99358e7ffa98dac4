#include "delivery/chats.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/url/query_string.h"
#include "base/url/url.h"
#include "delivery/chat_mentions.h"
#include "delivery/format.h"

#include <fnmatch.h>

#define SEPARATOR "\n\n"

enum {
    NTFY_SIZE_WITH_LINK = 3400, /* Web Push fails at about 3,990 bytes, and ntfy adds its own fields */
};

static struct chat_item item_of(const struct message *message, size_t index, struct arena *arena)
{
    const struct message_event *event = &message->events[index];
    return (struct chat_item){arena, event->json, event->feed_title,
                              .former = {event->former.title, event->former.url}};
}

/* A chat refuses a message that is blank or too long. A link that cannot fit is left out, since a part of it
 * is useless. */
static void write_event(struct buffer *out, const struct message *message, size_t index, unsigned escapes)
{
    const char *const templates[] = {message->webhook->target.template, "{feed_title}: {title}\n{url}",
                                     "{feed_title}: {title}"};
    const struct chat_rules *rules = &message->format->chat;
    struct arena arena = {0};
    struct chat_item item = item_of(message, index, &arena);
    for (size_t i = 0; i < COUNT_OF(templates); i++)
        if (chat_template_fill(out, templates[i], &item, escapes, SIZE_MAX,
                               (struct chat_limit){rules->size, rules->measure}) &&
            bytes_trim(buffer_bytes(out)).size)
            break;
    arena_free(&arena);
}

/* The text of as many events as fit, and at least of one. */
static struct bytes text_of(struct message *message, unsigned escapes)
{
    const struct chat_rules *rules = &message->format->chat;
    struct buffer text = {0}, part = {0};
    size_t count = 0;
    for (; count < message->count; count++) {
        size_t before = text.size;
        write_event(&part, message, count, escapes);
        buffer_add_string(&text, count ? SEPARATOR : "");
        buffer_add(&text, bytes_trim(buffer_bytes(&part)));
        if (count && rules->measure(buffer_bytes(&text)) > rules->size) {
            text.size = before;
            break;
        }
    }
    message->count = count;
    message->text = arena_string(message->arena, buffer_bytes(&text));
    buffer_free(&text);
    buffer_free(&part);
    return bytes_of(message->text);
}

static bool has_own_body(const struct message *message)
{
    return !string_is_empty(message->webhook->target.body);
}

static struct stored_value own_member(const struct message *message, const char *name)
{
    return stored_member((struct stored_value){bytes_of(message->webhook->target.body)}, name);
}

/* The owner's text, in which mentions count. */
static const char *own_words(const struct message *message)
{
    const struct webhook_target *target = &message->webhook->target;
    return has_own_body(message) ? target->body : target->template;
}

static void write_own_body(struct message *message, unsigned escapes)
{
    struct arena arena = {0};
    struct chat_item item = item_of(message, 0, &arena);
    chat_body_fill(&message->body, message->webhook->target.body, &item, escapes,
                   &message->format->chat.body);
    message->count = 1;
    arena_free(&arena);
}

/* Writes the owner's body, or else one with the events' text, and leaves it open for further members. */
static struct buffer *open_body(struct message *message, const char *text_member, unsigned more_escapes)
{
    unsigned escapes = message->format->chat.escapes | more_escapes;
    message_add_header(message, "Content-Type", "application/json");
    if (has_own_body(message)) {
        write_own_body(message, escapes);
        message->body.size -= strlen("}");
    } else {
        json_open_object(&message->body, NULL);
        json_put_bytes(&message->body, text_member, text_of(message, escapes));
    }
    return &message->body;
}

static bool lacks(const struct message *message, const char *member)
{
    return !own_member(message, member).json.size;
}

/* Slack has no escape for * or _, so its formatting is turned off. */
void slack_write(struct message *message)
{
    struct buffer *body = open_body(message, "text", 0);
    if (lacks(message, "mrkdwn"))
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

/* Once a mention is allowed, a feed could write the same one. */
void discord_write(struct message *message)
{
    message->request.url = discord_url(message->arena, message->request.url);
    bool lists_mentions = lacks(message, "allowed_mentions");
    bool allows_none = lists_mentions && !mentions_any_for_discord(own_words(message));
    struct buffer *body = open_body(message, "content", allows_none ? 0 : ESCAPE_MENTIONS);
    if (lists_mentions)
        mentions_put_discord(body, own_words(message));
    json_close_object(body);
}

/* For Web Push, ntfy writes the text as Go writes JSON. If that is too long, it drops the subscription. */
size_t ntfy_measure(struct bytes text)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '\n' || c == '"' || c == '\\')
            size += strlen("\\n");
        else
            size += (unsigned char)c < ' ' || c == '<' || c == '>' || c == '&' ? strlen("\\u0026") : 1;
    }
    return size;
}

void ntfy_write(struct message *message)
{
    struct bytes text = text_of(message, message->format->chat.escapes);
    buffer_add(&message->body, text);
    message_add_header(message, "Content-Type", "text/plain; charset=utf-8");
    struct chat_item item = item_of(message, 0, message->arena);
    const char *link = message->count == 1 ? chat_item_url(&item) : "";
    if (*link && ntfy_measure(text) + ntfy_measure(bytes_of(link)) <= NTFY_SIZE_WITH_LINK)
        message_add_header(message, "Click", link);
}

/* The message's id is the transaction's, so Matrix drops a repeat by itself. The type for bots, m.notice,
 * would make no notification. */
void matrix_write(struct message *message)
{
    const char *url = message->request.url;
    int path_end = (int)strcspn(url, "?");
    message->request.url =
        arena_format(message->arena, "%.*s/%s%s", path_end, url, message->id, url + path_end);
    message->request.method = "PUT";
    struct buffer *body = open_body(message, "body", 0);
    if (lacks(message, "msgtype"))
        json_put_string(body, "msgtype", "m.text");
    if (lacks(message, "m.mentions"))
        mentions_put_matrix(body, own_words(message));
    json_close_object(body);
}

void telegram_write(struct message *message)
{
    struct buffer chat = {0},
                  *body = open_body(message, "text", lacks(message, "parse_mode") ? 0 : ESCAPE_HTML);
    url_add_unescaped(&chat, url_query_value(url_split(bytes_of(message->request.url)).query, "chat_id"));
    if (lacks(message, "chat_id"))
        json_put_bytes(body, "chat_id", buffer_bytes(&chat));
    json_close_object(body);
    buffer_free(&chat);
}

static void put_text_run(struct buffer *out, struct bytes text, bool is_address)
{
    if (!text.size)
        return;
    json_open_object(out, NULL);
    json_put_string(out, "type", "TextRun");
    json_put_bytes(out, "text", text);
    if (is_address) {
        struct arena arena = {0};
        json_open_object(out, "selectAction");
        json_put_string(out, "type", "Action.OpenUrl");
        json_put_string(out, "url", chat_address(&arena, text));
        json_close_object(out);
        arena_free(&arena);
    }
    json_close_object(out);
}

/* A TextRun reads no Markdown, and so makes no links of addresses either. */
static void put_card_line(struct buffer *out, struct bytes line, bool begins_paragraph)
{
    json_open_object(out, NULL);
    json_put_string(out, "type", "RichTextBlock");
    json_put_string(out, "spacing", begins_paragraph ? "Medium" : "None");
    json_open_array(out, "inlines");
    size_t written = 0;
    for (size_t at = 0; at < line.size;) {
        size_t address = chat_address_at(line, at);
        if (address) {
            put_text_run(out, bytes_skip(bytes_take(line, at), written), false);
            put_text_run(out, bytes_take(bytes_skip(line, at), address), true);
            written = at + address;
        }
        at += GREATER(address, 1);
    }
    put_text_run(out, bytes_skip(line, written), false);
    json_close_array(out);
    json_close_object(out);
}

static void put_card(struct buffer *out, struct bytes text)
{
    buffer_add_string(out, "{\"type\":\"message\",\"attachments\":[{"
                           "\"contentType\":\"application/vnd.microsoft.card.adaptive\","
                           "\"content\":{\"type\":\"AdaptiveCard\",\"version\":\"1.2\",\"body\":[");
    for (bool begins_paragraph = true; text.size;) {
        struct bytes line = bytes_trim(bytes_cut(&text, '\n'));
        if (line.size)
            put_card_line(out, line, begins_paragraph);
        begins_paragraph = !line.size;
    }
    buffer_add_string(out, "]}}]}");
}

size_t teams_measure(struct bytes text)
{
    struct buffer card = {0};
    put_card(&card, text);
    size_t size = card.size;
    buffer_free(&card);
    return size;
}

void teams_write(struct message *message)
{
    unsigned escapes = message->format->chat.escapes;
    message_add_header(message, "Content-Type", "application/json");
    if (has_own_body(message))
        write_own_body(message, escapes);
    else
        put_card(&message->body, text_of(message, escapes));
}

void mattermost_write(struct message *message)
{
    json_close_object(open_body(message, "text", 0));
}

void custom_write(struct message *message)
{
    static const unsigned escapes[CUSTOM_ESCAPES] = {
        [CUSTOM_MARKDOWN] = ESCAPE_MARKDOWN | ESCAPE_MENTIONS, [CUSTOM_HTML] = ESCAPE_HTML};
    message_add_header(message, "Content-Type", "application/json");
    write_own_body(message, escapes[message->webhook->target.escape]);
}
