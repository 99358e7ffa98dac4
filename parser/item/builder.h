/* Where every format's reader puts what it finds, an entry at a time. It makes the document. */
#pragma once

#include "parser/item/members.h"
#include "parser/text/repairs.h"

struct builder {
    struct bytes base; /* the document's own URL, or empty */
    size_t max_nesting;
    struct repairs repairs;
    struct draft feed;  /* the feed's own fields */
    struct draft entry; /* the entry being read */

    struct arena *arena;
    struct document *document;
    struct arena feed_arena, entry_arena;
    struct members_writer writer;
    struct buffer entries, identities; /* arrays */
    size_t limit, used;                /* bytes of items */
};

void builder_start(struct builder *builder, struct arena *arena, const struct document_source *source,
                   struct document *document);

/* Forgets all that a reader has reported. */
void builder_restart(struct builder *builder);

/* Gives `builder->entry` the feed's authors if it names none. */
void builder_inherit_authors(struct builder *builder);

/* Takes `builder->entry`, unless it has no field at all, and clears it for the next. */
void builder_add_entry(struct builder *builder);

void builder_add_tombstone(struct builder *builder, struct bytes id, struct bytes when);

/* Notes the link if its relations, a list, include hub or self. */
void builder_add_link(struct builder *builder, struct bytes relations, struct bytes base,
                      struct bytes reference);

/* An absolute, safe URL in the document's arena, or "". */
const char *builder_url(struct builder *builder, struct bytes base, struct bytes reference);

static inline bool builder_has_entries(const struct builder *builder)
{
    return builder->entries.size > 0;
}

/* Fails with ERROR_TOO_LARGE. */
bool builder_finish(struct builder *builder, struct error *error);
void builder_free(struct builder *builder);
