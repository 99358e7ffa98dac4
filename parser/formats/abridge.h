/* libxml2 cannot be told to pass over an element. So this finds a document's entries by their tags alone,
 * which is many times faster than parsing, and empties those that are known before libxml2 sees them. A
 * zeroed abridgement is ready. One thread at a time. */
#pragma once

#include "parser/item/builder.h"

struct abridgement {
    struct arena arena;    /* holds the abridged text */
    struct buffer entries; /* an array */
    size_t next, elements; /* how many entries and elements the parser has reached */
};

/* The result lasts until the next call. It is well-formed exactly if `text` is. */
struct bytes abridge(struct abridgement *abridgement, struct builder *builder, struct bytes text);

/* Call this for each element of the result, in order. NULL unless it is named like an entry. */
const struct entry_bytes *abridgement_next_element(struct abridgement *abridgement);

void abridgement_free(struct abridgement *abridgement);
