/* Most entries of a feed were there the last time, byte for byte, and reading them again would give the same.
 * That holds only in the same context: all that an entry takes from the rest of its document. This lets a
 * format's reader mark the entries that can be skipped next time, and skip those that are known. Wherever a
 * skipped entry turns out to matter, the document is read again, whole. One thread at a time. */
#pragma once

#include "parser/document.h"

struct builder;

struct skipping {
    const struct known_entries *known; /* NULL: nothing is skipped or marked */
    uint64_t context;                  /* 0 until it is set, and once it has changed */
    size_t cost;                       /* the most that the skipped entries count against the size limit */
    bool has_skipped, has_failed;      /* both outlast a restart */
};

/* An entry as it is written. */
struct entry_bytes {
    uint64_t hash;
    size_t size;
    const struct known_entry *known; /* or NULL */
};

struct entry_bytes skipping_look_up(const struct builder *builder, struct bytes text);

/* Before the first entry. `format` is a hash of what that format's entries inherit besides the feed's fields.
 */
void skipping_set_context(struct builder *builder, uint64_t format);

/* In the place of reading a known entry. */
void skipping_skip(struct builder *builder, const struct entry_bytes *bytes);

/* Around reading any other. */
struct skipping_mark {
    size_t entries, cost;
};
struct skipping_mark skipping_begin_entry(const struct builder *builder);
void skipping_end_entry(struct builder *builder, struct skipping_mark mark, const struct entry_bytes *bytes);

/* After the last entry: whether the document is what it would be without skipping. */
bool skipping_was_sound(const struct builder *builder);
