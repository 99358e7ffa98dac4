#include "parser/opml.h"

#include "base/table.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/html/convert.h"
#include "parser/plain_list.h"
#include "parser/text/encoding.h"
#include "parser/text/scan.h"
#include "parser/xml/parser.h"

/* A title or tag that plain OPML would alter is also written, percent-encoded, in this namespace. */
#define OWN_NAMESPACE "urn:tidings:opml"

/* Of Miniflux, FreshRSS, Feeder and others, without their prefixes. */
#define FILTER_ATTRIBUTES                                                                                    \
    "blocklistRules keeplistRules blockFilterEntryRules keepFilterEntryRules filtersActionRead "             \
    "blockedWords filter filters"
#define DISABLED_ATTRIBUTES "disabled isDisabled paused muted"

enum {
    DEFAULT_NESTING = 256,
    /* Each outline gets all folders above it as tags. A file may make this many tags, plus one for each of
     * its bytes. */
    TAG_ALLOWANCE = 1000 * 1000,
};

/* An open element. */
struct opml_level {
    const char *folder; /* its name, if it is an outline that may be a folder; else NULL */
    bool has_outlines;
    bool may_be_feed; /* if it holds no outlines, report it as a feed without a URL */
    bool in_feed;     /* it is a feed's outline, or inside one */
};

struct opml_reader {
    struct arena *arena;
    struct opml *opml;
    struct buffer levels; /* an array */
    struct buffer text;
    struct table tags; /* of the outline being read */
    size_t tag_count, tag_limit;
    bool has_blocklist;
};

static struct opml_level *levels_of(const struct opml_reader *reader, size_t *count)
{
    *count = reader->levels.size / sizeof(struct opml_level);
    return (void *)reader->levels.data;
}

static const char *label_of(struct opml_reader *reader, struct bytes source)
{
    reader->text.size = 0;
    text_add_plain(&reader->text, &(struct field_text){source, .format = TEXT_EITHER});
    return arena_string(reader->arena, buffer_bytes(&reader->text));
}

static const char *unescaped(struct opml_reader *reader, struct bytes source)
{
    struct buffer raw = {0};
    url_add_unescaped(&raw, source);
    reader->text.size = 0;
    utf8_add_valid(&reader->text, buffer_bytes(&raw));
    buffer_free(&raw);
    return arena_string(reader->arena, buffer_bytes(&reader->text));
}

static void add_tag(struct opml_reader *reader, struct opml_outline *outline, const char *tag)
{
    uint64_t key = bytes_hash(bytes_of(tag), 0);
    reader->tag_count += 1 + strlen(tag) / 64;
    if (!*tag || table_get(&reader->tags, key))
        return;
    table_put(&reader->tags, key, outline);
    outline->tags = arena_extend(reader->arena, outline->tags, outline->tag_count, sizeof *outline->tags);
    outline->tags[outline->tag_count++] = tag;
}

static struct opml_outline *add_outline(struct opml_reader *reader, const char *url, const char *title)
{
    struct opml *opml = reader->opml;
    opml->outlines = arena_extend(reader->arena, opml->outlines, opml->count, sizeof *opml->outlines);
    opml->outlines[opml->count] = (struct opml_outline){.url = url, .title = title};
    return &opml->outlines[opml->count++];
}

/* Categories are paths, "/Tech/Linux,/News", and each step is a tag like a folder. */
static void add_usual_tags(struct opml_reader *reader, struct opml_outline *outline, struct bytes categories)
{
    size_t depth;
    const struct opml_level *levels = levels_of(reader, &depth);
    for (size_t i = 0; i < depth; i++)
        if (levels[i].folder)
            add_tag(reader, outline, levels[i].folder);
    while (categories.size) {
        struct bytes path = bytes_trim(bytes_cut(&categories, ','));
        if (!scan_take(&path, BYTES("/")))
            add_tag(reader, outline, label_of(reader, scan_count(&path, path.size)));
        while (path.size)
            add_tag(reader, outline, label_of(reader, bytes_cut(&path, '/')));
    }
}

static void add_feed(struct opml_reader *reader, const struct xml_element *element, struct bytes url,
                     const char *title)
{
    struct bytes exact_title = xml_attribute(element, BYTES("exactTitle"));
    struct bytes exact_tags = xml_attribute(element, BYTES("exactTags"));
    struct opml_outline *outline = add_outline(reader, arena_string(reader->arena, url),
                                               exact_title.data ? unescaped(reader, exact_title) : title);
    outline->boost = bytes_equal(xml_attribute(element, BYTES("boost")), BYTES("true"));
    if (!exact_tags.data)
        add_usual_tags(reader, outline, xml_attribute(element, BYTES("category")));
    while (exact_tags.size)
        add_tag(reader, outline, unescaped(reader, bytes_cut(&exact_tags, ',')));
    table_free(&reader->tags);
}

static void add_ignored(struct opml_reader *reader, struct bytes url, const char *title,
                        enum opml_setting setting)
{
    struct opml *opml = reader->opml;
    opml->ignored = arena_extend(reader->arena, opml->ignored, opml->ignored_count, sizeof *opml->ignored);
    opml->ignored[opml->ignored_count++] =
        (struct opml_ignored){arena_string(reader->arena, url), title, setting};
}

static void note_settings(struct opml_reader *reader, const struct xml_element *element, struct bytes url,
                          const char *title)
{
    bool found[OPML_SETTINGS] = {0};
    for (size_t i = 0; i < element->attribute_count; i++) {
        struct xml_attribute attribute = xml_attribute_at(element, i);
        struct bytes value = bytes_trim(attribute.value);
        bool is_off = scan_has_word(BYTES("false no 0"), value), is_on = value.size && !is_off;
        found[OPML_FILTERS] |= is_on && scan_has_word(BYTES(FILTER_ATTRIBUTES), attribute.name);
        found[OPML_DISABLED] |= (is_on && scan_has_word(BYTES(DISABLED_ATTRIBUTES), attribute.name)) ||
                                (is_off && scan_has_word(BYTES("enabled active"), attribute.name));
    }
    for (enum opml_setting setting = 0; setting < OPML_SETTINGS; setting++)
        if (found[setting])
            add_ignored(reader, url, title, setting);
}

static bool says_feed(struct bytes type)
{
    return scan_has_word(BYTES("rss atom feed"), type);
}

/* A link may lead to a feed or to its site. But under a feed it is one of its episodes, and OPML takes a link
 * to another list as an inclusion. */
static struct bytes address_of(const struct xml_element *element, struct bytes type, bool in_feed)
{
    struct bytes address = xml_attribute(element, BYTES("xmlUrl")),
                 url = xml_attribute(element, BYTES("url"));
    bool is_link =
        !in_feed && bytes_equal_any_case(type, BYTES("link")) && !bytes_end_with(url, BYTES(".opml"));
    return !address.size && (says_feed(type) || is_link) ? url : address;
}

/* An empty folder, a note or a playlist is no loss, but a feed whose address is missing or misplaced is. */
static bool looks_like_feed(const struct xml_element *element, struct bytes type, bool in_feed)
{
    if (says_feed(type))
        return true;
    if (in_feed || scan_has_word(BYTES("folder podcast-episode"), type))
        return false;
    bool has_address = scan_has_word(BYTES("link include podcast"), type);
    for (size_t i = 0; i < element->attribute_count; i++) {
        struct xml_attribute attribute = xml_attribute_at(element, i);
        struct bytes value = bytes_trim(attribute.value);
        has_address |= url_is_web(value) || (value.size && scan_contains(attribute.name, BYTES("url")));
    }
    return has_address;
}

static struct opml_level read_outline(struct opml_reader *reader, const struct xml_element *element,
                                      bool in_feed)
{
    struct bytes name = xml_attribute(element, BYTES("title")), type = xml_attribute(element, BYTES("type"));
    const char *title = label_of(reader, name.size ? name : xml_attribute(element, BYTES("text")));
    struct bytes url = address_of(element, type, in_feed);
    if (url.size || !in_feed)
        note_settings(reader, element, url, title);
    if (!url.size)
        return (struct opml_level){title, .may_be_feed = looks_like_feed(element, type, in_feed),
                                   .in_feed = in_feed};
    add_feed(reader, element, url, title);
    return (struct opml_level){.in_feed = true};
}

static void on_start(void *context, const struct xml_element *element)
{
    struct opml_reader *reader = context;
    struct opml_level level = {0};
    if (bytes_equal_any_case(element->name, BYTES("outline")) && reader->tag_count <= reader->tag_limit) {
        size_t depth;
        struct opml_level *levels = levels_of(reader, &depth);
        if (depth)
            levels[depth - 1].has_outlines = true;
        level = read_outline(reader, element, depth && levels[depth - 1].in_feed);
    } else if (bytes_equal(element->name, BYTES("blocked")) && !reader->has_blocklist) {
        reader->has_blocklist = true; /* Feeder's, for all feeds */
        add_ignored(reader, BYTES(""), "", OPML_FILTERS);
    }
    buffer_add(&reader->levels, (struct bytes){(const char *)&level, sizeof level});
}

static void on_end(void *context, struct bytes name)
{
    (void)name;
    struct opml_reader *reader = context;
    size_t depth;
    const struct opml_level *level = levels_of(reader, &depth);
    level += depth - 1;
    if (level->folder && !level->has_outlines && level->may_be_feed)
        add_outline(reader, "", level->folder);
    reader->levels.size -= sizeof *level;
}

static void on_text(void *context, struct bytes text)
{
    (void)context, (void)text;
}

static void on_restart(void *context)
{
    struct opml_reader *reader = context;
    *reader->opml = (struct opml){0};
    reader->levels.size = reader->tag_count = 0;
    reader->has_blocklist = false;
}

bool opml_read(struct arena *arena, struct bytes body, const char *content_type, size_t max_nesting,
               struct opml *opml, struct error *error)
{
    static const struct xml_handler handler = {on_start, on_end, on_text, on_restart, NULL};
    struct opml_reader reader = {arena, opml, .tag_limit = TAG_ALLOWANCE + body.size};
    struct repairs repairs = {0};
    struct buffer decoded = {0};
    struct bytes text = encoding_decode(&decoded, body, content_type, &repairs);
    struct xml_prolog prolog;
    on_restart(&reader);
    bool read = xml_find_root(text, &(struct xml_roots){"opml", "", false}, &prolog)
                    ? xml_parse(&prolog, max_nesting ? max_nesting : DEFAULT_NESTING, &handler, &reader,
                                &repairs, error)
                    : plain_list_read(arena, text, opml, error);
    if (read && reader.tag_count > reader.tag_limit)
        read =
            error_set(error, ERROR_TOO_LARGE, "the folders expand to more than %zu tags", reader.tag_limit);
    opml->cut_short = repairs.counts[REPAIR_CUT_SHORT] > 0;
    opml->repairs = repairs_describe(arena, &repairs);
    buffer_free(&decoded);
    buffer_free(&reader.levels);
    buffer_free(&reader.text);
    return read;
}

static void add_escaped(struct buffer *out, struct bytes text)
{
    html_add_text(out, text, HTML_ESCAPE | HTML_QUOTE);
}

static void add_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_format(out, " %s=\"", name);
    add_escaped(out, bytes_of(value));
    buffer_add_char(out, '"');
}

void opml_write_start(struct buffer *out, const char *title)
{
    buffer_add_string(out,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      "<opml version=\"2.0\" xmlns:tidings=\"" OWN_NAMESPACE "\">\n  <head>\n    <title>");
    add_escaped(out, bytes_of(title));
    buffer_add_string(out, "</title>\n  </head>\n  <body>\n");
}

/* Whether label_of() gives the text back unchanged. */
static bool survives(const char *label)
{
    struct buffer read = {0};
    text_add_plain(&read, &(struct field_text){bytes_of(label), .format = TEXT_EITHER});
    bool same = string_equal(buffer_string(&read), label);
    buffer_free(&read);
    return same;
}

static void add_tags(struct buffer *out, const struct opml_outline *outline)
{
    bool exact = false;
    for (size_t i = 0; i < outline->tag_count; i++) {
        buffer_add_string(out, i ? "," : " category=\"");
        bool fits =
            survives(outline->tags[i]) && !strchr(outline->tags[i], ',') && outline->tags[i][0] != '/';
        add_escaped(out, bytes_of(outline->tags[i]));
        exact = exact || !fits;
    }
    buffer_add_string(out, outline->tag_count ? "\"" : "");
    for (size_t i = 0; exact && i < outline->tag_count; i++) {
        buffer_add_string(out, i ? "," : " tidings:exactTags=\"");
        url_add_escaped(out, bytes_of(outline->tags[i]));
    }
    buffer_add_string(out, exact ? "\"" : "");
}

void opml_write_folder(struct buffer *out, const char *from, const char *to)
{
    if (string_equal(from, to))
        return;
    if (*from)
        buffer_add_string(out, "    </outline>\n");
    if (*to) {
        buffer_add_string(out, "    <outline");
        add_attribute(out, "text", to);
        buffer_add_string(out, ">\n");
    }
}

void opml_write_outline(struct buffer *out, const struct opml_outline *outline)
{
    buffer_add_string(out, outline->tag_count ? "      <outline type=\"rss\"" : "    <outline type=\"rss\"");
    const char *shown = string_is_empty(outline->title) ? outline->label : outline->title;
    add_attribute(out, "text", string_is_empty(shown) ? outline->url : shown);
    if (!string_is_empty(shown))
        add_attribute(out, "title", shown);
    add_attribute(out, "xmlUrl", outline->url);
    add_tags(out, outline);
    if (string_is_empty(outline->title) || !survives(outline->title)) {
        buffer_add_string(out, " tidings:exactTitle=\"");
        url_add_escaped(out, bytes_of(outline->title));
        buffer_add_char(out, '"');
    }
    buffer_add_string(out, outline->boost ? " tidings:boost=\"true\"/>\n" : "/>\n");
}

void opml_write_end(struct buffer *out)
{
    buffer_add_string(out, "  </body>\n</opml>\n");
}
