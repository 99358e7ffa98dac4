#include "parser/document.h"

#include "base/json.h"
#include "base/utf8.h"
#include "parser/feed_links.h"
#include "parser/formats/formats.h"
#include "parser/formats/page.h"
#include "parser/link_header.h"
#include "parser/text/encoding.h"
#include "parser/text/scan.h"
#include "parser/xml/parser.h"

#include <jansson.h>

enum {
    MAX_SHOWN_TITLE = 100,
};

void document_setup(void)
{
    xml_setup();
    json_object_seed(0);
}

static void apply_link_header(struct builder *builder, const char *header)
{
    if (string_is_empty(header))
        return;
    struct document *document = builder->document, from_body = *document;
    document->self = "";
    document->hub_count = 0;
    struct buffer text = {0};
    utf8_add_valid(&text, bytes_of(header));
    struct header_link link;
    for (struct bytes rest = buffer_bytes(&text); link_header_next(&rest, &link);)
        builder_add_link(builder, link.relations, builder->base, link.target);
    buffer_free(&text);

    if (!*document->self)
        document->self = from_body.self;
    if (!document->hub_count) {
        document->hubs = from_body.hubs;
        document->hub_count = from_body.hub_count;
    }
}

/* The error quotes the page's title, which tells a maintenance page from a bot challenge or a login. */
static void explain_page(const struct builder *builder, enum document_kind expected, struct error *error)
{
    struct buffer title = {0}, shown = {0};
    text_add_plain(&title, &builder->feed.values[DRAFT_TITLE].text);
    if (title.size) {
        buffer_add_string(&shown, " (\"");
        utf8_add_printable(&shown, utf8_take(buffer_bytes(&title), MAX_SHOWN_TITLE));
        buffer_add_string(&shown, "\")");
    }
    error_set(error, ERROR_NOT_A_FEED, "not a feed: it is an HTML page%s %s", buffer_string(&shown),
              expected == DOCUMENT_FEED    ? "where there was a feed before"
              : expected == DOCUMENT_HFEED ? "without the h-feed that it had before"
                                           : "with no feed link, h-feed or hub");
    buffer_free(&title);
    buffer_free(&shown);
}

static void explain(const struct builder *builder, struct bytes text, enum document_kind expected,
                    struct error *error)
{
    text = bytes_trim(text);
    struct xml_prolog prolog;
    if (xml_find_root(text, &(struct xml_roots){"", "opml", false}, &prolog))
        error_set(error, ERROR_NOT_A_FEED, "not a feed: it is an OPML list of feeds, which can be imported");
    else if (xml_find_root(text, &(struct xml_roots){"", "html head body title", true}, &prolog))
        explain_page(builder, expected, error);
    else if (scan_peek(text) == '{' || scan_peek(text) == '[')
        error_set(error, ERROR_NOT_A_FEED, "not a feed: it is JSON, but has no JSON Feed version and items");
    else if (bytes_start_with(text, BYTES("\x1F")))
        error_set(error, ERROR_NOT_A_FEED, "not a feed: it is compressed, and no Content-Encoding says so");
    else
        error_set(error, ERROR_NOT_A_FEED, "not a feed: it is not RSS, Atom, JSON Feed or h-feed");
}

static enum format_outcome read_page(struct builder *builder, const struct document_source *source,
                                     struct bytes text)
{
    struct document *document = builder->document;
    struct html_page page = page_read_head(builder, text, source->content_type);
    apply_link_header(builder, source->link_header);
    bool is_new = source->expected == DOCUMENT_ANY || source->expected == DOCUMENT_LINK;
    struct feed_links links = {0};
    if (source->expected == DOCUMENT_ANY)
        feed_links_find(builder->arena, source, &links);
    if (links.count && feed_link_is_declared(links.list[0].kind)) {
        builder_restart(builder);
        document->kind = DOCUMENT_LINK;
        document->feed_link = links.list[0].url;
    } else if ((is_new || source->expected == DOCUMENT_HFEED) && page.is_html &&
               hfeed_read(builder, text, page.base)) {
        document->kind = DOCUMENT_HFEED;
    } else if (*page.refresh) {
        builder_restart(builder);
        document->kind = DOCUMENT_LINK;
        document->feed_link = page.refresh;
        draft_offer(&builder->feed, DRAFT_MOVED_TO, RANK_BEST,
                    (struct field_text){.source = bytes_of(page.refresh)});
    } else if (is_new ? document->hub_count > 0 : source->expected == DOCUMENT_PAGE) {
        document->kind = DOCUMENT_PAGE;
        document->metadata.fields[FEED_NEXT_URL] = ""; /* the next article is no page of this one */
        page_add_entry(builder, &page, source->body, text);
    } else {
        return FORMAT_OTHER;
    }
    return FORMAT_READ;
}

static bool read_text(struct builder *builder, const struct document_source *source, struct bytes text,
                      struct error *error)
{
    if (!bytes_trim(text).size)
        return error_set(error, ERROR_NOT_A_FEED, "not a feed: the body is empty");
    /* A string in JSON may hold anything, so a document that starts as JSON is not searched for XML. */
    bool may_be_xml = scan_peek(bytes_trim(text)) != '{';
    enum format_outcome outcome = may_be_xml ? syndication_read(builder, text, false, error) : FORMAT_OTHER;
    if (outcome == FORMAT_OTHER)
        outcome = json_feed_read(builder, text, error);
    if (outcome == FORMAT_OTHER) {
        if (read_page(builder, source, text) == FORMAT_READ)
            return true;
        explain(builder, text, source->expected, error);
        outcome = may_be_xml ? syndication_read(builder, text, true, error) : FORMAT_OTHER;
    }
    apply_link_header(builder, source->link_header);
    return outcome == FORMAT_READ;
}

/* The result counts only if `is_sound`: skipping may have changed it. */
static bool read_body(struct arena *arena, const struct document_source *source, struct document *document,
                      bool *is_sound, struct error *error)
{
    struct builder builder;
    builder_start(&builder, arena, source, document);
    struct buffer decoded = {0};
    struct bytes text = encoding_decode(&decoded, source->body, source->content_type, &builder.repairs);
    struct error fault;
    bool read = read_text(&builder, source, text, &fault) && builder_finish(&builder, &fault);
    *is_sound = read ? skipping_was_sound(&builder) : !builder.skipping.has_skipped;
    if (!read && *is_sound)
        *error = fault;
    buffer_free(&decoded);
    builder_free(&builder);
    return read;
}

bool document_read(struct arena *arena, const struct document_source *source, struct document *document,
                   struct error *error)
{
    bool is_sound, read = read_body(arena, source, document, &is_sound, error);
    if (is_sound)
        return read;
    struct document_source whole = *source;
    whole.known = &(struct known_entries){0};
    return read_body(arena, &whole, document, &is_sound, error);
}

void document_read_links(struct arena *arena, const char *url, const char *link_header,
                         struct document *document)
{
    struct builder builder;
    struct error never;
    builder_start(&builder, arena, &(struct document_source){.url = url}, document);
    apply_link_header(&builder, link_header);
    builder_finish(&builder, &never);
    builder_free(&builder);
}

uint64_t document_ascii_hash(struct bytes fields)
{
    struct buffer ascii = {0};
    for (size_t i = 0; i < fields.size; i++)
        if (!(fields.data[i] & 0x80))
            buffer_add_char(&ascii, fields.data[i]);
    uint64_t hash = bytes_hash(buffer_bytes(&ascii), 0);
    buffer_free(&ascii);
    return hash;
}

/* Repairs and tombstones have no place in JSON Feed, so they go in an extension. */
static void put_extension(struct buffer *out, const struct document *document)
{
    if (string_is_empty(document->repairs) && !document->tombstone_count)
        return;
    json_open_object(out, "_tidings");
    json_put_unless_empty(out, "repairs", document->repairs);
    if (document->tombstone_count) {
        json_open_array(out, "deleted");
        for (size_t i = 0; i < document->tombstone_count; i++)
            json_put_string(out, NULL, document->tombstones[i].id);
        json_close_array(out);
    }
    json_close_object(out);
}

void document_write_entry(struct buffer *out, const struct entry *entry, bool with_extensions)
{
    uint64_t fields = with_extensions ? ALL_FIELDS : ALL_FIELDS & ~fields_with_trait(FIELD_ON_REQUEST);
    json_open_object(out, NULL);
    struct bytes rest = entry->members;
    for (size_t field = 0; field < ENTRY_FIELDS; field++) {
        struct bytes member = scan_count(&rest, entry->sizes[field]);
        if (fields & FIELD_BIT(field))
            buffer_add(out, member);
    }
    out->size -= strlen(",");
    json_close_object(out);
}

void document_open_json(struct buffer *out, const struct document *document, bool with_extensions)
{
    json_open_object(out, NULL);
    json_put_string(out, "version", "https://jsonfeed.org/version/1.1");
    if (!*document->metadata.fields[FEED_TITLE]) /* JSON Feed requires one */
        json_put_string(out, "title", "");
    metadata_write_json(out, &document->metadata, with_extensions ? METADATA_WITH_ON_REQUEST : 0);
    json_put_unless_empty(out, "feed_url",
                          document->kind == DOCUMENT_LINK ? document->feed_link : document->self);
    json_open_array(out, "hubs");
    for (size_t i = 0; i < document->hub_count; i++) {
        json_open_object(out, NULL);
        json_put_string(out, "type", "WebSub");
        json_put_string(out, "url", document->hubs[i]);
        json_close_object(out);
    }
    json_close_array(out);
    put_extension(out, document);
    json_open_array(out, "items");
}
