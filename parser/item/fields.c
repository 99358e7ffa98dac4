#include "parser/item/fields.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "parser/html/characters.h"
#include "parser/html/guess.h"
#include "parser/html/sanitise.h"
#include "parser/item/fingerprint.h"
#include "parser/item/frozen.h"
#include "parser/item/media.h"
#include "parser/item/pictures.h"
#include "parser/text/scan.h"

#include <stdlib.h>

enum {
    DESCRIBED_ATTACHMENTS = 32, /* only so many lend a description to another with the same address */
};

/* Each put_ function writes the value of one member and returns its fingerprint, or writes nothing and
 * returns 0 if the entry has none. */

static uint64_t fingerprint_of(struct field_writer *writer, struct bytes source, uint64_t seed)
{
    return fingerprint_text(&writer->scratch, source, seed);
}

static void add_detail(struct field_writer *writer, struct bytes source, uint64_t seed)
{
    writer->details += fingerprint_detail(&writer->scratch, source, seed);
}

enum conversion {
    TO_LINE,
    TO_SUMMARY,
    TO_HTML,
};

/* Empty if nothing of it shows. The frozen reading asks no more than that, and gets "?" for any HTML. */
static struct bytes convert(struct field_writer *writer, const struct field_text *source, enum conversion to)
{
    struct field_text text = *source;
    if (text.format == TEXT_EITHER)
        text.format = guess_is_markup(text.source) ? TEXT_HTML : TEXT_WITH_REFERENCES;
    bool is_html = text.format == TEXT_HTML || text.format == TEXT_HTML_IF_TAGGED;
    bool showed = is_html && frozen_html_shows(&writer->scratch, text.source, to == TO_HTML);
    if (writer->is_frozen && is_html)
        return showed ? BYTES("?") : BYTES("");
    if (to != TO_LINE && source->format != TEXT_EITHER)
        text = guess_format(&writer->decoded, text);

    writer->text.size = 0;
    if (to == TO_HTML)
        text_add_html(&writer->text, &text, writer->limit);
    else
        text_add_plain(&writer->text, &text);
    /* A hidden player with nothing beside it stays a link. Parser 2 stored that link and parser 1 nothing, so
     * no reading would explain its loss, and the item would look edited. */
    if (to == TO_HTML && is_html && !showed && !bytes_trim(buffer_bytes(&writer->text)).size)
        html_sanitise_literal(&writer->text, text.source, text.base, writer->limit);
    struct bytes shown = buffer_bytes(&writer->text);
    /* HTML that was cut off at the limit is not trimmed, so that the builder sees it exceed the limit. */
    if (shown.size <= writer->limit)
        shown = bytes_trim(shown);
    writer->differs_from_frozen |= is_html && showed != (shown.size > 0);
    return shown;
}

static struct bytes as_label(struct field_writer *writer, struct bytes source)
{
    return convert(writer, &(struct field_text){source, .format = TEXT_EITHER}, TO_LINE);
}

static struct bytes as_url(struct field_writer *writer, const struct field_text *text)
{
    draft_resolve(&writer->text, text);
    return buffer_bytes(&writer->text);
}

/* As as_url(), but it also takes "example.com/a" on that site. */
static struct bytes as_address(struct field_writer *writer, const struct field_text *text)
{
    return draft_resolve_schemeless(&writer->text, writer->draft, text) ? buffer_bytes(&writer->text)
                                                                        : as_url(writer, text);
}

static bool put_unless_empty(struct field_writer *writer, const char *name, struct bytes text)
{
    if (text.size)
        json_put_bytes(&writer->out, name, text);
    return text.size > 0;
}

static uint64_t put_url(struct field_writer *writer, const struct draft_value *value)
{
    const struct field_text *larger =
        value == &writer->draft->values[DRAFT_IMAGE] ? pictures_larger(writer->draft) : NULL;
    if (larger && put_unless_empty(writer, NULL, as_address(writer, larger)))
        add_detail(writer, larger->source, 0);
    else if (!put_unless_empty(writer, NULL, value->url))
        return 0;
    return fingerprint_of(writer, value->text.source, 0);
}

/* WordPress links to #respond until a post has its first comment, and then to #comments. */
static uint64_t put_page_url(struct field_writer *writer, const struct draft_value *value)
{
    struct bytes source = value->text.source;
    return put_unless_empty(writer, NULL, value->url) ? fingerprint_of(writer, bytes_cut(&source, '#'), 0)
                                                      : 0;
}

/* RSS and Atom escape the same title differently, so the fingerprint is taken after decoding references. */
static uint64_t put_line(struct field_writer *writer, const struct draft_value *value)
{
    if (!put_unless_empty(writer, NULL, convert(writer, &value->text, TO_LINE)))
        return 0;
    writer->text.size = 0;
    bool is_plain = value->text.format == TEXT_PLAIN || value->text.format == TEXT_WITH_REFERENCES;
    html_add_text(&writer->text, value->text.source, is_plain ? HTML_VERBATIM : HTML_DECODE);
    return fingerprint_of(writer, buffer_bytes(&writer->text), 0);
}

/* False if nothing of it shows. */
static bool put_prose(struct field_writer *writer, const struct field_text *source, enum conversion to)
{
    bool shows = source->source.size && put_unless_empty(writer, NULL, convert(writer, source, to));
    buffer_clear(&writer->text);
    buffer_clear(&writer->decoded);
    return shows;
}

static uint64_t put_html(struct field_writer *writer, const struct draft_value *value)
{
    return put_prose(writer, &value->text, TO_HTML) ? fingerprint_of(writer, value->text.source, 0) : 0;
}

static uint64_t put_content(struct field_writer *writer, const struct draft_value *value)
{
    uint64_t fingerprint = put_html(writer, value);
    if (!fingerprint) {
        fingerprint = put_html(writer, &writer->draft->values[DRAFT_SUMMARY]);
        writer->entry->content_is_summary = fingerprint != 0;
    }
    return fingerprint;
}

static uint64_t put_summary(struct field_writer *writer, const struct draft_value *value)
{
    if (!value->rank || writer->entry->content_is_summary)
        return 0;
    uint64_t fingerprint = fingerprint_of(writer, value->text.source, 0);
    bool repeats_content = fingerprint == writer->entry->fingerprints[ENTRY_CONTENT_HTML];
    return !repeats_content && put_prose(writer, &value->text, TO_SUMMARY) ? fingerprint : 0;
}

static uint64_t put_date(struct field_writer *writer, const struct draft_value *value)
{
    if (!value->rank)
        return 0;
    buffer_add_char(&writer->out, '"');
    clock_format(&writer->out, value->instant);
    buffer_add_char(&writer->out, '"');
    return fingerprint_number((uint64_t)(value->instant / SECOND), 0);
}

static const struct draft_value *publication_date(const struct entry_draft *draft)
{
    return &draft->values[draft->values[DRAFT_DATE_PUBLISHED].rank ? DRAFT_DATE_PUBLISHED
                                                                   : DRAFT_DATE_MODIFIED];
}

/* A list's fingerprint is the sum of its elements', so that their order makes no difference. */
struct list_state {
    uint64_t fingerprint;
    uint64_t first; /* the first element's key; only later ones go in the table */
};

static bool is_new_element(struct field_writer *writer, struct list_state *list, uint64_t key)
{
    if (writer->out.size > writer->limit || key == list->first || table_get(&writer->listed, key))
        return false;
    if (list->first) {
        table_put(&writer->listed, key, writer);
    } else {
        list->first = key;
        json_open_array(&writer->out, NULL);
    }
    return true;
}

static uint64_t end_list(struct field_writer *writer, const struct list_state *list)
{
    if (list->first)
        json_close_array(&writer->out);
    table_free(&writer->listed);
    return list->fingerprint;
}

static uint64_t put_authors(struct field_writer *writer, const struct draft_value *value)
{
    (void)value;
    struct list_state list = {0};
    for (size_t i = 0; i < writer->draft->author_count && writer->out.size <= writer->limit; i++) {
        const struct draft_author *author = &writer->draft->authors[i];
        uint64_t fingerprint =
            fingerprint_of(writer, author->url.source, fingerprint_of(writer, author->name, 0));
        bool has_url = as_url(writer, &author->url).size;
        struct bytes name = as_label(writer, author->name);
        if ((!name.size && !has_url) || !is_new_element(writer, &list, fingerprint))
            continue;
        json_open_object(&writer->out, NULL);
        put_unless_empty(writer, "name", name);
        put_unless_empty(writer, "url", as_url(writer, &author->url));
        put_unless_empty(writer, "avatar", as_url(writer, &author->avatar));
        json_close_object(&writer->out);
        list.fingerprint += fingerprint_of(writer, author->avatar.source, fingerprint);
    }
    return end_list(writer, &list);
}

static uint64_t put_tags(struct field_writer *writer, const struct draft_value *value)
{
    (void)value;
    struct list_state list = {0};
    for (size_t i = 0; i < writer->draft->tag_count; i++) {
        uint64_t fingerprint = fingerprint_of(writer, writer->draft->tags[i], 0);
        struct bytes tag = as_label(writer, writer->draft->tags[i]);
        if (tag.size && is_new_element(writer, &list, fingerprint)) {
            json_put_bytes(&writer->out, NULL, tag);
            list.fingerprint += fingerprint;
        }
    }
    return end_list(writer, &list);
}

/* A file may be listed both as an enclosure and as media, and only the media has a description. */
static const struct field_text *description_of(const struct entry_draft *draft,
                                               const struct draft_attachment *attachment)
{
    for (size_t i = 0;
         !attachment->description.source.size && i < LESSER(draft->attachment_count, DESCRIBED_ATTACHMENTS);
         i++)
        if (draft->attachments[i].description.source.size &&
            bytes_equal(draft->attachments[i].url.source, attachment->url.source))
            return &draft->attachments[i].description;
    return &attachment->description;
}

/* Identity compares the first attachment's address. Parsers 1 and 2 always took it literally, and parser 1
 * even took an avatar's, which says nothing about the article. */
static void note_enclosure(struct field_writer *writer, const struct draft_attachment *first)
{
    if (first->is_avatar) {
        writer->frozen_enclosure = "";
    } else if (writer->frozen_enclosure ||
               draft_resolve_schemeless(&writer->text, writer->draft, &first->url)) {
        writer->differs_from_frozen = true;
        writer->frozen_enclosure = arena_string(writer->draft->arena, as_url(writer, &first->url));
    }
}

static void put_attachment(struct field_writer *writer, struct list_state *list,
                           struct draft_attachment attachment)
{
    if (!list->first && !attachment.duration.size)
        attachment.duration = writer->draft->values[DRAFT_DURATION].text.source;
    uint64_t fingerprint = fingerprint_of(writer, attachment.url.source, 0);
    if (!list->first)
        note_enclosure(writer, &attachment);
    bool is_mended =
        !writer->is_frozen && draft_resolve_schemeless(&writer->text, writer->draft, &attachment.url);
    writer->differs_from_frozen |= is_mended;
    struct bytes url = is_mended ? buffer_bytes(&writer->text) : as_url(writer, &attachment.url);
    if (!url.size || !is_new_element(writer, list, fingerprint))
        return;
    json_open_object(&writer->out, NULL);
    json_put_bytes(&writer->out, "url", url);
    json_put_bytes(&writer->out, "mime_type", attachment.type.size ? attachment.type : media_type_of(url));
    const struct field_text *description = description_of(writer->draft, &attachment);
    if (!put_unless_empty(writer, "title", as_label(writer, attachment.title)) &&
        put_unless_empty(writer, "title", convert(writer, description, TO_LINE)))
        add_detail(writer, description->source, fingerprint);
    int64_t size = media_size(attachment.size), seconds = media_seconds(attachment.duration);
    if (size)
        json_put_number(&writer->out, "size_in_bytes", size);
    if (seconds)
        json_put_number(&writer->out, "duration_in_seconds", seconds);
    json_close_object(&writer->out);

    /* The entry's duration goes to whichever attachment is first. Adding it outside the hash keeps the sum
     * independent of their order. */
    fingerprint =
        fingerprint_of(writer, attachment.title, fingerprint_of(writer, attachment.type, fingerprint));
    list->fingerprint += fingerprint_number((uint64_t)size, fingerprint) + (uint64_t)seconds;
}

static uint64_t put_attachments(struct field_writer *writer, const struct draft_value *value)
{
    (void)value;
    struct list_state list = {0};
    for (int secondary = 0; secondary <= 1; secondary++)
        for (size_t i = 0; i < writer->draft->attachment_count; i++)
            if (writer->draft->attachments[i].secondary == secondary &&
                (writer->is_frozen || !writer->draft->attachments[i].is_avatar))
                put_attachment(writer, &list, writer->draft->attachments[i]);
    return end_list(writer, &list);
}

static uint64_t put_json_list(struct field_writer *writer, const char *name, enum draft_list list)
{
    const struct draft_json *array = &writer->draft->lists[list];
    if (!array->count)
        return 0;
    json_open_array(&writer->out, name);
    for (size_t i = 0; i < array->count; i++)
        json_put_raw(&writer->out, NULL, array->elements[i]);
    json_close_array(&writer->out);
    return array->fingerprint;
}

static uint64_t put_extensions(struct field_writer *writer, const struct draft_value *value)
{
    (void)value;
    return put_json_list(writer, NULL, DRAFT_EXTENSION_LIST);
}

/* Podcasting 2.0 lets an episode come between two others, as 4.5. */
static void put_decimal(struct field_writer *writer, const char *name, struct bytes text)
{
    struct bytes rest = text, whole = scan_while(&rest, ascii_is_digit);
    if (scan_take(&rest, BYTES(".")))
        scan_while(&rest, ascii_is_digit);
    if (whole.size && !rest.size && text.size < 16)
        json_put_real(&writer->out, name, strtod(text.data, NULL)); /* a draft's texts end in NUL */
}

static void put_flag(struct field_writer *writer, const char *name, struct bytes text)
{
    bool is_set = text.size && scan_has_word(BYTES("true yes explicit"), text);
    if (is_set || (text.size && scan_has_word(BYTES("false no clean"), text)))
        json_put_bool(&writer->out, name, is_set);
}

static void put_lower_case(struct field_writer *writer, const char *name, struct bytes text)
{
    writer->text.size = 0;
    for (size_t i = 0; i < text.size; i++)
        buffer_add_char(&writer->text, ascii_lower(text.data[i]));
    put_unless_empty(writer, name, buffer_bytes(&writer->text));
}

static void put_podcast_label(struct field_writer *writer, const char *name, enum draft_field part)
{
    const struct field_text *text = &writer->draft->values[part].text;
    if (put_unless_empty(writer, name, convert(writer, text, TO_LINE)))
        add_detail(writer, text->source, bytes_hash(bytes_of(name), 0));
}

static bool has_podcast_parts(const struct entry_draft *draft)
{
    bool found = false;
    for (size_t field = DRAFT_EPISODE; field < DRAFT_FIELDS; field++)
        found |= draft->values[field].rank != RANK_NONE;
    for (size_t list = 0; list < DRAFT_EXTENSION_LIST; list++)
        found |= draft->lists[list].count > 0;
    return found;
}

/* Of a show or of an episode: each is offered only its own parts. */
static uint64_t put_podcast(struct field_writer *writer, const struct draft_value *value)
{
    (void)value;
    const struct draft_value *parts = writer->draft->values;
    if (!has_podcast_parts(writer->draft))
        return 0;
    size_t start = writer->out.size;
    json_open_object(&writer->out, NULL);
    put_unless_empty(writer, "guid", parts[DRAFT_PODCAST_GUID].text.source);
    put_decimal(writer, "episode", parts[DRAFT_EPISODE].text.source);
    put_decimal(writer, "season", parts[DRAFT_SEASON].text.source);
    put_lower_case(writer, "type", parts[DRAFT_PODCAST_TYPE].text.source);
    put_flag(writer, "explicit", parts[DRAFT_EXPLICIT].text.source);
    put_flag(writer, "complete", parts[DRAFT_COMPLETE].text.source);
    put_unless_empty(writer, "chapters_url", as_url(writer, &parts[DRAFT_CHAPTERS_URL].text));
    struct bytes scalars = bytes_skip(buffer_bytes(&writer->out), start);
    uint64_t fingerprint = scalars.size > strlen("{") ? fingerprint_of(writer, scalars, 0) : 0;
    put_podcast_label(writer, "episode_display", DRAFT_EPISODE_DISPLAY);
    put_podcast_label(writer, "season_name", DRAFT_SEASON_NAME);
    fingerprint += put_json_list(writer, "chapters", DRAFT_CHAPTER_LIST);
    fingerprint += put_json_list(writer, "transcripts", DRAFT_TRANSCRIPT_LIST);
    fingerprint += put_json_list(writer, "funding", DRAFT_FUNDING_LIST);
    fingerprint += put_json_list(writer, "persons", DRAFT_PERSON_LIST);
    json_close_object(&writer->out);
    if (!fingerprint)
        writer->out.size = start;
    return fingerprint;
}

#define FIELD_ROW(tag, name, type, since, traits) {name, type, since, traits},
const struct field_row field_table[ENTRY_FIELDS] = {FIELD_TABLE(FIELD_ROW)};

static uint64_t (*const put_type[FIELD_TYPES])(struct field_writer *writer,
                                               const struct draft_value *value) = {
    [TYPE_URL] = put_url,
    [TYPE_LINE] = put_line,
    [TYPE_DATE] = put_date,
    [TYPE_CONTENT] = put_content,
    [TYPE_SUMMARY] = put_summary,
    [TYPE_AUTHORS] = put_authors,
    [TYPE_TAGS] = put_tags,
    [TYPE_ATTACHMENTS] = put_attachments,
    [TYPE_PAGE_URL] = put_page_url,
    [TYPE_PODCAST] = put_podcast,
    [TYPE_EXTENSIONS] = put_extensions,
};

static int64_t instant_of(const struct draft_value *value)
{
    return value->rank ? value->instant : DATE_ABSENT;
}

void fields_write(struct field_writer *writer, const struct entry_draft *draft, struct entry *entry,
                  size_t limit)
{
    writer->draft = draft;
    writer->entry = entry;
    writer->limit = limit;
    writer->differs_from_frozen = entry->content_is_summary = false;
    writer->frozen_enclosure = NULL;
    entry->published = instant_of(publication_date(draft));
    entry->modified = instant_of(&draft->values[DRAFT_DATE_MODIFIED]);
    for (size_t field = ENTRY_ID + 1; field < ENTRY_FIELDS; field++) {
        size_t start = writer->out.size;
        const struct draft_value *value =
            field == ENTRY_DATE_PUBLISHED ? publication_date(draft) : &draft->values[field];
        buffer_add_char(&writer->out, '"');
        buffer_add_string(&writer->out, field_table[field].name);
        buffer_add(&writer->out, BYTES("\":"));
        size_t value_start = writer->out.size;
        writer->details = 0;
        uint64_t fingerprint = put_type[field_table[field].type](writer, value);
        writer->bare_fingerprints[field] = fingerprint;
        entry->fingerprints[field] = fingerprint ? fingerprint + writer->details : 0;
        if (writer->out.size > value_start)
            buffer_add_char(&writer->out, ',');
        else
            writer->out.size = start;
        entry->sizes[field] = (uint32_t)(writer->out.size - start);
    }
}

struct bytes fields_write_value(struct field_writer *writer, const struct entry_draft *draft,
                                enum entry_field field, size_t limit)
{
    writer->draft = draft;
    writer->limit = limit;
    writer->out.size = 0;
    put_type[field_table[field].type](writer, &draft->values[field]);
    return buffer_bytes(&writer->out);
}

void field_writer_free(struct field_writer *writer)
{
    buffer_free(&writer->out);
    buffer_free(&writer->text);
    buffer_free(&writer->scratch);
    buffer_free(&writer->decoded);
}
