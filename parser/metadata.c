#include "parser/metadata.h"

#include "base/json.h"
#include "base/url/url.h"
#include "base/utf8.h"

#define METADATA_ROW(field, name, kind, max_size) [field] = {name, kind, max_size},

static const struct {
    const char *name;
    enum metadata_kind kind;
    size_t max_size;
} rows[FEED_FIELDS] = {METADATA_FIELDS(METADATA_ROW)};

struct feed_metadata metadata_empty(void)
{
    struct feed_metadata metadata;
    for (size_t i = 0; i < FEED_FIELDS; i++)
        metadata.fields[i] = "";
    return metadata;
}

struct feed_metadata metadata_within_limits(struct arena *arena, const struct feed_metadata *metadata)
{
    struct feed_metadata kept = *metadata;
    for (size_t i = 0; i < FEED_FIELDS; i++) {
        struct bytes value = bytes_of(kept.fields[i]);
        if (value.size > rows[i].max_size)
            kept.fields[i] =
                rows[i].kind == METADATA_TEXT ? arena_string(arena, utf8_take(value, rows[i].max_size)) : "";
    }
    return kept;
}

void metadata_write_json(struct buffer *out, const struct feed_metadata *metadata, unsigned options)
{
    for (size_t i = 0; i < FEED_FIELDS; i++) {
        const char *value = metadata->fields[i];
        enum metadata_kind kind = rows[i].kind;
        if (kind == METADATA_JSON_ON_REQUEST && !(options & METADATA_WITH_ON_REQUEST))
            continue;
        if (*value && (kind == METADATA_TEXT || kind == METADATA_URL))
            json_put_string(out, rows[i].name, value);
        else if (*value)
            json_put_raw(out, rows[i].name, bytes_of(value));
        else if (options & METADATA_WITH_NULLS)
            json_put_null(out, rows[i].name);
    }
}
