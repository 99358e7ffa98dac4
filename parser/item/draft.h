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
};

/* Each row of the field table, under the same number, and then values that are no field of an item. */
#define DRAFT_TAG(tag, name, type, since, traits) DRAFT_##tag,
enum draft_field {
    FIELD_TABLE(DRAFT_TAG) DRAFT_DURATION, /* of the first attachment */
    DRAFT_TTL,                             /* in minutes */
    DRAFT_MOVED_TO,
    DRAFT_FIELDS,
};

enum draft_rank {
    RANK_NONE,
    RANK_LAST_RESORT,
    RANK_LOW,
    RANK_MIDDLE,
    RANK_HIGH,
    RANK_BEST,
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
    bool secondary; /* listed after the others */
};

struct draft_correction {
    enum draft_field field;
    struct field_text text;
};

struct entry_draft {
    struct arena *arena;
    struct draft_value values[DRAFT_FIELDS];
    struct draft_author *authors;
    size_t author_count;
    enum draft_rank author_rank;
    struct bytes *tags;
    size_t tag_count;
    struct draft_attachment *attachments;
    size_t attachment_count;
    struct draft_correction *corrections;
    size_t correction_count;
};

void draft_offer(struct entry_draft *draft, enum draft_field field, enum draft_rank rank,
                 struct field_text text);

/* Stored ids depend on what draft_offer() picks for the frozen fields, so a better source for one of them is
 * given as a correction. It replaces the value once the frozen reading has been taken. An empty text removes
 * the value. */
void draft_correct(struct entry_draft *draft, enum draft_field field, struct field_text text);
void draft_apply_corrections(struct entry_draft *draft);

/* Keeps all authors of the highest rank. A name may be in one of RSS's forms, "ann@example.com (Ann)". */
void draft_offer_author(struct entry_draft *draft, enum draft_rank rank, struct draft_author author);

void draft_add_tag(struct entry_draft *draft, struct bytes tag);
void draft_add_attachment(struct entry_draft *draft, struct draft_attachment attachment);

/* Replaces `url` with the absolute, safe URL that a field stands for; empty if there is none. */
void draft_resolve(struct buffer *url, const struct field_text *text);
