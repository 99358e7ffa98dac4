/* A feed may give one field in several elements, such as title, dc:title and itunes:title. A draft
 * collects the candidates for one entry, or for the feed's own fields. A reader offers each with a rank:
 * the highest wins, and among equals the first. Offers are copied into the draft's arena; empty and
 * unusable ones are ignored. */
#pragma once

#include "base/arena.h"
#include "parser/field_table.h"
#include "parser/html/convert.h"

enum {
    /* A longer base URL is ignored, since each relative link would repeat it. */
    DRAFT_MAX_BASE = 8192,
    /* The most authors, tags or attachments of one entry. Further ones are ignored. */
    DRAFT_MAX_LIST = 10000,
    /* The most bytes of a draft_list, as a JSON array. An element that does not fit is left out. */
    DRAFT_MAX_JSON = 64 * 1024,
};

/* Each row of the field table, under the same number, and then values that are no field of an item. */
#define DRAFT_TAG(tag, name, type, since, traits) DRAFT_##tag,
enum draft_field {
    FIELD_TABLE(DRAFT_TAG) DRAFT_DURATION, /* of the first attachment */
    DRAFT_TTL,                             /* in minutes */
    DRAFT_MOVED_TO,
    DRAFT_EPISODE, /* this and the rest are parts of `podcast` */
    DRAFT_EPISODE_DISPLAY,
    DRAFT_SEASON,
    DRAFT_SEASON_NAME,
    DRAFT_PODCAST_GUID,
    DRAFT_PODCAST_TYPE,
    DRAFT_EXPLICIT,
    DRAFT_COMPLETE,
    DRAFT_CHAPTERS_URL,
    DRAFT_FIELDS,
};

/* Lists whose elements a reader has serialised itself. */
enum draft_list {
    DRAFT_CHAPTER_LIST,
    DRAFT_TRANSCRIPT_LIST,
    DRAFT_PERSON_LIST,
    DRAFT_FUNDING_LIST,
    DRAFT_EXTENSION_LIST, /* those before it are parts of `podcast` */
    DRAFT_LISTS,
};

/* Stored ids depend on the values that parser 1 picked. Where a later parser picks better ones, a draft has
 * two readings: the frozen one for ids, and the current one, which is served. */
enum draft_reading {
    READING_BOTH,
    READING_FROZEN,
    READING_CURRENT,
};

enum draft_rank {
    RANK_NONE,
    RANK_DOUBTFUL, /* a date that is not plausible */
    RANK_LAST_RESORT,
    RANK_LOW,
    RANK_MIDDLE,
    RANK_HIGH,
    RANK_BEST,
    RANK_OVERRIDE,
};

struct draft_value {
    struct field_text text;
    enum draft_rank rank;
    struct bytes url; /* of a link or image: absolute and safe */
    int64_t instant;  /* of a date */
};

struct draft_author {
    struct bytes name;
    struct field_text url, avatar;
};

struct draft_attachment {
    struct field_text url;
    struct bytes type, title, size, duration;
    bool secondary;                /* listed after the others */
    bool is_avatar;                /* so it is only in the frozen reading */
    struct field_text description; /* serves for a missing title */
};

struct draft_picture {
    struct field_text url;
    uint32_t width, height; /* 0 if unknown */
};

struct draft_json {
    struct bytes *elements;
    size_t count, size;
    uint64_t fingerprint; /* the sum of the elements' */
};

struct entry_draft {
    struct arena *arena;
    const struct entry_draft *feed; /* the feed's draft, which may be this one */
    struct draft_value values[DRAFT_FIELDS];
    struct draft_value
        *frozen; /* the first FROZEN_FIELDS values in the frozen reading; NULL while it is the same */
    struct draft_author *authors;
    size_t author_count;
    enum draft_rank author_rank;
    struct bytes *tags;
    size_t tag_count;
    struct draft_attachment *attachments;
    size_t attachment_count;
    struct draft_picture *pictures; /* those whose size is known: see pictures.h */
    size_t picture_count;
    struct draft_json lists[DRAFT_LISTS];
};

/* A source that parser 1 did not know for one of its fields goes to READING_CURRENT, and one that it was
 * wrong to use goes to READING_FROZEN. */
void draft_offer_to(struct entry_draft *draft, enum draft_reading reading, enum draft_field field,
                    enum draft_rank rank, struct field_text text);

static inline void draft_offer(struct entry_draft *draft, enum draft_field field, enum draft_rank rank,
                               struct field_text text)
{
    draft_offer_to(draft, READING_BOTH, field, rank, text);
}

/* After the last offer: a date that is not plausible goes, if the entry has another that is. */
void draft_drop_doubtful_date(struct entry_draft *draft);

/* Keeps all authors of the highest rank. A name may be in one of RSS's forms, "ann@example.com (Ann)". */
void draft_offer_author(struct entry_draft *draft, enum draft_rank rank, struct draft_author author);

void draft_add_tag(struct entry_draft *draft, struct bytes tag);
void draft_add_attachment(struct entry_draft *draft, struct draft_attachment attachment);
void draft_add_json(struct entry_draft *draft, enum draft_list list, struct bytes json, uint64_t fingerprint);

/* Replaces `url` with the absolute, safe URL that a field stands for; empty if there is none. */
void draft_resolve(struct buffer *url, const struct field_text *text);

/* The same for an address that starts with the host of the feed or of its home page, and lacks only its
 * scheme. For any other it returns false. */
bool draft_resolve_schemeless(struct buffer *url, const struct entry_draft *draft,
                              const struct field_text *text);
