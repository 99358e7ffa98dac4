/* JSON Feed 1 and 1.1. A member of the wrong type is read if its meaning is plain, and else ignored. */
#include "parser/formats/formats.h"

#include "base/memory.h"
#include "parser/formats/extensions.h"
#include "parser/formats/json_pieces.h"
#include "parser/formats/podcast.h"
#include "parser/text/scan.h"

enum {
    MAX_VALUES = 200000, /* in one item; jansson takes about 100 bytes for each */
};

#define FEED_MEMBERS                                                                                         \
    "version title description home_page_url feed_url next_url language icon favicon author authors hubs"

struct json_feed_member {
    const char *name;
    enum draft_field field;
    enum draft_rank rank;
    enum text_format format;
};

static const struct json_feed_member feed_members[] = {
    {"title", DRAFT_TITLE, RANK_BEST, TEXT_WITH_REFERENCES},
    {"description", DRAFT_SUMMARY, RANK_BEST, TEXT_WITH_REFERENCES},
    {"icon", DRAFT_IMAGE, RANK_BEST, TEXT_PLAIN},
    {"favicon", DRAFT_IMAGE, RANK_LOW, TEXT_PLAIN},
    {"home_page_url", DRAFT_URL, RANK_BEST, TEXT_PLAIN},
    {"language", DRAFT_LANGUAGE, RANK_BEST, TEXT_PLAIN},
};

static const struct json_feed_member item_members[] = {
    {"id", DRAFT_ID, RANK_BEST, TEXT_PLAIN},
    {"url", DRAFT_URL, RANK_BEST, TEXT_PLAIN},
    {"external_url", DRAFT_URL, RANK_LOW, TEXT_PLAIN},
    {"external_url", DRAFT_EXTERNAL_URL, RANK_BEST, TEXT_PLAIN},
    {"title", DRAFT_TITLE, RANK_BEST, TEXT_WITH_REFERENCES},
    {"content_html", DRAFT_CONTENT_HTML, RANK_BEST, TEXT_HTML},
    {"content_text", DRAFT_CONTENT_HTML, RANK_LOW, TEXT_PLAIN},
    {"summary", DRAFT_SUMMARY, RANK_BEST, TEXT_WITH_REFERENCES},
    {"date_published", DRAFT_DATE_PUBLISHED, RANK_BEST, TEXT_PLAIN},
    {"date_modified", DRAFT_DATE_MODIFIED, RANK_BEST, TEXT_PLAIN},
    {"image", DRAFT_IMAGE, RANK_BEST, TEXT_PLAIN},
    {"banner_image", DRAFT_IMAGE, RANK_LOW, TEXT_PLAIN},
    {"language", DRAFT_LANGUAGE, RANK_BEST, TEXT_PLAIN},
};

static const struct json_feed_member podcast_members[] = {
    {"episode", DRAFT_EPISODE, RANK_BEST, TEXT_PLAIN},
    {"episode_display", DRAFT_EPISODE_DISPLAY, RANK_BEST, TEXT_PLAIN},
    {"season", DRAFT_SEASON, RANK_BEST, TEXT_PLAIN},
    {"season_name", DRAFT_SEASON_NAME, RANK_BEST, TEXT_PLAIN},
    {"type", DRAFT_PODCAST_TYPE, RANK_BEST, TEXT_PLAIN},
    {"chapters_url", DRAFT_CHAPTERS_URL, RANK_BEST, TEXT_PLAIN},
};

/* A string or a number; else empty. */
static struct bytes text_of(struct entry_draft *draft, const json_t *value)
{
    if (json_is_integer(value))
        return bytes_of(arena_format(draft->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value)));
    if (json_is_real(value))
        return bytes_of(arena_format(draft->arena, "%.16g", json_real_value(value)));
    return bytes_of(json_string_value(value));
}

static struct field_text member_of(struct builder *builder, struct entry_draft *draft, const json_t *object,
                                   const char *name)
{
    return (struct field_text){text_of(draft, json_object_get(object, name)), TEXT_PLAIN, builder->base};
}

/* A value that should have been an array counts as an array of one. NULL after the last. */
static const json_t *element_of(const json_t *object, const char *name, size_t index)
{
    const json_t *list = json_object_get(object, name);
    return json_is_array(list) ? json_array_get(list, index) : index ? NULL : list;
}

static void read_members(struct builder *builder, struct entry_draft *draft, const json_t *object,
                         const struct json_feed_member *members, size_t count)
{
    for (const struct json_feed_member *member = members; member < members + count; member++) {
        struct field_text text = member_of(builder, draft, object, member->name);
        text.format = member->format;
        draft_offer(draft, member->field, member->rank, text);
    }
}

static void read_authors(struct builder *builder, struct entry_draft *draft, const json_t *object)
{
    const char *name = element_of(object, "authors", 0) ? "authors" : "author";
    const json_t *author;
    for (size_t i = 0; (author = element_of(object, name, i)); i++) {
        struct bytes author_name =
            text_of(draft, json_is_object(author) ? json_object_get(author, "name") : author);
        draft_offer_author(draft, RANK_MIDDLE,
                           (struct draft_author){author_name, member_of(builder, draft, author, "url"),
                                                 member_of(builder, draft, author, "avatar")});
    }
}

/* What tidings serves beyond JSON Feed. */
static void read_exported_members(struct builder *builder, struct entry_draft *entry, const json_t *item)
{
    draft_offer(entry, DRAFT_COMMENTS_URL, RANK_BEST, member_of(builder, entry, item, "comments_url"));
    const json_t *podcast = json_object_get(item, "podcast"), *flag = json_object_get(podcast, "explicit");
    read_members(builder, entry, podcast, podcast_members, COUNT_OF(podcast_members));
    if (json_is_boolean(flag))
        draft_offer(entry, DRAFT_EXPLICIT, RANK_BEST,
                    (struct field_text){.source = bytes_of(json_is_true(flag) ? "true" : "false")});
    podcast_add_lists(entry, podcast, builder->base);
}

static void read_item(struct builder *builder, json_t *item)
{
    struct entry_draft *entry = &builder->entry;
    read_members(builder, entry, item, item_members, COUNT_OF(item_members));
    read_authors(builder, entry, item);
    builder_inherit_authors(builder);
    const json_t *element;
    for (size_t i = 0; (element = element_of(item, "tags", i)); i++)
        draft_add_tag(entry, text_of(entry, element));
    for (size_t i = 0; (element = element_of(item, "attachments", i)); i++)
        draft_add_attachment(entry,
                             (struct draft_attachment){
                                 member_of(builder, entry, element, "url"),
                                 .type = member_of(builder, entry, element, "mime_type").source,
                                 .title = member_of(builder, entry, element, "title").source,
                                 .size = member_of(builder, entry, element, "size_in_bytes").source,
                                 .duration = member_of(builder, entry, element, "duration_in_seconds").source,
                             });
    if (builder->is_export)
        read_exported_members(builder, entry, item);
    extensions_add_members(entry, item);
}

static void read_piece(struct builder *builder, const struct json_piece *piece)
{
    json_t *item = piece->value.data[0] == '{' && piece->values <= MAX_VALUES
                       ? json_load_piece(piece->value, &builder->repairs)
                       : NULL;
    if (!item) {
        builder->repairs.counts[REPAIR_UNREADABLE_ITEM]++;
        return;
    }
    read_item(builder, item);
    json_decref(item); /* the draft has its own copy, and the entry will be one more */
    builder_add_entry(builder);
}

static void skip_or_read_piece(struct builder *builder, const struct json_piece *piece)
{
    struct entry_bytes bytes = skipping_look_up(builder, piece->value);
    if (bytes.known && builder->skipping.context == builder->skipping.known->context) {
        skipping_skip(builder, &bytes);
        return;
    }
    struct skipping_mark mark = skipping_begin_entry(builder);
    struct repairs before = builder->repairs;
    read_piece(builder, piece);
    /* Repairs are counted as an item is read, so the count would fall if it were skipped. */
    if (!memcmp(before.counts, builder->repairs.counts, sizeof before.counts))
        skipping_end_entry(builder, mark, &bytes);
}

static void read_items(struct builder *builder, struct bytes rest)
{
    size_t may_skip = builder->skipping.known ? KNOWN_ENTRIES : 0, count = 0;
    if (may_skip)
        skipping_set_context(builder, 0);
    for (struct json_piece piece; json_next_piece(&rest, &piece) && piece.complete; count++)
        (count < may_skip ? skip_or_read_piece : read_piece)(builder, &piece);
}

static void read_feed(struct builder *builder, json_t *feed)
{
    struct entry_draft *draft = &builder->feed;
    read_members(builder, draft, feed, feed_members, COUNT_OF(feed_members));
    read_authors(builder, draft, feed);
    extensions_add_members(draft, feed);
    builder_add_link(builder, BYTES("self"), builder->base,
                     member_of(builder, draft, feed, "feed_url").source);
    builder_add_link(builder, BYTES("next"), builder->base,
                     member_of(builder, draft, feed, "next_url").source);
    const json_t *hub;
    for (size_t i = 0; (hub = element_of(feed, "hubs", i)); i++) {
        struct bytes type = member_of(builder, draft, hub, "type").source;
        if (!type.size || scan_has_word(BYTES("WebSub PubSubHubbub"), type))
            builder_add_link(builder, BYTES("hub"), builder->base,
                             member_of(builder, draft, hub, "url").source);
    }
}

/* The top-level object: the members that describe the feed, and the text of its items. */
struct json_feed_root {
    json_t *feed;
    struct bytes items; /* NULL data if there is no such array */
    size_t depth;
    size_t extension_size;
};

/* Extensions are read only as far as they can be kept, since jansson's tree is many times their size. */
static bool is_wanted(struct json_feed_root *root, const struct json_piece *piece)
{
    if (scan_peek(piece->name) != '_')
        return scan_has_word(BYTES(FEED_MEMBERS), piece->name);
    size_t size = root->extension_size + piece->name.size + piece->value.size;
    if (size <= DRAFT_MAX_JSON)
        root->extension_size = size;
    return size <= DRAFT_MAX_JSON;
}

static struct json_feed_root read_root(struct bytes rest, struct repairs *repairs)
{
    struct json_feed_root root = {.feed = memory_require(json_object())};
    for (struct json_piece piece; json_next_piece(&rest, &piece);) {
        root.depth = GREATER(root.depth, piece.depth + 1);
        if (bytes_equal(piece.name, BYTES("items")) && scan_take(&piece.value, BYTES("[")))
            root.items = piece.value;
        else if (piece.complete && piece.values <= MAX_VALUES && is_wanted(&root, &piece))
            json_object_setn_new(root.feed, piece.name.data, piece.name.size,
                                 json_load_piece(piece.value, repairs));
    }
    repairs->counts[REPAIR_CUT_SHORT] += !rest.size;
    repairs->counts[REPAIR_JUNK_AFTER] += bytes_trim(bytes_skip(rest, 1)).size > 0;
    return root;
}

/* Much JSON has `items`, and an API's error has a `title`. Without JSON Feed's version, a feed needs two
 * signs. */
static bool is_feed(const struct json_feed_root *root, bool after_junk)
{
    const json_t *version = json_object_get(root->feed, "version");
    if (scan_contains(bytes_of(json_string_value(version)), BYTES("jsonfeed.org")))
        return true;
    return !after_junk && root->items.data && (version || json_object_get(root->feed, "title"));
}

/* A page may show JSON Feed as an example, or hold it in a script. */
static bool begins_page(struct bytes junk)
{
    while (scan_past(&junk, BYTES("<")))
        if (scan_has_word(BYTES("html head body title script"), scan_while(&junk, ascii_is_letter)))
            return true;
    return false;
}

enum format_outcome json_feed_read(struct builder *builder, struct bytes text, struct error *error)
{
    struct bytes junk = bytes_trim(scan_until(&text, '{'));
    if (!scan_take(&text, BYTES("{")) || begins_page(junk))
        return FORMAT_OTHER;
    struct repairs repairs = builder->repairs;
    struct json_feed_root root = read_root(text, &repairs);
    enum format_outcome outcome = !is_feed(&root, junk.size)          ? FORMAT_OTHER
                                  : root.depth > builder->max_nesting ? FORMAT_FAILED
                                                                      : FORMAT_READ;
    if (outcome == FORMAT_FAILED)
        error_set(error, ERROR_TOO_LARGE, "the JSON's nesting is deeper than the limit of %zu",
                  builder->max_nesting);
    if (outcome == FORMAT_READ) {
        builder->is_feed_file = true;
        builder->repairs = repairs;
        builder->repairs.counts[REPAIR_JUNK_BEFORE] += junk.size > 0;
        read_feed(builder, root.feed);
        read_items(builder, root.items);
    }
    json_decref(root.feed);
    return outcome;
}
