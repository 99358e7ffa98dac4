/* The fields of an item. Parsing, storing, comparing and serving all follow this table, so a new field takes
 * a row here, and the line in a format's reader that offers its DRAFT_ value. */
#pragma once

#include <stdint.h>

/* Items carry the version of the parser that read them. Raise it in a release that reads more, or otherwise,
 * from the same source: stored items then take the new reading at their feed's next poll, with no event. */
#define PARSER_VERSION 3

/* Picks the function in item/fields.c that writes the value and computes its fingerprint. */
enum field_type {
    TYPE_ID,
    TYPE_URL,
    TYPE_PAGE_URL, /* a change in its fragment is no edit */
    TYPE_LINE,     /* plain text */
    TYPE_DATE,
    TYPE_CONTENT,
    TYPE_SUMMARY,
    TYPE_AUTHORS,
    TYPE_TAGS,
    TYPE_ATTACHMENTS,
    TYPE_PODCAST,
    TYPE_EXTENSIONS,
    FIELD_TYPES,
};

enum field_trait {
    FIELD_NO_EDIT = 1 << 0,    /* a change in it alone is ignored */
    FIELD_ON_REQUEST = 1 << 1, /* it is served only to those who ask for it */
    FIELD_CHURNS = 1 << 2,     /* a change in it makes no event if most of a polled document has one */
    FIELD_MINOR = 1 << 3,      /* a change in it alone is a minor edit */
};

/* X(tag, name in JSON, type, the first parser version that gives its present fingerprint, traits)
 * Stores know a field by its place here: add at the end. */
#define FIELD_TABLE(X)                                                                                       \
    X(ID, "id", TYPE_ID, 1, FIELD_NO_EDIT)                                                                   \
    X(URL, "url", TYPE_URL, 1, 0)                                                                            \
    X(TITLE, "title", TYPE_LINE, 1, 0)                                                                       \
    X(CONTENT_HTML, "content_html", TYPE_CONTENT, 1, 0)                                                      \
    X(SUMMARY, "summary", TYPE_SUMMARY, 1, 0)                                                                \
    X(DATE_PUBLISHED, "date_published", TYPE_DATE, 1, FIELD_NO_EDIT)                                         \
    X(DATE_MODIFIED, "date_modified", TYPE_DATE, 1, FIELD_NO_EDIT)                                           \
    X(AUTHORS, "authors", TYPE_AUTHORS, 1, 0)                                                                \
    X(TAGS, "tags", TYPE_TAGS, 1, FIELD_MINOR)                                                               \
    X(ATTACHMENTS, "attachments", TYPE_ATTACHMENTS, 1, 0)                                                    \
    X(IMAGE, "image", TYPE_URL, 1, FIELD_MINOR)                                                              \
    X(LANGUAGE, "language", TYPE_LINE, 1, FIELD_MINOR)                                                       \
    X(COMMENTS_URL, "comments_url", TYPE_PAGE_URL, 2, 0)                                                     \
    X(EXTERNAL_URL, "external_url", TYPE_URL, 2, 0)                                                          \
    X(PODCAST, "podcast", TYPE_PODCAST, 2, 0)                                                                \
    X(EXTENSIONS, "extensions", TYPE_EXTENSIONS, 2, FIELD_ON_REQUEST | FIELD_CHURNS | FIELD_MINOR)

#define FIELD_TAG(tag, name, type, since, traits) ENTRY_##tag,
enum entry_field {
    FIELD_TABLE(FIELD_TAG) ENTRY_FIELDS,
};

/* The first rows are all that parser 1 had. Ids are derived from these alone, whatever is added. */
#define FROZEN_FIELDS 12

struct field_row {
    const char *name;
    enum field_type type;
    uint64_t since;
    unsigned traits;
};

extern const struct field_row field_table[ENTRY_FIELDS];

/* A set of fields is a 64-bit mask. */
#define FIELD_BIT(field) (UINT64_C(1) << (field))
#define ALL_FIELDS (FIELD_BIT(ENTRY_FIELDS) - 1)

static inline uint64_t fields_with_trait(enum field_trait trait)
{
    uint64_t fields = 0;
#define FIELD_IF_TRAIT(tag, name, type, since, traits)                                                       \
    fields |= trait & (traits) ? FIELD_BIT(ENTRY_##tag) : 0;
    FIELD_TABLE(FIELD_IF_TRAIT)
    return fields;
}
