/* Every item needs a stable id, but some entries have none and others share one. This derives ids from an
 * entry's fields, never from its position. It uses as few fields as tell the entry from the others, so
 * that the id survives most edits. Stores hold these ids, so the rules must never change. */
#pragma once

#include "parser/document.h"
#include "parser/item/draft.h"
#include "parser/text/repairs.h"

enum id_level {
    ID_LEVEL_OWN,   /* the entry's own id, or else the derived one */
    ID_LEVEL_LINK,  /* plus its publication date, and its link or else its title */
    ID_LEVEL_TITLE, /* plus its title */
    ID_LEVEL_ALL,   /* plus all other fields */
    ID_LEVELS,
};

struct id_keys {
    uint64_t at[ID_LEVELS];
};

/* Computes the entry's key at each level. The draft and fingerprints are those of its frozen reading. */
struct id_keys entry_id_keys(struct buffer *scratch, const struct entry_draft *draft,
                             const uint64_t fingerprints[FROZEN_FIELDS]);

/* Sets `entry->id` to the entry's own or derived id, and `entry->members` to that id followed by `members`.
 */
void entry_id_assign(struct arena *arena, struct entry *entry, const struct id_keys *id_keys,
                     struct bytes members);

/* Drops exact repeats, and appends "#" and a hash to each id that entries still share. `id_keys` has one
 * element for each entry. False if a skipped entry shares its id, and so must be read after all. */
bool entry_id_separate(struct arena *arena, struct document *document, struct id_keys *id_keys,
                       struct repairs *repairs);
