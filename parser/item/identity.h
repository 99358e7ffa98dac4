/* Every item needs a stable id, but some entries have none and others share one. This derives ids from an
 * entry's fields, never from its position. It uses as few fields as tell the entry from the others, so
 * that the id survives most edits. Stores hold these ids, so the rules must never change. */
#pragma once

#include "parser/document.h"
#include "parser/item/draft.h"
#include "parser/text/repairs.h"

enum identity_level {
    IDENTITY_ID,    /* the entry's own id, or else the derived one */
    IDENTITY_LINK,  /* plus its publication date, and its link or else its title */
    IDENTITY_TITLE, /* plus its title */
    IDENTITY_ALL,   /* plus all other fields */
    IDENTITY_LEVELS,
};

struct identity {
    uint64_t keys[IDENTITY_LEVELS];
};

/* Computes the entry's key at each level. The draft and fingerprints are those of its frozen reading. */
struct identity identity_of(struct buffer *scratch, const struct entry_draft *draft,
                            const uint64_t fingerprints[FROZEN_FIELDS]);

/* Sets `entry->id` to the entry's own or derived id, and `entry->members` to that id followed by `members`.
 */
void identity_assign_id(struct arena *arena, struct entry *entry, const struct identity *identity,
                        struct bytes members);

/* Drops exact repeats, and appends "#" and a hash to each id that entries still share. `identities` has one
 * element for each entry. False if a skipped entry shares its id, and so must be read after all. */
bool identity_separate(struct arena *arena, struct document *document, struct identity *identities,
                       struct repairs *repairs);
