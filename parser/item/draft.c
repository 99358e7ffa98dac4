#include "parser/item/draft.h"

#include "base/url/redirector.h"
#include "parser/date.h"
#include "parser/html/sanitise.h"
#include "parser/text/scan.h"

static struct bytes copy(struct entry_draft *draft, struct bytes text)
{
    text = bytes_trim(text);
    return text.size ? arena_bytes(draft->arena, text) : BYTES("");
}

static struct field_text copy_text(struct entry_draft *draft, struct field_text text)
{
    text.source = copy(draft, text.source);
    return text;
}

/* Templates escape a URL and then put it in CDATA, or escape it twice. No site means "&amp;" in a query. */
static void unescape_query(struct buffer *url)
{
    struct bytes rest = buffer_bytes(url);
    url->size = scan_until(&rest, '?').size;
    while (rest.size) {
        char c = scan_count(&rest, 1).data[0];
        if (c == '&')
            scan_take(&rest, BYTES("amp;"));
        url->data[url->size++] = c;
    }
}

void draft_resolve(struct buffer *url, const struct field_text *text)
{
    url->size = 0;
    html_add_safe_url(url, text->base, text->source);
    unescape_query(url);
}

bool draft_resolve_schemeless(struct buffer *url, const struct entry_draft *draft,
                              const struct field_text *text)
{
    url->size = 0;
    if (!html_add_schemeless_url(url, text->base, text->source) &&
        !html_add_schemeless_url(url, draft->feed->values[DRAFT_URL].url, text->source))
        return false;
    unescape_query(url);
    return true;
}

/* Some templates write a CDATA section and then escape it. */
static struct bytes without_cdata_marks(struct bytes source)
{
    struct bytes inside = source;
    if (!scan_take(&inside, BYTES("<![CDATA[")) || !bytes_end_with(inside, BYTES("]]>")))
        return source;
    return bytes_take(inside, inside.size - strlen("]]>"));
}

static void split_readings(struct entry_draft *draft)
{
    size_t size = FROZEN_FIELDS * sizeof *draft->frozen;
    if (!draft->frozen)
        draft->frozen = memcpy(arena_allocate(draft->arena, size), draft->values, size);
}

static bool beats_frozen(const struct entry_draft *draft, enum draft_field field, enum draft_rank rank)
{
    return draft->frozen && (size_t)field < FROZEN_FIELDS && rank > draft->frozen[field].rank;
}

static void keep_value(struct entry_draft *draft, enum draft_reading reading, enum draft_field field,
                       struct draft_value value)
{
    if (reading != READING_BOTH)
        split_readings(draft);
    value.text = copy_text(draft, value.text);
    if (reading != READING_CURRENT && beats_frozen(draft, field, value.rank))
        draft->frozen[field] = value;
    if (reading != READING_FROZEN && value.rank > draft->values[field].rank)
        draft->values[field] = value;
}

static struct date_locale locale_of(const struct entry_draft *draft, struct bytes base)
{
    const struct draft_value *feed = draft->feed->values, *own = &draft->values[DRAFT_LANGUAGE];
    return (struct date_locale){(own->rank ? own : &feed[DRAFT_LANGUAGE])->text.source,
                                feed[DRAFT_URL].rank ? feed[DRAFT_URL].url : base};
}

/* Parser 1 knew no locale, and believed any year. */
static void offer_date(struct entry_draft *draft, enum draft_field field, struct draft_value frozen)
{
    bool is_read = date_parse(frozen.text.source, &frozen.instant);
    struct draft_value current = frozen;
    struct date_locale locale = locale_of(draft, frozen.text.base);
    bool is_local = date_parse_local(current.text.source, &locale, &current.instant);
    if (!date_is_plausible(current.instant))
        current.rank = RANK_DOUBTFUL;
    bool differs = is_local || (is_read && current.rank != frozen.rank);
    if (is_read)
        keep_value(draft, differs ? READING_FROZEN : READING_BOTH, field, frozen);
    if (differs)
        keep_value(draft, READING_CURRENT, field, current);
}

/* Identity compares a stored link with two: the current reading's and the frozen one's. A link that is
 * offered only to the current reading is not mended, since parser 2 stored it literally and it would match
 * neither. */
static void offer_url(struct entry_draft *draft, enum draft_reading reading, enum draft_field field,
                      struct draft_value literal)
{
    struct buffer url = {0};
    draft_resolve(&url, &literal.text);
    literal.url = copy(draft, buffer_bytes(&url));
    struct draft_value mended = literal;
    url.size = 0;
    bool is_link = field == DRAFT_URL || field == DRAFT_EXTERNAL_URL;
    if (reading == READING_BOTH && ((is_link && redirector_add_target(&url, literal.url)) ||
                                    draft_resolve_schemeless(&url, draft, &literal.text)))
        mended.url = copy(draft, buffer_bytes(&url));
    buffer_free(&url);

    if (mended.url.size && !literal.url.size) { /* "example.com:8080/a" literally has an unknown scheme */
        keep_value(draft, READING_CURRENT, field, mended);
    } else if (field == DRAFT_URL && mended.url.data != literal.url.data) {
        keep_value(draft, READING_FROZEN, field, literal);
        keep_value(draft, READING_CURRENT, field, mended);
    } else if (mended.url.size) {
        keep_value(draft, reading, field, mended);
    }
}

void draft_offer_to(struct entry_draft *draft, enum draft_reading reading, enum draft_field field,
                    enum draft_rank rank, struct field_text text)
{
    text.source = bytes_trim(text.source);
    if (text.format != TEXT_PLAIN && text.format != TEXT_WITH_REFERENCES)
        text.source = without_cdata_marks(text.source);
    if ((rank <= draft->values[field].rank && !beats_frozen(draft, field, rank)) || !text.source.size)
        return;

    struct draft_value value = {text, .rank = rank};
    enum field_type type = (size_t)field < ENTRY_FIELDS ? field_table[field].type : TYPE_LINE;
    if (type == TYPE_DATE)
        offer_date(draft, field, value);
    else if (type == TYPE_URL || type == TYPE_PAGE_URL)
        offer_url(draft, reading, field, value);
    else
        keep_value(draft, reading, field, value);
}

void draft_drop_doubtful_date(struct entry_draft *draft)
{
    struct draft_value *published = &draft->values[DRAFT_DATE_PUBLISHED],
                       *modified = &draft->values[DRAFT_DATE_MODIFIED];
    if (published->rank == RANK_DOUBTFUL && modified->rank > RANK_DOUBTFUL)
        *published = (struct draft_value){0};
    if (modified->rank == RANK_DOUBTFUL && published->rank > RANK_DOUBTFUL)
        *modified = (struct draft_value){0};
}

static bool is_email_address(struct bytes text)
{
    struct bytes rest = text;
    if (scan_word(&rest).size < text.size)
        return false;
    return bytes_cut(&text, '@').size && bytes_find(text, BYTES(".")) && !bytes_find(text, BYTES("@"));
}

/* From "ann@example.com (Ann)", "Ann (ann@example.com)" or "Ann <ann@example.com>". */
static struct bytes without_email_address(struct bytes text)
{
    char opener = bytes_end_with(text, BYTES(")")) ? '(' : '<';
    if (!bytes_end_with(text, opener == '(' ? BYTES(")") : BYTES(">")))
        return text;
    struct bytes inside = bytes_take(text, text.size - 1), outside = bytes_trim(bytes_cut(&inside, opener));
    inside = bytes_trim(inside);
    if (is_email_address(outside))
        return inside.size ? inside : outside;
    if (!is_email_address(inside))
        return text;
    if (outside.size > 2 && outside.data[0] == '"' && bytes_end_with(outside, BYTES("\"")))
        return bytes_take(bytes_skip(outside, 1), outside.size - 2);
    return outside.size ? outside : inside;
}

void draft_offer_author(struct entry_draft *draft, enum draft_rank rank, struct draft_author author)
{
    author.name = without_email_address(bytes_trim(author.name));
    if (is_email_address(author.name) && rank > RANK_MIDDLE)
        rank = RANK_MIDDLE;
    if (!rank || rank < draft->author_rank || (!author.name.size && !bytes_trim(author.url.source).size))
        return;
    if (rank > draft->author_rank)
        draft->author_count = 0;
    draft->author_rank = rank;
    if (draft->author_count == DRAFT_MAX_LIST)
        return;
    draft->authors = arena_extend(draft->arena, draft->authors, draft->author_count, sizeof author);
    draft->authors[draft->author_count++] = (struct draft_author){
        copy(draft, author.name), copy_text(draft, author.url), copy_text(draft, author.avatar)};
}

void draft_add_tag(struct entry_draft *draft, struct bytes tag)
{
    if (!bytes_trim(tag).size || draft->tag_count == DRAFT_MAX_LIST)
        return;
    draft->tags = arena_extend(draft->arena, draft->tags, draft->tag_count, sizeof tag);
    draft->tags[draft->tag_count++] = copy(draft, tag);
}

void draft_add_attachment(struct entry_draft *draft, struct draft_attachment attachment)
{
    if (!bytes_trim(attachment.url.source).size || draft->attachment_count == DRAFT_MAX_LIST)
        return;
    if (attachment.is_avatar)
        split_readings(draft);
    draft->attachments =
        arena_extend(draft->arena, draft->attachments, draft->attachment_count, sizeof attachment);
    draft->attachments[draft->attachment_count++] =
        (struct draft_attachment){copy_text(draft, attachment.url),
                                  copy(draft, attachment.type),
                                  copy(draft, attachment.title),
                                  copy(draft, attachment.size),
                                  copy(draft, attachment.duration),
                                  attachment.secondary,
                                  attachment.is_avatar,
                                  .description = {.source = BYTES("")}};
}

void draft_add_json(struct entry_draft *draft, enum draft_list list, struct bytes json, uint64_t fingerprint)
{
    struct draft_json *array = &draft->lists[list];
    size_t size = array->size + json.size + strlen(",");
    if (size + strlen("[") > DRAFT_MAX_JSON)
        return;
    array->elements = arena_extend(draft->arena, array->elements, array->count, sizeof json);
    array->elements[array->count++] = arena_bytes(draft->arena, json);
    array->size = size;
    array->fingerprint += fingerprint;
}
