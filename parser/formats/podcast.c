/* The podcast elements that come several to an episode or a show: persons, transcripts, chapters and ways to
 * give money. Each becomes one JSON object in a list of the draft. */
#include "parser/formats/syndication.h"

#include "base/json.h"
#include "parser/item/fingerprint.h"
#include "parser/item/media.h"

enum member_kind {
    MEMBER_TEXT,
    MEMBER_URL,
    MEMBER_TIME,
    MEMBER_DETAIL, /* text that parser 2 did not read: see fingerprint_detail(). It comes last */
};

enum {
    MAX_MEMBERS = 4,
};

static const struct podcast_record {
    enum draft_list list;
    const char *text; /* the member that takes the element's text, if any */
    /* A record needs its text; or, if `needs_first` is set, its first member. */
    bool needs_first;
    struct podcast_member {
        const char *name, *attribute;
        enum member_kind kind;
    } members[MAX_MEMBERS];
} records[MEANINGS] = {
    [MEANS_PERSON] = {DRAFT_PERSON_LIST,
                      "name",
                      false,
                      {{"role", "role", MEMBER_TEXT},
                       {"group", "group", MEMBER_TEXT},
                       {"url", "href", MEMBER_URL},
                       {"avatar", "img", MEMBER_URL}}},
    [MEANS_FUNDING] = {DRAFT_FUNDING_LIST, "title", true, {{"url", "url", MEMBER_URL}}},
    [MEANS_TRANSCRIPT] = {DRAFT_TRANSCRIPT_LIST,
                          NULL,
                          true,
                          {{"url", "url", MEMBER_URL},
                           {"mime_type", "type", MEMBER_TEXT},
                           {"language", "language", MEMBER_TEXT},
                           {"rel", "rel", MEMBER_DETAIL}}},
    [MEANS_CHAPTER] = {DRAFT_CHAPTER_LIST,
                       NULL,
                       true,
                       {{"start_in_seconds", "start", MEMBER_TIME},
                        {"title", "title", MEMBER_TEXT},
                        {"url", "href", MEMBER_URL},
                        {"image", "image", MEMBER_URL}}},
};

/* False if there is no usable value. */
static bool put_member(struct syndication *reader, const char *name, enum member_kind kind,
                       struct field_text text)
{
    if (kind == MEMBER_TIME) {
        int64_t milliseconds = media_milliseconds(text.source);
        if (milliseconds >= 0)
            json_put_real(&reader->record, name, (double)milliseconds / 1000);
        return milliseconds >= 0;
    }
    struct buffer *value = &reader->record_value;
    value->size = 0;
    if (kind == MEMBER_URL)
        draft_resolve(value, &text);
    else
        text_add_plain(value, &(struct field_text){text.source, .format = TEXT_WITH_REFERENCES});
    if (value->size)
        json_put_bytes(&reader->record, name, buffer_bytes(value));
    return value->size > 0;
}

bool podcast_start_record(struct syndication *reader, struct syndication_frame *frame,
                          const struct xml_element *element)
{
    const struct podcast_record *record = &records[frame->rule->meaning];
    reader->record.size = reader->record_detail = 0;
    json_open_object(&reader->record, NULL);
    for (size_t i = 0; i < MAX_MEMBERS && record->members[i].name; i++) {
        const struct podcast_member *member = &record->members[i];
        struct field_text text = {xml_attribute(element, bytes_of(member->attribute)), .base = frame->base};
        if (member->kind == MEMBER_DETAIL)
            reader->record_detail = reader->record.size;
        if (!put_member(reader, member->name, member->kind, text) && !i && record->needs_first)
            frame->rank = RANK_NONE;
    }
    capture_value(&reader->capture);
    return true;
}

/* Of the finished record. */
static uint64_t fingerprint_record(struct syndication *reader, uint64_t seed)
{
    struct bytes members = bytes_take(buffer_bytes(&reader->record), reader->record.size - strlen("}"));
    size_t cut = reader->record_detail ? reader->record_detail : members.size;
    struct buffer bare = {0};
    buffer_format(&bare, "%.*s}", BYTES_FORMAT(bytes_take(members, cut)));
    uint64_t fingerprint = fingerprint_text(&reader->record_value, buffer_bytes(&bare), seed);
    buffer_free(&bare);
    return fingerprint + fingerprint_detail(&reader->record_value, bytes_skip(members, cut), fingerprint);
}

void podcast_end_record(struct syndication *reader, const struct syndication_frame *frame,
                        struct field_text text)
{
    const struct podcast_record *record = &records[frame->rule->meaning];
    bool has_text = record->text && put_member(reader, record->text, MEMBER_TEXT, text);
    json_close_object(&reader->record);
    if (record->needs_first ? frame->rank != RANK_NONE : has_text)
        draft_add_json(reader->draft, record->list, buffer_bytes(&reader->record),
                       fingerprint_record(reader, record->list));
}
