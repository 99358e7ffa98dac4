/* Microformats 2: h-entry, within an h-feed or not. Classes name the properties, and a property belongs to
 * the nearest root (h-anything) around it. */
#include "parser/formats/formats.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "parser/html/characters.h"
#include "parser/html/walker.h"
#include "parser/text/scan.h"

#include <stdlib.h>

enum hfeed_root {
    ROOT_NONE,
    ROOT_FEED,
    ROOT_ENTRY,
    ROOT_AUTHOR,
    ROOT_OTHER,
};

enum hfeed_use {
    USE_FIELD,
    USE_TAG,
    USE_ATTACHMENT,
    USE_AUTHOR,
    USE_AUTHOR_NAME,
    USE_AUTHOR_URL,
    USE_AUTHOR_AVATAR,
};

static const struct hfeed_property {
    const char *class;
    enum hfeed_root root;
    enum hfeed_use use;
    enum draft_field field;
    enum draft_rank rank;
} properties[] = {
    {"u-uid", ROOT_ENTRY, USE_FIELD, DRAFT_ID, RANK_BEST},
    {"p-uid", ROOT_ENTRY, USE_FIELD, DRAFT_ID, RANK_BEST},
    {"u-url", ROOT_ENTRY, USE_FIELD, DRAFT_URL, RANK_BEST},
    {"p-name", ROOT_ENTRY, USE_FIELD, DRAFT_TITLE, RANK_BEST},
    {"e-content", ROOT_ENTRY, USE_FIELD, DRAFT_CONTENT_HTML, RANK_BEST},
    {"p-content", ROOT_ENTRY, USE_FIELD, DRAFT_CONTENT_HTML, RANK_HIGH},
    {"p-summary", ROOT_ENTRY, USE_FIELD, DRAFT_SUMMARY, RANK_BEST},
    {"e-summary", ROOT_ENTRY, USE_FIELD, DRAFT_SUMMARY, RANK_BEST},
    {"dt-published", ROOT_ENTRY, USE_FIELD, DRAFT_DATE_PUBLISHED, RANK_BEST},
    {"dt-updated", ROOT_ENTRY, USE_FIELD, DRAFT_DATE_MODIFIED, RANK_BEST},
    {"u-featured", ROOT_ENTRY, USE_FIELD, DRAFT_IMAGE, RANK_BEST},
    {"u-photo", ROOT_ENTRY, USE_FIELD, DRAFT_IMAGE, RANK_HIGH},
    {"p-category", ROOT_ENTRY, .use = USE_TAG},
    {"u-audio", ROOT_ENTRY, .use = USE_ATTACHMENT},
    {"u-video", ROOT_ENTRY, .use = USE_ATTACHMENT},
    {"p-author", ROOT_ENTRY, .use = USE_AUTHOR},
    {"u-author", ROOT_ENTRY, .use = USE_AUTHOR},
    {"p-name", ROOT_FEED, USE_FIELD, DRAFT_TITLE, RANK_BEST},
    {"p-summary", ROOT_FEED, USE_FIELD, DRAFT_SUMMARY, RANK_BEST},
    {"u-url", ROOT_FEED, USE_FIELD, DRAFT_URL, RANK_BEST},
    {"p-author", ROOT_FEED, .use = USE_AUTHOR},
    {"u-author", ROOT_FEED, .use = USE_AUTHOR},
    {"p-name", ROOT_AUTHOR, .use = USE_AUTHOR_NAME},
    {"u-url", ROOT_AUTHOR, .use = USE_AUTHOR_URL},
    {"u-photo", ROOT_AUTHOR, .use = USE_AUTHOR_AVATAR},
};

/* An open element. */
struct hfeed_element {
    struct html_token start;
    enum hfeed_root root; /* the root that its children's properties belong to */
    uint32_t properties;  /* a bit for each row of `properties` that it has */
    uint32_t enclosing;   /* the same, with its ancestors'; skipping nested repeats keeps time linear */
    bool is_entry, in_entry;
};

struct hfeed {
    struct builder *builder;
    struct bytes base;
    bool found;
    struct draft_author author;
    struct arena author_arena; /* separate, since an entry may begin and end inside an author */
    struct bytes first_link;   /* of the open entry; used if it has no u-url */
    struct buffer value;
    struct hfeed_element levels[HTML_MAX_DEPTH + 2];
};

static bool has_root_class(struct bytes classes)
{
    for (struct bytes class; (class = scan_word(&classes)).size;) {
        /* CSS frameworks have classes such as h-full and h-10, so only known microformats count. */
        if (scan_take(&class, BYTES("h-")) &&
            scan_has_word(BYTES("card cite entry event feed adr geo item product recipe review app"), class))
            return true;
    }
    return false;
}

static void open_level(struct hfeed *reader, struct hfeed_element *level, const struct html_token *token)
{
    const struct hfeed_element *parent = level - 1;
    *level = (struct hfeed_element){*token, parent->root, .enclosing = parent->enclosing,
                                    .in_entry = parent->in_entry};
    struct bytes classes = token->classes;
    bool is_author = false;
    for (size_t i = 0; classes.size && i < COUNT_OF(properties); i++) {
        if (properties[i].root != parent->root || parent->enclosing & 1u << i ||
            !scan_has_word(classes, bytes_of(properties[i].class)))
            continue;
        level->properties |= 1u << i;
        is_author = is_author || properties[i].use == USE_AUTHOR;
    }
    level->enclosing |= level->properties;

    if (is_author) {
        level->root = ROOT_AUTHOR;
        reader->author = (struct draft_author){0};
        arena_reset(&reader->author_arena);
    } else if (!parent->in_entry && scan_has_word(classes, BYTES("h-entry"))) {
        level->root = ROOT_ENTRY;
        level->is_entry = level->in_entry = reader->found = true;
        reader->first_link = (struct bytes){0};
    } else if (!parent->in_entry && scan_has_word(classes, BYTES("h-feed"))) {
        level->root = ROOT_FEED;
        reader->found = true;
    } else if (has_root_class(classes)) {
        level->root = ROOT_OTHER;
    }
    if (level->root == ROOT_ENTRY && !reader->first_link.data)
        reader->first_link = html_attribute_value(token, BYTES("href"));
}

/* The first of the named attributes that the element has, decoded; NULL data if it has none. */
static struct bytes attribute_of(struct hfeed *reader, const struct html_token *token, struct bytes names)
{
    while (names.size) {
        struct bytes value = html_attribute_value(token, scan_word(&names));
        if (value.size) {
            reader->value.size = 0;
            html_add_text(&reader->value, value, HTML_DECODE);
            return buffer_bytes(&reader->value);
        }
    }
    return (struct bytes){0};
}

/* A class's prefix says where its value is: in an attribute, or else in the element's content. */
static struct field_text value_of(struct hfeed *reader, const struct hfeed_property *property,
                                  const struct html_token *token, struct bytes content)
{
    bool is_prose = property->use == USE_FIELD &&
                    (property->field == DRAFT_CONTENT_HTML || property->field == DRAFT_SUMMARY);
    struct bytes names = property->class[0] == 'u'                 ? BYTES("href src data value")
                         : property->class[0] == 'd'               ? BYTES("datetime value title")
                         : html_element_is(token->element, "abbr") ? BYTES("title")
                                                                   : BYTES("value alt");
    struct field_text text = {attribute_of(reader, token, names), TEXT_PLAIN, reader->base};
    if (text.source.data)
        return text;
    if (is_prose)
        return (struct field_text){content, TEXT_HTML, reader->base};
    reader->value.size = 0;
    text_add_literal(&reader->value, content);
    bool is_fallback_text = property->class[0] == 'u' && !url_scheme(buffer_bytes(&reader->value)).data;
    text.source = is_fallback_text ? BYTES("") : buffer_bytes(&reader->value); /* as inside <audio> */
    return text;
}

/* An author without marked parts is the element's text, and its link if it is one. */
static void add_author(struct hfeed *reader, struct entry_draft *draft, const struct html_token *token,
                       struct bytes content)
{
    static const struct hfeed_property implied_name = {"p-name", .use = USE_AUTHOR_NAME};
    struct draft_author author = reader->author;
    if (!author.url.source.size)
        author.url = (struct field_text){
            arena_bytes(draft->arena, attribute_of(reader, token, BYTES("href"))), .base = reader->base};
    if (!author.name.size)
        author.name = value_of(reader, &implied_name, token, content).source;
    draft_offer_author(draft, RANK_BEST, author);
}

/* Ids depend on a name's literal text, which has its hidden parts and ruby readings, but not its emoji. */
static void offer_name(struct hfeed *reader, struct entry_draft *draft, const struct hfeed_property *property,
                       const struct html_token *token, struct bytes content)
{
    struct field_text name = value_of(reader, property, token, content);
    if (bytes_find(content, BYTES("<"))) {
        struct buffer shown = {0};
        text_add_plain(&shown, &(struct field_text){content, .format = TEXT_HTML});
        bool is_attribute =
            html_attribute_value(token, BYTES("value")).size || html_element_is(token->element, "abbr");
        if (!is_attribute && !bytes_equal(buffer_bytes(&shown), name.source)) {
            draft_offer_to(draft, READING_FROZEN, DRAFT_TITLE, property->rank, name);
            draft_offer_to(draft, READING_CURRENT, DRAFT_TITLE, property->rank,
                           (struct field_text){.source = buffer_bytes(&shown)});
            name.source = BYTES("");
        }
        buffer_free(&shown);
    }
    draft_offer(draft, DRAFT_TITLE, property->rank, name);
}

static void use_property(struct hfeed *reader, const struct hfeed_property *property,
                         const struct hfeed_element *level, struct bytes content)
{
    struct entry_draft *draft = level[-1].in_entry ? &reader->builder->entry : &reader->builder->feed;
    if (property->use == USE_AUTHOR) {
        add_author(reader, draft, &level->start, content);
        return;
    }
    if (property->use == USE_FIELD && property->field == DRAFT_TITLE) {
        offer_name(reader, draft, property, &level->start, content);
        return;
    }
    struct field_text text = value_of(reader, property, &level->start, content);
    if (property->use == USE_FIELD) {
        draft_offer(draft, property->field, property->rank, text);
    } else if (property->use == USE_TAG) {
        draft_add_tag(draft, text.source);
    } else if (property->use == USE_ATTACHMENT) {
        struct bytes type = html_attribute_value(&level->start, BYTES("type"));
        draft_add_attachment(draft, (struct draft_attachment){text, .type = type});
    } else {
        text.source = arena_bytes(&reader->author_arena, text.source);
        if (property->use == USE_AUTHOR_NAME)
            reader->author.name = text.source;
        else
            *(property->use == USE_AUTHOR_URL ? &reader->author.url : &reader->author.avatar) = text;
    }
}

static void close_entry(struct hfeed *reader, struct bytes content)
{
    struct entry_draft *entry = &reader->builder->entry;
    const struct draft_value *values = entry->values;
    if (!values[DRAFT_TITLE].rank && !values[DRAFT_CONTENT_HTML].rank && !values[DRAFT_SUMMARY].rank) {
        draft_offer(entry, DRAFT_TITLE, RANK_LOW, (struct field_text){content, TEXT_HTML, reader->base});
        reader->value.size = 0;
        html_add_text(&reader->value, reader->first_link, HTML_DECODE);
        draft_offer(entry, DRAFT_URL, RANK_LOW,
                    (struct field_text){buffer_bytes(&reader->value), .base = reader->base});
    }
    /* An entry without a u-uid has its URL as its id. */
    if (values[DRAFT_URL].rank == RANK_BEST && url_is_web(values[DRAFT_URL].text.source))
        draft_offer(entry, DRAFT_ID, RANK_LOW, values[DRAFT_URL].text);
    builder_inherit_authors(reader->builder);
    builder_add_entry(reader->builder);
}

static void close_level(struct hfeed *reader, const struct hfeed_element *level, const char *end)
{
    const char *start = level->start.source.data + level->start.source.size;
    struct bytes content = {start, (size_t)(end - start)};
    for (size_t i = 0; level->properties >> i; i++)
        if (level->properties & 1u << i)
            use_property(reader, &properties[i], level, content);
    if (level->is_entry)
        close_entry(reader, content);
}

bool hfeed_read(struct builder *builder, struct bytes html, struct bytes base)
{
    struct hfeed *reader = memory_zeroed(sizeof *reader);
    reader->builder = builder;
    reader->base = base;
    struct html_walker walker;
    html_walk_start(&walker, html);
    for (struct html_token token; html_walk(&walker, &token);) {
        if (token.kind == HTML_START)
            open_level(reader, &reader->levels[walker.depth], &token);
        else if (token.kind == HTML_END)
            close_level(reader, &reader->levels[walker.depth + 1], token.source.data);
    }
    bool found = reader->found;
    arena_free(&reader->author_arena);
    buffer_free(&reader->value);
    free(reader);
    return found;
}
