#include "items/doubles.h"

#include "base/clock.h"
#include "base/url/link.h"
#include "items/fields.h"
#include "storage/tree.h"

/* A date that is this near to a poll is taken for the time of the fetch. */
#define FETCH_SLACK (5 * MINUTE)

/* A hash of the entry's id, link, title, text and enclosure. 0 if it cannot be a double. */
static uint64_t article_hash(const struct entry *entry)
{
    const uint64_t *fingerprints = entry->fingerprints;
    if (!entry->shares_id || !(*entry->own_id || *entry->url) ||
        !(fingerprints[ENTRY_TITLE] || fingerprints[ENTRY_CONTENT_HTML]))
        return 0;
    struct version version = item_version(entry);
    struct item_fields fields = {0};
    item_fields_view(&fields, entry->members, &version);
    return bytes_hash(KEY(entry->id_key, fingerprints[ENTRY_URL], fingerprints[ENTRY_TITLE],
                          fingerprints[ENTRY_CONTENT_HTML], link_hash(item_enclosure(&fields))),
                      0) |
           1;
}

static bool is_fetch_time(int64_t published, int64_t polled_at)
{
    return polled_at && published > polled_at - FETCH_SLACK && published < polled_at + FETCH_SLACK;
}

bool doubles_remove(struct document *document, int64_t polled_at)
{
    struct arena arena = {0};
    struct table earliest = {0}; /* by article hash: the earliest of its dates */
    for (const struct entry *entry = document->entries; entry < document->entries + document->entry_count;
         entry++) {
        uint64_t article = article_hash(entry);
        int64_t *date = article ? table_get(&earliest, article) : NULL;
        if (article && !date) {
            table_put(&earliest, article, date = ARENA_NEW(&arena, int64_t, 1));
            *date = entry->published;
        } else if (date && entry->published < *date) {
            *date = entry->published;
        }
    }

    struct table listed = {0}; /* by article hash and date */
    size_t kept = 0;
    bool by_fetch_time = false;
    for (size_t i = 0; i < document->entry_count; i++) {
        const struct entry *entry = &document->entries[i];
        uint64_t article = article_hash(entry);
        if (article) {
            uint64_t issue = bytes_hash(KEY((uint64_t)entry->published), article);
            bool is_restamped = is_fetch_time(entry->published, polled_at) &&
                                entry->published > *(int64_t *)table_get(&earliest, article);
            by_fetch_time |= is_restamped;
            if (is_restamped || table_get(&listed, issue))
                continue;
            table_put(&listed, issue, document);
        }
        if (kept++ != i)
            document->entries[kept - 1] = *entry;
    }
    document->entry_count = kept;
    table_free(&listed);
    table_free(&earliest);
    arena_free(&arena);
    return by_fetch_time;
}
