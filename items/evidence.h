/* No single field says which article an entry is: ids get reused and links rotate. So each version of an
 * entry is reduced to a few hashes, its evidence, which identity.h weighs. Pure, so any thread may call. */
#pragma once

#include "parser/document.h"

/* The store keeps these numbers. */
enum clue {
    CLUE_ID, /* the entry's own; none if it equals the link */
    CLUE_LINK,
    CLUE_TITLE,
    CLUE_TEXT,
    CLUE_ENCLOSURE, /* the first attachment's address */
    CLUE_DATE,      /* of publication, in seconds */
    CLUES,
};

/* Ids and addresses are hashed by link_hash(). Title and text are their fields' fingerprints. */
struct evidence {
    uint64_t clues[CLUES]; /* 0: the entry has none */
};

/* The arguments are empty, 0 or DATE_ABSENT where the entry has none. */
struct evidence evidence_of(struct bytes own_id, struct bytes link, struct bytes enclosure,
                            const uint64_t fingerprints[FROZEN_FIELDS], int64_t published);

uint64_t date_clue(int64_t published);

/* A fingerprint as parser 1 stored it: its low half. */
static inline uint64_t fingerprint_narrow(uint64_t fingerprint)
{
    return (uint32_t)fingerprint ? (uint32_t)fingerprint : fingerprint != 0;
}

/* Whether both have the same title, or the same text. */
static inline bool evidence_agrees(const struct evidence *a, const struct evidence *b, enum clue clue)
{
    return a->clues[clue] && fingerprint_narrow(a->clues[clue]) == fingerprint_narrow(b->clues[clue]);
}

/* Whether the title or the text differs. Having one where the other has none counts as a difference. */
static inline bool evidence_reads_differently(const struct evidence *a, const struct evidence *b)
{
    return fingerprint_narrow(a->clues[CLUE_TITLE]) != fingerprint_narrow(b->clues[CLUE_TITLE]) ||
           fingerprint_narrow(a->clues[CLUE_TEXT]) != fingerprint_narrow(b->clues[CLUE_TEXT]);
}

/* The hash of an id, http and https alike. Never 0. Keys are made of it, so it never changes. */
uint64_t item_id_hash(const char *id);

/* What the index finds an item by when its id is of no help. */
struct fallback_key {
    int64_t date;
    uint64_t hash; /* 0: there is no key */
};

static inline bool fallback_key_equal(struct fallback_key a, struct fallback_key b)
{
    return a.date == b.date && a.hash == b.hash;
}

struct fallback_key evidence_key(const struct evidence *evidence);

/* The key that store format 1 gave this entry. That format kept no evidence beside it. */
struct fallback_key format_1_key(const struct entry *entry);
