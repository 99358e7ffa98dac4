/* Ids for entries that have none or share one. They follow from the entry alone, never from its position, and
 * from as little of it as tells it from the others, so that they outlast edits. Frozen. */
#pragma once

#include "parser/document.h"
#include "parser/item/draft.h"
#include "parser/text/repairs.h"

enum identity_level {
    IDENTITY_ID,    /* its own, or else the one derived for it */
    IDENTITY_PLACE, /* and its link and publication date; its title if it has no link */
    IDENTITY_TITLE, /* and its title */
    IDENTITY_ALL,   /* and all else */
    IDENTITY_LEVELS,
};

struct identity {
    uint64_t keys[IDENTITY_LEVELS];
};

/* `fingerprints` are the long ones of members.h. */
struct identity identity_of(struct buffer *scratch, const struct draft *draft,
                            const uint64_t fingerprints[ENTRY_FIELDS]);

/* Sets `entry->id` to its own or the derived one, and puts that in front of the other members. */
void identity_name(struct arena *arena, struct entry *entry, const struct identity *identity,
                   struct bytes members);

/* Drops exact repeats and renames the entries that still share an id. `identities` runs beside the entries.
 */
void identity_separate(struct arena *arena, struct document *document, struct identity *identities,
                       struct repairs *repairs);
