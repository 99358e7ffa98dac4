#include "delivery/chat_item.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "delivery/chat_escape.h"
#include "parser/html/convert.h"
#include "parser/html/paragraphs.h"

/* In bytes. */
enum {
    USUAL_LINE = 1024,
    USUAL_SUMMARY = 400,
    USUAL_TEXT = 16 * 1024,
    READ_FOR_LINE = 16 * 1024,
    READ_FOR_TEXT = 128 * 1024,
};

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

static const char *member(const struct chat_item *item, const char *name)
{
    return stored_text(item->arena, stored_member(item->event, name));
}

static const char *take_text(const struct chat_item *item, struct buffer *buffer)
{
    const char *text = arena_string(item->arena, bytes_trim(buffer_bytes(buffer)));
    buffer_free(buffer);
    return text;
}

static const char *one_line(const struct chat_item *item, const char *text)
{
    struct buffer line = {0};
    utf8_add_printable(&line, utf8_take(bytes_of(text), READ_FOR_LINE));
    return take_text(item, &line);
}

static bool is_deletion(const struct chat_item *item)
{
    return string_equal(member(item, "event"), "deleted");
}

static const char *read_summary(struct chat_item *item)
{
    const char *summary = one_line(item, member(item, "summary"));
    if (*summary)
        return summary;
    struct buffer text = {0};
    struct bytes html = utf8_take(bytes_of(member(item, "content_html")), READ_FOR_LINE);
    text_add_plain(&text, &(struct field_text){.source = html, .format = TEXT_HTML});
    return one_line(item, take_text(item, &text));
}

static const char *read_text(struct chat_item *item)
{
    struct buffer plain = {0}, text = {0};
    html_add_paragraphs(&plain, utf8_take(bytes_of(member(item, "content_html")), READ_FOR_TEXT));
    for (struct bytes lines = buffer_bytes(&plain); lines.size; buffer_add_char(&text, '\n'))
        utf8_add_printable(&text, bytes_cut(&lines, '\n'));
    buffer_free(&plain);
    const char *whole = take_text(item, &text);
    return *whole ? whole : read_summary(item);
}

/* Many microblogs have no titles, and an event about a feed has none either. */
static const char *subject_of(struct chat_item *item)
{
    static const char *const sources[] = {"title", "subscriber", "detail"};
    if (is_deletion(item))
        return one_line(item, string_is_empty(item->former.title) ? member(item, "id") : item->former.title);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const char *subject = one_line(item, member(item, sources[i]));
        if (*subject)
            return subject;
    }
    struct buffer start = {0};
    chat_add_text(&start, bytes_of(read_summary(item)), 0, (struct text_room){USUAL_SUMMARY, SIZE_MAX});
    return take_text(item, &start);
}

static const char *read_title(struct chat_item *item)
{
    const char *title = subject_of(item), *event = member(item, "event");
    for (size_t i = 0; i < COUNT_OF(announcements); i++)
        if (string_equal(event, announcements[i].event))
            return arena_format(item->arena, "%s%s%s", announcements[i].text, *title ? ": " : "", title);
    return *title ? title : "(no title)";
}

static const char *read_feed_title(struct chat_item *item)
{
    const char *title =
        one_line(item, string_is_empty(item->feed_title) ? member(item, "feed_title") : item->feed_title);
    return *title ? title : arena_format(item->arena, "Feed %s", member(item, "feed"));
}

static const char *read_author(struct chat_item *item)
{
    struct stored_value authors = stored_member(item->event, "authors"), author = {0};
    stored_next(&authors, &author);
    return one_line(item, stored_text(item->arena, stored_member(author, "name")));
}

static const char *read_tags(struct chat_item *item)
{
    struct buffer text = {0};
    for (struct stored_value tags = stored_member(item->event, "tags"), tag; stored_next(&tags, &tag);)
        buffer_format(&text, "%s%s", text.size ? ", " : "", stored_text(item->arena, tag));
    return one_line(item, take_text(item, &text));
}

static const char *read_date(struct chat_item *item)
{
    return member(item, "date_published");
}

static const char *address_in(const struct chat_item *item, struct stored_value object, const char *name)
{
    return chat_address(item->arena, bytes_of(stored_text(item->arena, stored_member(object, name))));
}

/* The first that is a picture, or the first that is none. */
static const char *attachment_of(const struct chat_item *item, bool picture)
{
    for (struct stored_value list = stored_member(item->event, "attachments"), each;
         stored_next(&list, &each);) {
        struct bytes type = stored_escaped_text(stored_member(each, "mime_type"));
        const char *address = address_in(item, each, "url");
        if (*address && bytes_start_with_any_case(type, BYTES("image/")) == picture)
            return address;
    }
    return "";
}

static const char *read_enclosure(struct chat_item *item)
{
    const char *address = attachment_of(item, false);
    return *address ? address : attachment_of(item, true);
}

static const char *read_image(struct chat_item *item)
{
    const char *address = address_in(item, item->event, "image");
    return *address ? address : attachment_of(item, true);
}

static const char *read_comments_url(struct chat_item *item)
{
    return address_in(item, item->event, "comments_url");
}

const char *chat_item_url(struct chat_item *item)
{
    if (is_deletion(item))
        return chat_address(item->arena, bytes_of(item->former.url));
    const char *address = address_in(item, item->event, "url");
    return *address ? address : read_enclosure(item);
}

const struct placeholder placeholders[] = {
    {"title", PLACEHOLDER_TEXT, USUAL_LINE, read_title},
    {"url", PLACEHOLDER_ADDRESS, 0, chat_item_url},
    {"feed_title", PLACEHOLDER_TEXT, USUAL_LINE, read_feed_title},
    {"author", PLACEHOLDER_TEXT, USUAL_LINE, read_author},
    {"summary", PLACEHOLDER_TEXT, USUAL_SUMMARY, read_summary},
    {"text", PLACEHOLDER_TEXT, USUAL_TEXT, read_text},
    {"tags", PLACEHOLDER_TEXT, USUAL_LINE, read_tags},
    {"date", PLACEHOLDER_DATE, 0, read_date},
    {"image", PLACEHOLDER_ADDRESS, 0, read_image},
    {"enclosure", PLACEHOLDER_ADDRESS, 0, read_enclosure},
    {"comments_url", PLACEHOLDER_ADDRESS, 0, read_comments_url},
    {0},
};

const char *chat_item_value(struct chat_item *item, const struct placeholder *placeholder)
{
    if (!item->values)
        item->values = ARENA_NEW(item->arena, const char *, COUNT_OF(placeholders));
    const char **value = &item->values[placeholder - placeholders];
    if (!*value)
        *value = placeholder->read(item);
    return *value;
}
