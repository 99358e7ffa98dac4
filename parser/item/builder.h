/* All formats must give the same kind of document, under the same limits. So a format's reader only fills
 * in drafts, one entry at a time, and the builder makes the document of them in the caller's arena. One
 * thread at a time. */
#pragma once

#include "parser/item/entry_id.h"
#include "parser/item/fields.h"
#include "parser/item/skipping.h"
#include "parser/text/repairs.h"

struct builder {
    struct bytes base; /* the document's own URL, or empty */
    size_t max_nesting;
    bool is_export;    /* as in `struct document_source` */
    bool is_feed_file; /* not a page, so its entries' HTML was written for another address */
    struct repairs repairs;
    struct entry_draft feed;  /* the feed's own fields */
    struct entry_draft entry; /* the entry being read */

    struct arena *arena;
    struct document *document;
    struct arena feed_arena, entry_arena;
    struct field_writer writer;
    struct entry *entries;   /* in `arena` */
    struct id_keys *id_keys; /* likewise, one for each entry */
    size_t entry_count;
    size_t limit, used;        /* the items' total size, in bytes */
    size_t used_by_extensions; /* counted apart: past the limit they are dropped, and the items stay */
    size_t used_by_bases;      /* likewise, for each use of xml:base */
    bool has_next_link;        /* so `next_url` is settled: a prev-archive only stands in for one */
    struct skipping skipping;
};

void builder_start(struct builder *builder, struct arena *arena, const struct document_source *source,
                   struct document *document);

/* Forgets all that a reader has reported. */
void builder_restart(struct builder *builder);

/* Gives `builder->entry` the feed's authors if it names none. Those of a low rank, such as its editor, are
 * not passed on. */
void builder_inherit_authors(struct builder *builder);

/* Adds `builder->entry` to the document, unless it has no field at all, and clears it for the next. */
void builder_add_entry(struct builder *builder);

void builder_append(struct builder *builder, const struct entry *entry, const struct id_keys *keys);

void builder_add_tombstone(struct builder *builder, struct bytes id, struct bytes when);

/* Records the link if `relations`, a list separated by spaces, includes hub, self, next or prev-archive. */
void builder_add_link(struct builder *builder, struct bytes relations, struct bytes base,
                      struct bytes reference);

/* An absolute, safe URL in the document's arena, or "". */
const char *builder_url(struct builder *builder, struct bytes base, struct bytes reference);

static inline bool builder_has_entries(const struct builder *builder)
{
    return builder->entry_count > 0;
}

/* Fails with ERROR_TOO_LARGE. */
bool builder_finish(struct builder *builder, struct error *error);
void builder_free(struct builder *builder);
