/* Feeds carry much that has no field, such as a place, an alert's severity or a paper's DOI. This keeps each
 * such element as JSON in its draft's list of extensions. Counters, such as the number of comments, are kept
 * too, but left out of the fingerprint, so that they make no edit. A zeroed recorder is ready, and owns its
 * buffers. */
#pragma once

#include "parser/item/draft.h"
#include "parser/xml/parser.h"

#include <jansson.h>

enum {
    /* In XML, the text of deeper elements goes to the last one that is kept. In JSON, deeper values are null.
     */
    EXTENSION_MAX_DEPTH = 32,
};

struct extension_element {
    size_t text_start;
    uint64_t name_hash;
    uint64_t fingerprint; /* the sum of its attributes' and children's */
    bool may_be_counter, holds_counter, is_timestamp;
};

struct extension_recorder {
    size_t depth; /* 0 between extensions */
    struct buffer json;
    struct buffer text; /* of the open elements, outermost first */
    struct buffer scratch;
    struct extension_element open[EXTENSION_MAX_DEPTH];
};

/* These take the XML events of an extension, from its start tag until `depth` is 0 again. */
void extension_start(struct extension_recorder *recorder, const struct xml_element *element);
void extension_text(struct extension_recorder *recorder, struct bytes text);
void extension_end(struct extension_recorder *recorder, struct entry_draft *draft);

void extension_recorder_free(struct extension_recorder *recorder);

/* Adds the members of a JSON Feed object whose names start with an underscore. */
void extensions_add_members(struct entry_draft *draft, json_t *object);
