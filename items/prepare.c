/* The part of ingest that runs before the writer's queue. */
#include "items/ingest.h"

#include "items/body.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/seen_id.h"
#include "storage/codec.h"

#include <stdlib.h>

static void draft_layout(struct codec *codec, void *value)
{
    struct draft *draft = value;
    codec_hash(codec, &draft->name);
    codec_part(codec, version_layout, &draft->version);
    codec_bytes(codec, &draft->body);
}

static void deletion_layout(struct codec *codec, void *value)
{
    struct deletion *deletion = value;
    codec_hash(codec, &deletion->name);
    codec_date(codec, &deletion->when);
}

void ingest_layout(struct codec *codec, void *value)
{
    struct ingest *ingest = value;
    CODEC_ARRAY(codec, ingest->drafts, ingest->draft_count, draft_layout);
    CODEC_ARRAY(codec, ingest->deletions, ingest->deletion_count, deletion_layout);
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
                       const struct draft *draft)
{
    uint64_t sequence = activity_find_name(txn, feed, activity, draft->name);
    struct item item;
    if (!sequence || sequence >= FIRST_UNBORN)
        return true;
    /* An entry under an alias turns into an item of its own if the first id is listed beside it. */
    return log_get_item(txn, sequence, &item) &&
           (item.deleted || item.name != draft->name || version_differences(&item.version, &draft->version));
}

struct ingest ingest_prepare(struct arena *arena, struct txn *txn, uint64_t feed,
                             const struct document *document)
{
    struct ingest ingest = {
        .drafts = ARENA_NEW(arena, struct draft, document->entry_count),
        .draft_count = document->entry_count,
        .deletions = ARENA_NEW(arena, struct deletion, document->tombstone_count),
        .deletion_count = document->tombstone_count,
    };
    const struct entry **entries = ARENA_NEW(arena, const struct entry *, document->entry_count);
    for (size_t i = 0; i < document->entry_count; i++)
        entries[i] = &document->entries[i];
    qsort(entries, document->entry_count, sizeof(const struct entry *), oldest_first);

    struct activity activity;
    if (txn)
        activity_get(txn, feed, &activity);
    for (size_t i = 0; i < ingest.draft_count; i++) {
        struct draft *draft = &ingest.drafts[i];
        draft->name = item_name(entries[i]->id);
        draft->version = item_version(entries[i]);
        if (!txn || needs_body(txn, feed, &activity, draft))
            draft->body = body_pack(arena, entries[i]->members);
    }
    for (size_t i = 0; i < ingest.deletion_count; i++)
        ingest.deletions[i] =
            (struct deletion){item_name(document->tombstones[i].id), document->tombstones[i].when};
    return ingest;
}
