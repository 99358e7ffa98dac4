#include "delivery/chat_text.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "delivery/format.h"
#include "parser/html/convert.h"

#include <inttypes.h>

#define ZERO_WIDTH_SPACE "\u200b"
#define SEPARATOR "\n\n"

/* In bytes. */
enum {
    LONGEST_VALUE = 1024,
    LONGEST_SUMMARY = 400,
    CONTENT_READ = 16 * 1024, /* for a summary */
};

enum placeholder {
    PLACEHOLDER_TITLE,
    PLACEHOLDER_URL,
    PLACEHOLDER_FEED_TITLE,
    PLACEHOLDER_AUTHOR,
    PLACEHOLDER_SUMMARY,
    PLACEHOLDERS,
};

static const char *const placeholders[PLACEHOLDERS] = {"{title}", "{url}", "{feed_title}", "{author}",
                                                       "{summary}"};

/* What an event other than a new item says in place of a title, or before it. */
static const struct {
    const char *event, *text;
} announcements[] = {
    {"updated", "Updated"},
    {"deleted", "An item was deleted"},
    {"subscribed", "Subscribed"},
    {"unsubscribed", "Unsubscribed"},
    {"feed_failing", "The feed is failing"},
    {"feed_recovered", "The feed has recovered"},
    {"feed_moved", "The feed has moved"},
};

/* The one that `text` starts with, or PLACEHOLDERS. */
static enum placeholder placeholder_at(const char *text)
{
    enum placeholder found = 0;
    while (found < PLACEHOLDERS && strncmp(text, placeholders[found], strlen(placeholders[found])) != 0)
        found++;
    return found;
}

bool chat_check_template(const char *template, struct error *error)
{
    for (const char *c = template; *c; c++) {
        int name = *c == '{' ? (int)strspn(c + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
        if (name && c[name + 1] == '}' && placeholder_at(c) == PLACEHOLDERS)
            return error_set(
                error, ERROR_INVALID,
                "`template` has %.*s, but knows only {title}, {url}, {feed_title}, {author} and {summary}",
                name + 2, c);
        if ((unsigned char)*c < ' ' && !ascii_is_space(*c))
            return error_set(error, ERROR_INVALID, "`template` cannot hold control characters");
    }
    return true;
}

const char *chat_link(struct arena *arena, struct stored_value event)
{
    struct bytes url = bytes_of(stored_text(arena, stored_member(event, "url")));
    struct buffer link = {0};
    if (url_is_web(url))
        url_add_encoded(&link, url, "-._~:/?#[]@!$&'()*+,;=%");
    const char *text = arena_string(arena, buffer_bytes(&link));
    buffer_free(&link);
    return text;
}

static const char *shorten(struct arena *arena, const char *text, size_t size)
{
    return strlen(text) <= size ? text
                                : arena_format(arena, "%.*s…", BYTES_FORMAT(utf8_take(bytes_of(text), size)));
}

static const char *summary_of(struct arena *arena, struct stored_value event)
{
    const char *summary = stored_text(arena, stored_member(event, "summary"));
    if (!*summary) {
        struct bytes html = bytes_of(stored_text(arena, stored_member(event, "content_html")));
        struct buffer plain = {0};
        text_add_plain(&plain,
                       &(struct field_text){.source = utf8_take(html, CONTENT_READ), .format = TEXT_HTML});
        summary = arena_string(arena, buffer_bytes(&plain));
        buffer_free(&plain);
    }
    return shorten(arena, summary, LONGEST_SUMMARY);
}

/* Many microblogs have no titles, and an event about a feed has none either. */
static const char *title_of(struct arena *arena, struct stored_value event)
{
    static const char *const sources[] = {"title", "subscriber", "detail"};
    const char *title = "";
    for (size_t i = 0; i < COUNT_OF(sources) && !*title; i++)
        title = stored_text(arena, stored_member(event, sources[i]));
    if (!*title)
        title = summary_of(arena, event);
    struct bytes kind = stored_escaped_text(stored_member(event, "event"));
    for (size_t i = 0; i < COUNT_OF(announcements); i++)
        if (bytes_equal(kind, bytes_of(announcements[i].event)))
            return arena_format(arena, "%s%s%s", announcements[i].text, *title ? ": " : "", title);
    return *title ? title : "(no title)";
}

static void add_escaped(struct buffer *out, const struct chat_rules *rules, const char *text, bool is_link)
{
    for (const char *c = text; *c; c++) {
        if (rules->escapes_html && strchr("&<>", *c)) {
            buffer_add_string(out, *c == '&' ? "&amp;" : *c == '<' ? "&lt;" : "&gt;");
            continue;
        }
        /* The last three are markup only at the start of a line. */
        if (rules->escapes_markdown && !is_link &&
            (strchr("\\*_~`|[]<", *c) || (c == text && strchr(">#-", *c))))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *c);
        if (rules->breaks_mentions && !is_link && *c == '@')
            buffer_add_string(out, ZERO_WIDTH_SPACE);
    }
}

/* The template is its owner's, and is not escaped. No value but the link takes more than `room` bytes. */
static void fill_template(struct buffer *out, const struct message *message, const char *template,
                          const char *const values[PLACEHOLDERS], size_t room)
{
    struct buffer line = {0};
    out->size = 0;
    while (*template) {
        enum placeholder found = placeholder_at(template);
        if (found == PLACEHOLDERS) {
            buffer_add_char(out, *template ++);
            continue;
        }
        bool is_link = found == PLACEHOLDER_URL;
        line.size = 0;
        utf8_add_printable(
            &line, bytes_of(is_link ? values[found] : shorten(txn_arena(message->txn), values[found], room)));
        add_escaped(out, &message->format->chat, buffer_string(&line), is_link);
        template += strlen(placeholders[found]);
    }
    buffer_free(&line);
}

static bool fits(const struct chat_rules *rules, struct bytes text)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        size += rules->counts_bytes ? 1 : (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1;
    }
    return size <= rules->size;
}

static bool fill_to_fit(struct buffer *out, const struct message *message, const char *template,
                        const char *const values[PLACEHOLDERS])
{
    for (size_t room = LONGEST_VALUE;; room /= 2) {
        fill_template(out, message, template, values, room);
        bool fitted = fits(&message->format->chat, buffer_bytes(out));
        if (fitted || !room)
            return fitted;
    }
}

static void write_event(struct buffer *out, const struct message *message, const struct message_event *event)
{
    struct arena *arena = txn_arena(message->txn);
    const char *template = message->webhook->target.template;
    struct stored_value authors = stored_member(event->json, "authors"), author = {0};
    stored_next(&authors, &author);
    const char *values[PLACEHOLDERS] = {
        [PLACEHOLDER_TITLE] = title_of(arena, event->json),
        [PLACEHOLDER_URL] = chat_link(arena, event->json),
        [PLACEHOLDER_FEED_TITLE] = stored_text(arena, stored_member(event->json, "feed_title")),
        [PLACEHOLDER_AUTHOR] = stored_text(arena, stored_member(author, "name")),
        [PLACEHOLDER_SUMMARY] = strstr(template, "{summary}") ? summary_of(arena, event->json) : "",
    };
    if (!*values[PLACEHOLDER_FEED_TITLE])
        values[PLACEHOLDER_FEED_TITLE] = arena_format(arena, "Feed %" PRIu64, event->feed);

    /* A chat refuses a message that is blank or too long. A link that cannot fit is left out, since a part of
     * it is useless. */
    const char *const choices[] = {template, "{feed_title}: {title}\n{url}", "{feed_title}: {title}"};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (fill_to_fit(out, message, choices[i], values) && bytes_trim(buffer_bytes(out)).size)
            return;
}

struct bytes chat_text(struct message *message)
{
    struct buffer text = {0}, part = {0};
    size_t count = 0;
    for (; count < message->count; count++) {
        size_t before = text.size;
        write_event(&part, message, &message->events[count]);
        buffer_add_string(&text, count ? SEPARATOR : "");
        buffer_add(&text, bytes_trim(buffer_bytes(&part)));
        if (count && !fits(&message->format->chat, buffer_bytes(&text))) {
            text.size = before;
            break;
        }
    }
    message->count = count;
    struct bytes result = arena_bytes(message->arena, buffer_bytes(&text));
    buffer_free(&text);
    buffer_free(&part);
    return result;
}
