/* An entry, or a feed's own fields, as a format's reader finds them. Formats have several places for the same
 * thing, so a reader offers whatever it meets with a rank: the highest wins, and among equals the first.
 * Offers are copied into the draft's arena; empty and unusable ones are ignored. */
#pragma once

#include "base/arena.h"
#include "parser/html/convert.h"

enum {
    /* A longer base is ignored: each relative link would repeat it. */
    DRAFT_MAX_BASE = 8192,
    /* Of authors, tags or attachments; further ones are ignored. */
    DRAFT_MAX_LIST = 10000,
};

enum draft_field {
    DRAFT_ID,
    DRAFT_LINK,
    DRAFT_TITLE,
    DRAFT_CONTENT,
    DRAFT_SUMMARY,
    DRAFT_PUBLISHED,
    DRAFT_MODIFIED,
    DRAFT_IMAGE,
    DRAFT_LANGUAGE,
    DRAFT_DURATION, /* of the first attachment */
    DRAFT_TTL,      /* in minutes */
    DRAFT_FIELDS,
};

enum rank {
    RANK_NONE,
    RANK_LAST_RESORT,
    RANK_LOW,
    RANK_MIDDLE,
    RANK_HIGH,
    RANK_BEST,
};

struct draft_value {
    struct text text;
    enum rank rank;
    struct bytes url; /* of a link or image: absolute and safe */
    int64_t instant;  /* of a date */
};

struct draft_author {
    struct bytes name;
    struct text url, avatar;
};

struct draft_attachment {
    struct text url;
    struct bytes type, title, size, duration;
    bool secondary; /* listed after the others */
};

struct draft {
    struct arena *arena;
    struct draft_value values[DRAFT_FIELDS];
    struct draft_author *authors;
    size_t author_count;
    enum rank author_rank;
    struct bytes *tags;
    size_t tag_count;
    struct draft_attachment *attachments;
    size_t attachment_count;
};

void draft_offer(struct draft *draft, enum draft_field field, enum rank rank, struct text text);

/* Keeps all authors of the highest rank. A name may be in one of RSS's forms, "ann@example.com (Ann)". */
void draft_offer_author(struct draft *draft, enum rank rank, struct draft_author author);

void draft_add_tag(struct draft *draft, struct bytes tag);
void draft_add_attachment(struct draft *draft, struct draft_attachment attachment);

/* Replaces `url` with the absolute, safe URL that a field stands for; empty if there is none. */
void draft_resolve(struct buffer *url, const struct text *text);
