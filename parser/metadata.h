/* A feed describes itself with a title, a home page and more. These fields go from the parser through a
 * poll's command and the store to the API, and all of that works from the one table here. So a new field is a
 * row in it, and the line in the parser that sets it. Pure: any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Each row has the field, its name in JSON, its kind, and the most bytes that are stored of it. The store
 * keeps the rows in this order: add at the end. */
#define METADATA_FIELDS(X)                                                                                   \
    X(FEED_TITLE, "title", METADATA_TEXT, 2048)                                                              \
    X(FEED_HOME_PAGE_URL, "home_page_url", METADATA_URL, URL_MAX_SIZE)                                       \
    X(FEED_DESCRIPTION, "description", METADATA_TEXT, 8192)                                                  \
    X(FEED_LANGUAGE, "language", METADATA_TEXT, 64)                                                          \
    X(FEED_ICON, "icon", METADATA_URL, URL_MAX_SIZE)                                                         \
    X(FEED_AUTHORS, "authors", METADATA_JSON, 16384)                                                         \
    X(FEED_TAGS, "tags", METADATA_JSON, 16384)                                                               \
    X(FEED_PODCAST, "podcast", METADATA_JSON, 65536)                                                         \
    X(FEED_EXTENSIONS, "extensions", METADATA_JSON_ON_REQUEST, 65536)                                        \
    X(FEED_NEXT_URL, "next_url", METADATA_URL, URL_MAX_SIZE)

/* Text that is too long is cut. Any other value that is too long is dropped. */
enum metadata_kind {
    METADATA_TEXT,
    METADATA_URL,
    METADATA_JSON,            /* an array or an object, already serialised */
    METADATA_JSON_ON_REQUEST, /* the same, but written only with METADATA_WITH_ON_REQUEST */
};

#define METADATA_FIELD(field, name, kind, max_size) field,
enum feed_field {
    METADATA_FIELDS(METADATA_FIELD) FEED_FIELDS,
};

/* An absent field is "". The strings belong to a document, a command or a transaction. */
struct feed_metadata {
    const char *fields[FEED_FIELDS];
};

struct feed_metadata metadata_empty(void);

/* What is stored of it: each field within its limit. A field that is cut is copied to `arena`. */
struct feed_metadata metadata_within_limits(struct arena *arena, const struct feed_metadata *metadata);

enum metadata_option {
    METADATA_WITH_NULLS = 1 << 0, /* an absent field is null, rather than left out */
    METADATA_WITH_ON_REQUEST = 1 << 1,
};

/* Writes the fields as members of the open JSON object. `options` is a set of metadata_option. */
void metadata_write_json(struct buffer *out, const struct feed_metadata *metadata, unsigned options);
