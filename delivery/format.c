#include "delivery/format.h"

#include "base/clock.h"
#include "base/url/query_string.h"
#include "base/url/url.h"
#include "delivery/chats.h"

#include <fnmatch.h>

#define MATTERMOST_MARKUP (ESCAPE_MARKDOWN | ESCAPE_LESS_THAN)

// clang-format off
static const struct body_member slack_members[] = {{"text", .size = 3000}, {0}};
static const struct body_member discord_members[] = {
    {"content", .size = 2000}, {"title", .size = 256}, {"description", .size = 4096},
    {"name", .size = 256}, {"value", .size = 1024},
    {"author", .removed = ESCAPE_MARKDOWN},         {"footer", 2048, .removed = ESCAPE_MARKDOWN},
    {"username", 80, .removed = ESCAPE_MARKDOWN},   {"thread_name", 100, .removed = ESCAPE_MARKDOWN},
    {0},
};
static const struct body_member matrix_members[] = {{"formatted_body", .added = ESCAPE_HTML}, {0}};
static const struct body_member telegram_members[] = {
    {"text", .size = 4096}, {"reply_markup", .removed = ESCAPE_HTML}, {0},
};
static const struct body_member teams_members[] = {
    {"inlines", .removed = ESCAPE_MARKDOWN}, {"altText", .removed = ESCAPE_MARKDOWN}, {0},
};
static const struct body_member mattermost_members[] = {
    {"text", .size = 16383},
    {"username", .removed = MATTERMOST_MARKUP}, {"author_name", .removed = MATTERMOST_MARKUP},
    {"footer", .removed = MATTERMOST_MARKUP},
    {0},
};

const struct format formats[] = {
    {"tidings", .write = standard_write},

    /* Blocks read a plain @here as a mention. */
    {"slack", slack_write, .pace = {.gap = SECOND},
     .chat = {4000, chat_count_utf16, ESCAPE_ENTITIES, {{40000, chat_count_bytes}, ESCAPE_MENTIONS, slack_members}}},

    /* A channel takes 30 a minute, and the host 50 a second. */
    {"discord", discord_write, .pace = {SECOND, 2500, 5}, .host_pace = {0, 25, 5},
     .chat = {2000, chat_count_utf16, ESCAPE_MARKDOWN, {{6000, chat_count_utf16}, 0, discord_members}}},

    {"ntfy", ntfy_write, .pace = {SECOND, 5 * SECOND, 50},
     .chat = {3000, .measure = ntfy_measure},
     .url_pattern = "*://*/?*", .url_example = "https://ntfy.sh/TOPIC"},

    /* An event has 65,536 bytes, which must also hold JSON's escapes and what the server adds. */
    {"matrix", matrix_write, .pace = {.gap = SECOND},
     .chat = {24000, chat_count_bytes, ESCAPE_MENTIONS, {{48000, chat_count_bytes}, 0, matrix_members}},
     .url_pattern = "*/rooms/?*/send/m.room.message?([?]*)",
     .url_example = "https://HOST/_matrix/client/v3/rooms/ROOM/send/m.room.message"},

    /* A group takes 20 a minute. */
    {"telegram", telegram_write, .pace = {SECOND, 4 * SECOND, 5},
     .chat = {4096, chat_count_utf16, ESCAPE_MENTIONS, {{40000, chat_count_bytes}, 0, telegram_members}},
     .url_pattern = "*/sendMessage[?]?(*&)chat_id=[!&]*",
     .url_example = "https://api.telegram.org/botTOKEN/sendMessage?chat_id=CHAT"},

    {"teams", teams_write, .pace = {.gap = SECOND},
     .chat = {23000, teams_measure, 0, {{23000, chat_count_bytes}, ESCAPE_MARKDOWN, teams_members}}},

    /* It rewrites Slack's <!channel> and <url|text> before it reads Markdown, whatever comes before them. */
    {"mattermost", mattermost_write, .pace = {.gap = SECOND},
     .chat = {16383, chat_count_utf16, MATTERMOST_MARKUP | ESCAPE_MENTIONS,
              {{60000, chat_count_bytes}, 0, mattermost_members}}},

    /* These are Google Chat's limits. */
    {"custom", custom_write, .pace = {.gap = SECOND}, .needs_body = true,
     .chat = {32000, chat_count_bytes, 0, {.limit = {32000, chat_count_bytes}}}},

    {0},
};
// clang-format on

const char *const custom_escape_names[CUSTOM_ESCAPES] = {[CUSTOM_MARKDOWN] = "markdown", "html", "none"};

static const struct format hub_push = {"push", .write = hub_message_write_push};
static const struct format hub_verification = {"verification", .write = hub_message_write_verification};

const struct format *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (string_is_empty(name) || string_equal(name, format->name))
            return format;
    return NULL;
}

const struct format *format_of(const struct webhook *webhook)
{
    if (webhook->registration.output)
        return webhook->registration.state == REGISTRATION_ACTIVE ? &hub_push : &hub_verification;
    const struct format *format = format_find(webhook->target.format);
    return format ? format : formats;
}

struct bytes format_channel(const struct format *format, const char *url)
{
    struct bytes whole = bytes_of(url);
    return format->write == discord_write ? bytes_cut(&whole, '?') : whole; /* a thread is in its query */
}

bool format_check_url(const struct format *format, const char *url, struct error *error)
{
    if (format->url_pattern && fnmatch(format->url_pattern, url, FNM_EXTMATCH) != 0)
        return error_set(error, ERROR_INVALID, "for the format %s, `url` must look like %s", format->name,
                         format->url_example);
    if (format->chat.size && !format->needs_body &&
        url_query_value(url_split(bytes_of(url)).query, "parse_mode").data)
        return error_set(error, ERROR_INVALID,
                         "`url` cannot set parse_mode, which would turn a feed's text into markup");
    return true;
}

bool format_check_body(struct arena *arena, const struct webhook_target *target, struct error *error)
{
    const struct format *format = format_find(target->format);
    if (!format)
        return true;
    if (format->needs_body && !target->escape)
        return error_set(error, ERROR_INVALID,
                         "the format custom needs `escape`, which says how the service reads text: markdown, "
                         "html or none");
    if (string_is_empty(target->body))
        return !format->needs_body ||
               error_set(error, ERROR_INVALID,
                         "the format custom needs `body`, such as {\"text\": \"{title} {url}\"}");
    if (!format->chat.body.limit.size)
        return error_set(error, ERROR_INVALID,
                         "the format %s takes no `body`; for a shape of your own, use custom", format->name);
    if (target->every || !string_is_empty(target->template))
        return error_set(error, ERROR_INVALID, "`body` is a whole message for one item, so `%s` must be null",
                         target->every ? "every" : "template");
    if (format->needs_body)
        return chat_body_check(arena, target->body, &format->chat.body, error);

    if (target->body[0] != '{')
        return error_set(error, ERROR_INVALID, "for the format %s, `body` must be a JSON object",
                         format->name);
    struct stored_value mode = stored_member((struct stored_value){bytes_of(target->body)}, "parse_mode");
    if (mode.json.size && !bytes_equal_any_case(stored_escaped_text(mode), BYTES("HTML")))
        return error_set(error, ERROR_INVALID, "`body` can have no parse_mode but HTML");
    return chat_body_check(arena, target->body, &format->chat.body, error);
}
