#include "delivery/syndication.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "parser/date.h"
#include "parser/html/characters.h"

#include <inttypes.h>
#include <stdio.h>

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define ATOM_NAMESPACE "http://www.w3.org/2005/Atom"

enum {
    ORIGIN_SIZE = 17, /* a colon and 16 digits */
    MOST_ORIGINS = 16,
};

/* An item's values. Absent text is "". */
struct article {
    const char *id, *url, *title, *summary, *content_html, *language;
    const char *source_title, *source_page;
    int64_t published, updated;
    struct stored_value authors, tags, attachments;
};

/* The origins in the id of an item that came from an output; empty for any other item. */
static struct bytes origins_of(struct stored_value item)
{
    struct bytes id = stored_escaped_text(stored_member(item, "id"));
    if (!bytes_start_with(id, BYTES(ENTRY_ID_PREFIX)))
        return BYTES("");
    id = bytes_skip(id, strlen(ENTRY_ID_PREFIX));
    size_t start = 0;
    while (start < id.size && id.data[start] != ':')
        start++;
    size_t end = start;
    while (end < id.size && (id.data[end] == ':' || ascii_hex_value(id.data[end]) >= 0))
        end++;
    return bytes_skip(bytes_take(id, end), start);
}

bool syndication_would_loop(struct stored_value item, uint64_t origin)
{
    char own[ORIGIN_SIZE + 1];
    snprintf(own, sizeof own, ":%016" PRIx64, origin);
    struct bytes origins = origins_of(item);
    return origins.size >= (size_t)MOST_ORIGINS * ORIGIN_SIZE || bytes_find(origins, bytes_of(own));
}

static int64_t date_of(struct stored_value item, const char *name, int64_t otherwise)
{
    int64_t date;
    return date_parse(stored_escaped_text(stored_member(item, name)), &date) ? date : otherwise;
}

static bool is_address(const char *page, const char *address)
{
    struct bytes rest = bytes_of(page);
    return bytes_equal(bytes_cut(&rest, '#'), bytes_of(address));
}

/* Some feeds give their own address as their home page. */
static const char *home_page_of(struct txn *txn, uint64_t source)
{
    const char *page = feed_metadata_get(txn, source).fields[FEED_HOME_PAGE_URL];
    struct feed feed;
    bool safe = page && feeds_get(txn, source, &feed) && !is_address(page, feed.url) &&
                !is_address(page, feed.poll.permanent_url) && !is_address(page, feed.poll.temporary_url);
    return safe ? page : "";
}

static struct article read_article(const struct syndicated_feed *feed, size_t index)
{
    const struct syndicated_item *item = &feed->items[index];
    struct stored_value json = item->json;
    struct article article = {
        .id = arena_format(feed->arena, ENTRY_ID_PREFIX "%.*s:%016" PRIx64 "%.*s", BYTES_FORMAT(item->key),
                           feed->origin, BYTES_FORMAT(origins_of(json))),
        .url = stored_text(feed->arena, stored_member(json, "url")),
        .title = stored_text(feed->arena, stored_member(json, "title")),
        .summary = stored_text(feed->arena, stored_member(json, "summary")),
        .content_html = stored_text(feed->arena, stored_member(json, "content_html")),
        .language = stored_text(feed->arena, stored_member(json, "language")),
        .source_title = stored_text(feed->arena, stored_member(json, "feed_title")),
        .source_page = home_page_of(feed->txn, item->source),
        .published = date_of(json, "date_published", date_of(json, "received_at", 0)),
        .authors = stored_member(json, "authors"),
        .tags = stored_member(json, "tags"),
        .attachments = stored_member(json, "attachments"),
    };
    article.updated = GREATER(article.published, date_of(json, "date_modified", article.published));
    return article;
}

/* Each %s of the markup takes a string, which is escaped; that also drops what XML cannot hold. */
__attribute__((format(printf, 2, 3))) static void add_xml(struct buffer *out, const char *markup, ...)
{
    va_list texts;
    va_start(texts, markup);
    for (const char *mark; (mark = strstr(markup, "%s")); markup = mark + strlen("%s")) {
        buffer_add(out, (struct bytes){markup, (size_t)(mark - markup)});
        html_add_text(out, bytes_of(va_arg(texts, const char *)), HTML_ESCAPE | HTML_QUOTE);
    }
    buffer_add_string(out, markup);
    va_end(texts);
}

/* Adds nothing for an empty text. */
#define ADD_XML_IF(out, markup, text) (*(text) ? add_xml(out, markup, text) : (void)0)

static void add_date(struct buffer *out, const char *element, void (*format)(struct buffer *, int64_t),
                     int64_t date)
{
    buffer_format(out, "<%s>", element);
    format(out, date);
    buffer_format(out, "</%s>\n", element);
}

/* An attachment, as both XML formats give it. */
struct enclosure {
    const char *url, *type, *length;
};

static struct enclosure read_enclosure(struct arena *arena, struct stored_value attachment)
{
    return (struct enclosure){
        stored_text(arena, stored_member(attachment, "url")),
        stored_text(arena, stored_member(attachment, "mime_type")),
        arena_format(arena, "%" PRIu64, stored_number(stored_member(attachment, "size_in_bytes"))),
    };
}

/* Atom demands an author, so the source stands in for one. */
static void add_atom_authors(struct buffer *out, const struct syndicated_feed *feed,
                             const struct article *article)
{
    size_t start = out->size;
    for (struct stored_value list = article->authors, author; stored_next(&list, &author);) {
        const char *name = stored_text(feed->arena, stored_member(author, "name"));
        ADD_XML_IF(out, "<author><name>%s</name></author>\n", name);
    }
    if (out->size == start)
        add_xml(out, "<author><name>%s</name></author>\n",
                *article->source_title ? article->source_title : feed->title);
}

static void add_atom_entry(struct buffer *out, const struct syndicated_feed *feed,
                           const struct article *article)
{
    buffer_add_string(out, "<entry");
    ADD_XML_IF(out, " xml:lang=\"%s\"", article->language);
    add_xml(out, ">\n<id>%s</id>\n<title>%s</title>\n", article->id, article->title);
    ADD_XML_IF(out, "<link rel=\"alternate\" href=\"%s\"/>\n", article->url);
    add_date(out, "published", clock_format, article->published);
    add_date(out, "updated", clock_format, article->updated);
    add_atom_authors(out, feed, article);
    for (struct stored_value list = article->tags, tag; stored_next(&list, &tag);)
        add_xml(out, "<category term=\"%s\"/>\n", stored_text(feed->arena, tag));
    for (struct stored_value list = article->attachments, attachment; stored_next(&list, &attachment);) {
        struct enclosure file = read_enclosure(feed->arena, attachment);
        add_xml(out, "<link rel=\"enclosure\" href=\"%s\" type=\"%s\" length=\"%s\"/>\n", file.url, file.type,
                file.length);
    }
    ADD_XML_IF(out, "<summary>%s</summary>\n", article->summary);
    if (*article->content_html || !*article->url) /* an entry needs content or a link */
        add_xml(out, "<content type=\"html\">%s</content>\n", article->content_html);
    buffer_add_string(out, "<source>");
    ADD_XML_IF(out, "<title>%s</title>", article->source_title);
    ADD_XML_IF(out, "<link rel=\"alternate\" href=\"%s\"/>", article->source_page);
    buffer_add_string(out, "</source>\n</entry>\n");
}

static void write_atom(struct buffer *out, const struct syndicated_feed *feed)
{
    struct buffer entries = {0};
    int64_t updated = feed->changed_at;
    for (size_t i = 0; i < feed->count; i++) {
        struct article article = read_article(feed, i);
        add_atom_entry(&entries, feed, &article);
        updated = GREATER(updated, date_of(feed->items[i].json, "received_at", 0));
    }
    add_xml(out, XML_DECLARATION "<feed xmlns=\"" ATOM_NAMESPACE "\">\n<id>%s</id>\n<title>%s</title>\n",
            feed->id, feed->title);
    add_date(out, "updated", clock_format, updated);
    add_xml(out, "<author><name>%s</name></author>\n", feed->title);
    add_xml(out, "<link rel=\"self\" type=\"application/atom+xml\" href=\"%s\"/>\n", feed->url);
    if (feed->hub)
        add_xml(out, "<link rel=\"hub\" href=\"%s\"/>\n", feed->hub);
    buffer_add(out, buffer_bytes(&entries));
    buffer_add_string(out, "</feed>\n");
    buffer_free(&entries);
}

/* A description is HTML, and an item needs that or a title. */
static void add_rss_description(struct buffer *out, const struct article *article)
{
    struct buffer summary = {0};
    add_xml(&summary, "%s", article->summary);
    if (*article->content_html || summary.size || !*article->title)
        add_xml(out, "<description>%s</description>\n",
                *article->content_html ? article->content_html : buffer_string(&summary));
    buffer_free(&summary);
}

static void add_rss_item(struct buffer *out, const struct syndicated_feed *feed,
                         const struct article *article)
{
    add_xml(out, "<item>\n<guid isPermaLink=\"false\">%s</guid>\n", article->id);
    ADD_XML_IF(out, "<title>%s</title>\n", article->title);
    ADD_XML_IF(out, "<link>%s</link>\n", article->url);
    add_date(out, "pubDate", clock_format_http, article->published);
    add_date(out, "atom:updated", clock_format, article->updated);
    for (struct stored_value list = article->authors, author; stored_next(&list, &author);) {
        const char *name = stored_text(feed->arena, stored_member(author, "name"));
        ADD_XML_IF(out, "<dc:creator>%s</dc:creator>\n", name);
    }
    for (struct stored_value list = article->tags, tag; stored_next(&list, &tag);)
        add_xml(out, "<category>%s</category>\n", stored_text(feed->arena, tag));
    struct stored_value attachments = article->attachments, first;
    if (stored_next(&attachments, &first)) {
        struct enclosure file = read_enclosure(feed->arena, first);
        add_xml(out, "<enclosure url=\"%s\" type=\"%s\" length=\"%s\"/>\n", file.url, file.type, file.length);
    }
    add_rss_description(out, article);
    if (*article->source_page) /* <source> needs a URL */
        add_xml(out, "<source url=\"%s\">%s</source>\n", article->source_page, article->source_title);
    else
        ADD_XML_IF(out, "<dc:source>%s</dc:source>\n", article->source_title);
    buffer_add_string(out, "</item>\n");
}

static void write_rss(struct buffer *out, const struct syndicated_feed *feed)
{
    add_xml(out,
            XML_DECLARATION "<rss version=\"2.0\" xmlns:atom=\"" ATOM_NAMESPACE
                            "\" xmlns:dc=\"http://purl.org/dc/elements/1.1/\">\n"
                            "<channel>\n<title>%s</title>\n<link>%s</link>\n<description>%s</description>\n",
            feed->title, feed->url, feed->title);
    add_xml(out, "<atom:link rel=\"self\" type=\"application/rss+xml\" href=\"%s\"/>\n", feed->url);
    if (feed->hub)
        add_xml(out, "<atom:link rel=\"hub\" href=\"%s\"/>\n", feed->hub);
    for (size_t i = 0; i < feed->count; i++) {
        struct article article = read_article(feed, i);
        add_rss_item(out, feed, &article);
    }
    buffer_add_string(out, "</channel>\n</rss>\n");
}

static void add_json_item(struct buffer *out, const struct article *article, struct stored_value item)
{
    static const char *const copied[] = {"url",     "external_url", "title",         "content_html",
                                         "summary", "image",        "date_modified", "authors",
                                         "tags",    "language",     "attachments"};
    json_open_object(out, NULL);
    json_put_string(out, "id", article->id);
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        struct stored_value value = stored_member(item, copied[i]);
        if (value.json.size)
            json_put_raw(out, copied[i], value.json);
    }
    if (!*article->content_html) /* an item needs one or the other */
        json_put_string(out, "content_text", article->summary);
    json_put_time(out, "date_published", article->published ? article->published : 1);
    json_open_object(out, "_source");
    json_put_optional(out, "title", article->source_title);
    json_put_optional(out, "home_page_url", article->source_page);
    json_close_object(out);
    json_close_object(out);
}

static void write_json(struct buffer *out, const struct syndicated_feed *feed)
{
    json_open_object(out, NULL);
    json_put_string(out, "version", "https://jsonfeed.org/version/1.1");
    json_put_string(out, "title", feed->title);
    json_put_string(out, "feed_url", feed->url);
    if (feed->hub) {
        json_open_array(out, "hubs");
        json_open_object(out, NULL);
        json_put_string(out, "type", "WebSub");
        json_put_string(out, "url", feed->hub);
        json_close_object(out);
        json_close_array(out);
    }
    json_open_array(out, "items");
    for (size_t i = 0; i < feed->count; i++) {
        struct article article = read_article(feed, i);
        add_json_item(out, &article, feed->items[i].json);
    }
    json_close_array(out);
    json_close_object(out);
}

const struct syndication_format syndication_formats[] = {
    {"atom", "application/atom+xml; charset=utf-8", write_atom, false},
    {"rss", "application/rss+xml; charset=utf-8", write_rss, false},
    {"json", "application/feed+json", write_json, true},
    {0},
};
