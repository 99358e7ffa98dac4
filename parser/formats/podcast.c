#include "parser/formats/podcast.h"

#include "base/json.h"
#include "parser/formats/syndication.h"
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
static bool put_member(struct podcast_recorder *recorder, const char *name, enum member_kind kind,
                       struct field_text text)
{
    if (kind == MEMBER_TIME) {
        int64_t milliseconds = media_milliseconds(text.source);
        if (milliseconds >= 0)
            json_put_real(&recorder->json, name, (double)milliseconds / 1000);
        return milliseconds >= 0;
    }
    struct buffer *value = &recorder->value;
    value->size = 0;
    if (kind == MEMBER_URL)
        draft_resolve(value, &text);
    else
        text_add_plain(value, &(struct field_text){text.source, .format = TEXT_WITH_REFERENCES});
    if (value->size)
        json_put_bytes(&recorder->json, name, buffer_bytes(value));
    return value->size > 0;
}

/* `texts` has one for each member. False if the record needs the first, and that is not usable. */
static bool open_record(struct podcast_recorder *recorder, const struct podcast_record *record,
                        const struct bytes *texts, struct bytes base)
{
    recorder->json.size = recorder->detail = 0;
    json_open_object(&recorder->json, NULL);
    for (size_t i = 0; i < MAX_MEMBERS && record->members[i].name; i++) {
        const struct podcast_member *member = &record->members[i];
        if (member->kind == MEMBER_DETAIL)
            recorder->detail = recorder->json.size;
        if (!put_member(recorder, member->name, member->kind, (struct field_text){texts[i], .base = base}) &&
            !i && record->needs_first)
            return false;
    }
    return true;
}

/* Of the finished record. */
static uint64_t fingerprint_record(struct podcast_recorder *recorder, uint64_t seed)
{
    struct bytes members = bytes_take(buffer_bytes(&recorder->json), recorder->json.size - strlen("}"));
    size_t cut = recorder->detail ? recorder->detail : members.size;
    struct buffer bare = {0};
    buffer_format(&bare, "%.*s}", BYTES_FORMAT(bytes_take(members, cut)));
    uint64_t fingerprint = fingerprint_text(&recorder->value, buffer_bytes(&bare), seed);
    buffer_free(&bare);
    return fingerprint + fingerprint_detail(&recorder->value, bytes_skip(members, cut), fingerprint);
}

static void close_record(struct podcast_recorder *recorder, const struct podcast_record *record,
                         struct field_text text, struct entry_draft *draft)
{
    bool has_text = record->text && put_member(recorder, record->text, MEMBER_TEXT, text);
    json_close_object(&recorder->json);
    if (record->needs_first || has_text)
        draft_add_json(draft, record->list, buffer_bytes(&recorder->json),
                       fingerprint_record(recorder, record->list));
}

void podcast_recorder_free(struct podcast_recorder *recorder)
{
    buffer_free(&recorder->json);
    buffer_free(&recorder->value);
}

bool podcast_start_record(struct syndication *reader, struct syndication_frame *frame,
                          const struct xml_element *element)
{
    const struct podcast_record *record = &records[frame->rule->meaning];
    struct bytes texts[MAX_MEMBERS] = {0};
    for (size_t i = 0; i < MAX_MEMBERS && record->members[i].name; i++)
        texts[i] = xml_attribute(element, bytes_of(record->members[i].attribute));
    if (!open_record(&reader->podcast, record, texts, frame->base))
        frame->rank = RANK_NONE;
    capture_value(&reader->capture);
    return true;
}

void podcast_end_record(struct syndication *reader, const struct syndication_frame *frame,
                        struct field_text text)
{
    if (frame->rank != RANK_NONE)
        close_record(&reader->podcast, &records[frame->rule->meaning], text, reader->draft);
}

/* Empty if `name` is NULL. */
static struct bytes member_text(struct arena *arena, const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return bytes_of(json_is_number(value) ? arena_format(arena, "%.3f", json_number_value(value))
                                          : json_string_value(value));
}

static void add_list(struct entry_draft *draft, const struct podcast_record *record, const json_t *list,
                     struct bytes base)
{
    struct podcast_recorder recorder = {0};
    const json_t *object;
    for (size_t n = 0; (object = json_array_get(list, n)); n++) {
        struct bytes texts[MAX_MEMBERS];
        for (size_t i = 0; i < MAX_MEMBERS; i++)
            texts[i] = member_text(draft->arena, object, record->members[i].name);
        struct field_text text = {member_text(draft->arena, object, record->text), .base = base};
        if (open_record(&recorder, record, texts, base))
            close_record(&recorder, record, text, draft);
    }
    podcast_recorder_free(&recorder);
}

void podcast_add_lists(struct entry_draft *draft, const json_t *podcast, struct bytes base)
{
    add_list(draft, &records[MEANS_CHAPTER], json_object_get(podcast, "chapters"), base);
    add_list(draft, &records[MEANS_TRANSCRIPT], json_object_get(podcast, "transcripts"), base);
    add_list(draft, &records[MEANS_PERSON], json_object_get(podcast, "persons"), base);
}
