#include "delivery/syndication.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "delivery/article.h"
#include "delivery/episode.h"
#include "delivery/xml_writer.h"

#include <inttypes.h>
#include <stdio.h>

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define ATOM_NAMESPACE "http://www.w3.org/2005/Atom"

enum {
    ORIGIN_SIZE = 17, /* a colon and 16 digits */
    MOST_ORIGINS = 16,
};

bool syndication_would_loop(struct stored_value item, uint64_t origin)
{
    char own[ORIGIN_SIZE + 1];
    snprintf(own, sizeof own, ":%016" PRIx64, origin);
    struct bytes origins = article_origins(item);
    return origins.size >= (size_t)MOST_ORIGINS * ORIGIN_SIZE || bytes_find(origins, bytes_of(own));
}

static const struct article *read_articles(const struct syndicated_feed *feed)
{
    struct article *articles = ARENA_NEW(feed->arena, struct article, feed->count + 1);
    for (size_t i = 0; i < feed->count; i++)
        articles[i] = article_read(feed, i);
    return articles;
}

static void add_date(struct buffer *out, const char *element, void (*format)(struct buffer *, int64_t),
                     int64_t date)
{
    buffer_format(out, "<%s>", element);
    format(out, date);
    buffer_format(out, "</%s>\n", element);
}

/* Atom demands an author, so the source stands in for one. */
static void add_atom_authors(struct buffer *out, const struct syndicated_feed *feed,
                             const struct article *article)
{
    size_t start = out->size;
    for (struct stored_value list = article->authors, author; stored_next(&list, &author);) {
        const char *name = stored_text(feed->arena, stored_member(author, "name"));
        XML_ADD_IF(out, "<author><name>%s</name></author>\n", name);
    }
    if (out->size == start)
        xml_add(out, "<author><name>%s</name></author>\n",
                *article->source_title ? article->source_title : feed->title);
}

static void add_atom_entry(struct buffer *out, const struct syndicated_feed *feed,
                           const struct article *article)
{
    buffer_add_string(out, "<entry");
    XML_ADD_IF(out, " xml:lang=\"%s\"", article->language);
    xml_add(out, ">\n<id>%s</id>\n<title>%s</title>\n", article->id, article->title);
    XML_ADD_IF(out, "<link rel=\"alternate\" href=\"%s\"/>\n", article->url);
    XML_ADD_IF(out, "<link rel=\"related\" href=\"%s\"/>\n", article->external_url);
    XML_ADD_IF(out, "<link rel=\"replies\" type=\"text/html\" href=\"%s\"/>\n", article->comments_url);
    add_date(out, "published", clock_format, article->published);
    add_date(out, "updated", clock_format, article->updated);
    add_atom_authors(out, feed, article);
    for (struct stored_value list = article->tags, tag; stored_next(&list, &tag);)
        xml_add(out, "<category term=\"%s\"/>\n", stored_text(feed->arena, tag));
    for (size_t i = 0; i < article->enclosure_count; i++) {
        const struct enclosure *file = &article->enclosures[i];
        xml_add(out, "<link rel=\"enclosure\" href=\"%s\" type=\"%s\"", file->url, file->type);
        XML_ADD_IF(out, " title=\"%s\"", file->title);
        buffer_format(out, " length=\"%" PRIu64 "\"/>\n", file->size);
    }
    episode_write(out, feed->arena, article);
    XML_ADD_IF(out, "<summary>%s</summary>\n", article->summary);
    if (*article->content_html || !*article->url) /* an entry needs content or a link */
        xml_add(out, "<content type=\"html\">%s</content>\n", article->content_html);
    buffer_add_string(out, "<source>");
    XML_ADD_IF(out, "<title>%s</title>", article->source_title);
    XML_ADD_IF(out, "<link rel=\"alternate\" href=\"%s\"/>", article->source_page);
    buffer_add_string(out, "</source>\n</entry>\n");
}

static void write_atom(struct buffer *out, const struct syndicated_feed *feed)
{
    const struct article *articles = read_articles(feed);
    const char *cover = episode_cover(articles, feed->count);
    int64_t updated = feed->changed_at;
    for (size_t i = 0; i < feed->count; i++)
        updated = GREATER(updated, article_date(feed->items[i].json, "received_at", 0));
    buffer_add_string(out, XML_DECLARATION "<feed xmlns=\"" ATOM_NAMESPACE "\"" EPISODE_NAMESPACES ">\n");
    xml_add(out, "<id>%s</id>\n<title>%s</title>\n", feed->id, feed->title);
    add_date(out, "updated", clock_format, updated);
    xml_add(out, "<author><name>%s</name></author>\n", feed->title);
    xml_add(out, "<link rel=\"self\" type=\"application/atom+xml\" href=\"%s\"/>\n", feed->url);
    if (feed->hub)
        xml_add(out, "<link rel=\"hub\" href=\"%s\"/>\n", feed->hub);
    if (*cover)
        xml_add(out, "<logo>%s</logo>\n<itunes:image href=\"%s\"/>\n", cover, cover);
    for (size_t i = 0; i < feed->count; i++)
        add_atom_entry(out, feed, &articles[i]);
    buffer_add_string(out, "</feed>\n");
}

/* A description is HTML, and an item needs that or a title. */
static void add_rss_description(struct buffer *out, const struct article *article)
{
    struct buffer summary = {0};
    xml_add(&summary, "%s", article->summary);
    if (*article->content_html || summary.size || !*article->title)
        xml_add(out, "<description>%s</description>\n",
                *article->content_html ? article->content_html : buffer_string(&summary));
    buffer_free(&summary);
}

/* RSS has room for one. Media RSS takes the rest. */
static void add_rss_enclosures(struct buffer *out, const struct article *article)
{
    for (size_t i = 0; i < article->enclosure_count; i++) {
        const struct enclosure *file = &article->enclosures[i];
        xml_add(out, "<%s url=\"%s\" type=\"%s\"", i ? "media:content" : "enclosure", file->url, file->type);
        if (!i || file->size)
            buffer_format(out, " %s=\"%" PRIu64 "\"", i ? "fileSize" : "length", file->size);
        if (i && file->seconds)
            buffer_format(out, " duration=\"%" PRIu64 "\"", file->seconds);
        buffer_add_string(out, "/>\n");
    }
}

static void add_rss_item(struct buffer *out, const struct syndicated_feed *feed,
                         const struct article *article)
{
    xml_add(out, "<item>\n<guid isPermaLink=\"false\">%s</guid>\n", article->id);
    XML_ADD_IF(out, "<title>%s</title>\n", article->title);
    XML_ADD_IF(out, "<link>%s</link>\n", article->url);
    XML_ADD_IF(out, "<comments>%s</comments>\n", article->comments_url);
    add_date(out, "pubDate", clock_format_http, article->published);
    add_date(out, "atom:updated", clock_format, article->updated);
    for (struct stored_value list = article->authors, author; stored_next(&list, &author);) {
        const char *name = stored_text(feed->arena, stored_member(author, "name"));
        XML_ADD_IF(out, "<dc:creator>%s</dc:creator>\n", name);
    }
    for (struct stored_value list = article->tags, tag; stored_next(&list, &tag);)
        xml_add(out, "<category>%s</category>\n", stored_text(feed->arena, tag));
    add_rss_enclosures(out, article);
    episode_write(out, feed->arena, article);
    add_rss_description(out, article);
    /* RSS's own <source> demands the address of the source's feed, which may be a secret. */
    XML_ADD_IF(out, "<dc:source>%s</dc:source>\n", article->source_title);
    buffer_add_string(out, "<atom:source>");
    XML_ADD_IF(out, "<atom:title>%s</atom:title>", article->source_title);
    XML_ADD_IF(out, "<atom:link rel=\"alternate\" href=\"%s\"/>", article->source_page);
    buffer_add_string(out, "</atom:source>\n");
    buffer_add_string(out, "</item>\n");
}

static void write_rss(struct buffer *out, const struct syndicated_feed *feed)
{
    const struct article *articles = read_articles(feed);
    const char *cover = episode_cover(articles, feed->count);
    xml_add(out,
            XML_DECLARATION "<rss version=\"2.0\" xmlns:atom=\"" ATOM_NAMESPACE
                            "\" xmlns:dc=\"http://purl.org/dc/elements/1.1/\"" EPISODE_NAMESPACES ">\n"
                            "<channel>\n<title>%s</title>\n<link>%s</link>\n<description>%s</description>\n",
            feed->title, feed->url, feed->title);
    xml_add(out, "<atom:link rel=\"self\" type=\"application/rss+xml\" href=\"%s\"/>\n", feed->url);
    if (feed->hub)
        xml_add(out, "<atom:link rel=\"hub\" href=\"%s\"/>\n", feed->hub);
    if (*cover)
        xml_add(out,
                "<image><url>%s</url><title>%s</title><link>%s</link></image>\n<itunes:image href=\"%s\"/>\n",
                cover, feed->title, feed->url, cover);
    for (size_t i = 0; i < feed->count; i++)
        add_rss_item(out, feed, &articles[i]);
    buffer_add_string(out, "</channel>\n</rss>\n");
}

static void add_json_attachments(struct buffer *out, const struct article *article)
{
    json_open_array(out, "attachments");
    for (size_t i = 0; i < article->enclosure_count; i++) {
        const struct enclosure *file = &article->enclosures[i];
        json_open_object(out, NULL);
        json_put_string(out, "url", file->url);
        json_put_string(out, "mime_type", file->type);
        json_put_unless_empty(out, "title", file->title);
        if (file->size)
            json_put_number(out, "size_in_bytes", (int64_t)file->size);
        if (file->seconds)
            json_put_number(out, "duration_in_seconds", (int64_t)file->seconds);
        json_close_object(out);
    }
    json_close_array(out);
}

static void add_json_item(struct buffer *out, const struct article *article, struct stored_value item)
{
    static const char *const copied[] = {"title",         "content_html", "summary",
                                         "date_modified", "authors",      "tags"};
    json_open_object(out, NULL);
    json_put_string(out, "id", article->id);
    json_put_unless_empty(out, "url", article->url);
    json_put_unless_empty(out, "external_url", article->external_url);
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        struct stored_value value = stored_member(item, copied[i]);
        if (value.json.size)
            json_put_raw(out, copied[i], value.json);
    }
    json_put_unless_empty(out, "image", article->image);
    json_put_unless_empty(out, "language", article->language);
    if (article->enclosure_count)
        add_json_attachments(out, article);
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
    const struct article *articles = read_articles(feed);
    json_open_object(out, NULL);
    json_put_string(out, "version", "https://jsonfeed.org/version/1.1");
    json_put_string(out, "title", feed->title);
    json_put_string(out, "feed_url", feed->url);
    json_put_unless_empty(out, "icon", episode_cover(articles, feed->count));
    if (feed->hub) {
        json_open_array(out, "hubs");
        json_open_object(out, NULL);
        json_put_string(out, "type", "WebSub");
        json_put_string(out, "url", feed->hub);
        json_close_object(out);
        json_close_array(out);
    }
    json_open_array(out, "items");
    for (size_t i = 0; i < feed->count; i++)
        add_json_item(out, &articles[i], feed->items[i].json);
    json_close_array(out);
    json_close_object(out);
}

const struct syndication_format syndication_formats[] = {
    {"atom", "application/atom+xml; charset=utf-8", write_atom, false},
    {"rss", "application/rss+xml; charset=utf-8", write_rss, false},
    {"json", "application/feed+json", write_json, true},
    {0},
};
