/* The part of ingest that runs before the writer's queue. */
#include "items/ingest.h"

#include "items/body.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/layout.h"
#include "items/seen_id.h"
#include "storage/codec.h"

#include <stdlib.h>

static void prepared_entry_layout(struct codec *codec, void *value)
{
    struct prepared_entry *entry = value;
    codec_hash(codec, &entry->id_hash);
    codec_part(codec, entry_version_layout, &entry->version);
    codec_bytes(codec, &entry->body);
}

static void deletion_layout(struct codec *codec, void *value)
{
    struct deletion *deletion = value;
    codec_hash(codec, &deletion->id_hash);
    codec_date(codec, &deletion->when);
}

void ingest_layout(struct codec *codec, void *value)
{
    struct ingest *ingest = value;
    CODEC_ARRAY(codec, ingest->entries, ingest->entry_count, prepared_entry_layout);
    CODEC_ARRAY(codec, ingest->deletions, ingest->deletion_count, deletion_layout);
    codec_bool(codec, &ingest->encoding_in_doubt);
}

/* Feeds list their newest entry first, so among equal dates the last comes first. */
static int oldest_first(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left, *b = *(const struct entry *const *)right;
    if (a->published != b->published)
        return a->published < b->published ? -1 : 1;
    return (a < b) - (a > b);
}

static bool needs_body(struct txn *txn, uint64_t feed, const struct activity *activity,
                       const struct prepared_entry *entry)
{
    uint64_t sequence = feed_index_find_by_id(txn, feed, activity, entry->id_hash);
    struct item item;
    if (!sequence || sequence >= FIRST_EARLY_TOMBSTONE)
        return true;
    /* An entry under an alias turns into an item of its own if the first id is listed beside it. */
    return event_log_get_item(txn, sequence, &item) &&
           (item.deleted || item.id_hash != entry->id_hash || item.version.parser < entry->version.parser ||
            version_differences(&item.version, &entry->version));
}

struct ingest ingest_prepare(struct arena *arena, struct txn *txn, uint64_t feed,
                             const struct document *document)
{
    struct ingest ingest = {
        .entries = ARENA_NEW(arena, struct prepared_entry, document->entry_count),
        .entry_count = document->entry_count,
        .deletions = ARENA_NEW(arena, struct deletion, document->tombstone_count),
        .deletion_count = document->tombstone_count,
        .encoding_in_doubt = document->encoding_in_doubt,
    };
    const struct entry **entries = ARENA_NEW(arena, const struct entry *, document->entry_count);
    for (size_t i = 0; i < document->entry_count; i++)
        entries[i] = &document->entries[i];
    qsort(entries, document->entry_count, sizeof(const struct entry *), oldest_first);

    struct activity activity;
    if (txn)
        activity_get(txn, feed, &activity);
    for (size_t i = 0; i < ingest.entry_count; i++) {
        struct prepared_entry *entry = &ingest.entries[i];
        entry->id_hash = item_id_hash(entries[i]->id);
        entry->version = item_version(entries[i]);
        if (!txn || needs_body(txn, feed, &activity, entry))
            entry->body = body_pack(arena, entries[i]->members);
    }
    for (size_t i = 0; i < ingest.deletion_count; i++)
        ingest.deletions[i] =
            (struct deletion){item_id_hash(document->tombstones[i].id), document->tombstones[i].when};
    return ingest;
}
