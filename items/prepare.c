/* The part of ingest that runs before the writer's queue, and the form in which its result travels. */
#include "items/ingest.h"

#include "items/body.h"
#include "items/fields.h"
#include "items/imported.h"
#include "items/layout.h"
#include "items/look.h"

#include <stdlib.h>

/* Such as "7" or "headline-7": its only digits are a small number at its end. */
static bool is_counter(struct bytes id)
{
    while (id.size && !ascii_is_digit(id.data[0]))
        id = bytes_skip(id, 1);
    uint64_t number;
    return bytes_to_number(id, &number) && number < COUNTER_LIMIT;
}

struct prepared_entry ingest_prepare_entry(const struct entry *entry, bool encoding_in_doubt)
{
    struct prepared_entry prepared = {.version = item_version(entry), .members = entry->members};
    struct item_fields fields = {0};
    item_fields_view(&fields, entry->members, &prepared.version);
    struct bytes own_id = bytes_of(entry->own_id), enclosure = item_enclosure(&fields);
    struct evidence evidence =
        evidence_of(own_id, bytes_of(entry->url), enclosure, entry->fingerprints, entry->published);
    const struct frozen_reading *frozen = entry->frozen;
    if (frozen && frozen->enclosure)
        enclosure = bytes_of(frozen->enclosure);
    prepared.version.evidence = evidence;
    prepared.listing = (struct listing){
        .id_hash = item_id_hash(entry->id),
        .id_is_link = own_id.size && !evidence.clues[CLUE_ID],
        .id_is_counter = is_counter(own_id),
        .has_long_text = look_is_as_long_as(item_field(&fields, ENTRY_CONTENT_HTML), LONG_TEXT),
        .evidence = evidence,
        .frozen = frozen ? evidence_of(own_id, bytes_of(frozen->url), enclosure, frozen->fingerprints,
                                       frozen->published)
                         : evidence,
        .format_1_key = format_1_key(entry),
        .ascii_hash = encoding_in_doubt ? item_ascii_hash(&fields) : 0,
    };
    return prepared;
}

/* Feeds list their newest entry first, so among equal dates the last comes first. */
static int oldest_first(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left, *b = *(const struct entry *const *)right;
    if (a->published != b->published)
        return a->published < b->published ? -1 : 1;
    return (a < b) - (a > b);
}

const struct entry **ingest_order(struct arena *arena, const struct document *document)
{
    const struct entry **entries = ARENA_NEW(arena, const struct entry *, document->entry_count);
    for (size_t i = 0; i < document->entry_count; i++)
        entries[i] = &document->entries[i];
    qsort(entries, document->entry_count, sizeof(const struct entry *), oldest_first);
    return entries;
}

struct deletion *ingest_deletions(struct arena *arena, const struct document *document)
{
    struct deletion *deletions = ARENA_NEW(arena, struct deletion, document->tombstone_count);
    for (size_t i = 0; i < document->tombstone_count; i++) {
        const struct tombstone *tombstone = &document->tombstones[i];
        deletions[i] = (struct deletion){item_id_hash(tombstone->id), tombstone->when,
                                         imported_digest_hash(bytes_of(tombstone->id))};
    }
    return deletions;
}

struct ingest ingest_prepare(struct arena *arena, const struct document *document)
{
    struct ingest ingest = {
        .entries = ARENA_NEW(arena, struct prepared_entry, document->entry_count),
        .entry_count = document->entry_count,
        .deletions = ingest_deletions(arena, document),
        .deletion_count = document->tombstone_count,
        .several = document->entry_count > 1,
    };
    const struct entry **entries = ingest_order(arena, document);
    for (size_t i = 0; i < ingest.entry_count; i++) {
        ingest.entries[i] = ingest_prepare_entry(entries[i], document->encoding_in_doubt);
        ingest.entries[i].body = body_pack(arena, entries[i]->members);
        ingest.entries[i].members = BYTES("");
    }
    return ingest;
}

static void prepared_entry_layout(struct codec *codec, void *value)
{
    struct prepared_entry *entry = value;
    struct listing *listing = &entry->listing;
    codec_hash(codec, &listing->id_hash);
    entry_version_layout(codec, &entry->version, listing->id_hash);
    if (!codec->out)
        listing->evidence = entry->version.evidence;
    listing_details_layout(codec, listing);
    codec_bytes(codec, &entry->members);
    codec_bytes(codec, &entry->body);
    codec_u64(codec, &entry->sequence);
    codec_u64(codec, &entry->template);
    codec_bool(codec, &entry->churn_is_silent);
    CODEC_ENUM(codec, entry->order, ENTRY_ORDERS);
    codec_bool(codec, &entry->is_behind_known);
    CODEC_ENUM(codec, entry->origin, ITEM_ORIGINS);
}

static void deletion_layout(struct codec *codec, void *value)
{
    struct deletion *deletion = value;
    codec_hash(codec, &deletion->id_hash);
    codec_date(codec, &deletion->when);
    codec_hash(codec, &deletion->digest_hash);
}

void ingest_layout(struct codec *codec, void *value)
{
    struct ingest *ingest = value;
    CODEC_ARRAY(codec, ingest->entries, ingest->entry_count, prepared_entry_layout);
    CODEC_ARRAY(codec, ingest->deletions, ingest->deletion_count, deletion_layout);
    codec_bool(codec, &ingest->several);
    codec_u64(codec, &ingest->known);
    codec_bool(codec, &ingest->has_left_out);
    codec_bool(codec, &ingest->has_own_items);
    codec_u64(codec, &ingest->so_far.items.added);
    codec_u64(codec, &ingest->so_far.items.updated);
    codec_u64(codec, &ingest->so_far.items.deleted);
    codec_u64(codec, &ingest->so_far.news);
    codec_bool(codec, &ingest->so_far.deferred);
    codec_bool(codec, &ingest->so_far.outdated);
    codec_bytes(codec, &ingest->memo);
    codec_bool(codec, &ingest->is_archive);
}
