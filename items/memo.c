#include "items/memo.h"

#include "base/memory.h"
#include "catalog/trees.h"
#include "items/layout.h"

struct memo_entry {
    struct known_entry known;
    struct listing listing;
    uint64_t fields_hash;
};

struct stored_memo {
    uint64_t context;
    struct memo_entry *entries;
    size_t count;
};

static void memo_entry_layout(struct codec *codec, void *value)
{
    struct memo_entry *entry = value;
    struct listing *listing = &entry->listing;
    codec_hash(codec, &entry->known.source);
    codec_hash(codec, &entry->known.id_key);
    codec_date(codec, &entry->known.published);
    CODEC_ENUM(codec, entry->known.content_size, UINT32_MAX);
    codec_hash(codec, &entry->fields_hash);
    codec_hash(codec, &listing->id_hash);
    struct evidence usual = {{[CLUE_ID] = listing->id_hash, [CLUE_DATE] = date_clue(entry->known.published)}};
    evidence_layout(codec, &listing->evidence, &usual);
    listing_details_layout(codec, listing);
}

static void memo_layout(struct codec *codec, void *value)
{
    struct stored_memo *memo = value;
    codec_hash(codec, &memo->context);
    CODEC_ARRAY(codec, memo->entries, memo->count, memo_entry_layout);
}

struct memo memo_load(struct txn *txn, uint64_t feed)
{
    struct bytes value;
    struct stored_memo stored;
    struct memo memo = {0};
    if (!tree_get(txn, &memos_tree, KEY(feed), &value) ||
        !codec_read(value, &memo.arena, memo_layout, &stored))
        return memo;
    memo.known.context = stored.context;
    memo.hash = bytes_hash(value, 0);
    for (size_t i = 0; i < stored.count; i++)
        table_put(&memo.known.by_source, stored.entries[i].known.source, &stored.entries[i].known);
    return memo;
}

void memo_free(struct memo *memo)
{
    table_free(&memo->known.by_source);
    arena_free(&memo->arena);
}

static const struct memo_entry *memo_entry_of(const struct entry *skipped)
{
    return CONTAINER_OF(skipped->skipped, struct memo_entry, known);
}

struct prepared_entry memo_prepare_entry(const struct entry *skipped)
{
    const struct listing *listing = &memo_entry_of(skipped)->listing;
    return (struct prepared_entry){
        *listing, {.parser = PARSER_VERSION, .evidence = listing->evidence}, .members = BYTES("")};
}

static uint64_t fields_hash(const struct version *version)
{
    return bytes_hash((struct bytes){(const char *)version->fingerprints, sizeof version->fingerprints},
                      version->parser);
}

/* These are the conditions under which revision_plan() looks no further. */
bool memo_entry_is_stored(const struct entry *skipped, const struct item *item)
{
    return !item->deleted && !item_awaits_poll(item) && item->origin == ORIGIN_FEED &&
           fields_hash(&item->version) == memo_entry_of(skipped)->fields_hash;
}

void memo_forget(struct memo *memo, const struct entry *skipped)
{
    table_remove(&memo->known.by_source, skipped->source);
}

struct bytes memo_make(struct arena *arena, const struct memo *before, const struct document *document,
                       const struct entry **sources, const struct prepared_entry *entries)
{
    struct stored_memo memo = {
        document->context,
        .entries = ARENA_NEW(arena, struct memo_entry, LESSER(document->entry_count, KNOWN_ENTRIES))};
    for (size_t i = 0; i < document->entry_count && memo.count < KNOWN_ENTRIES; i++) {
        const struct entry *entry = sources[i];
        if (entry->skipped)
            memo.entries[memo.count++] = *memo_entry_of(entry);
        else if (entry->source)
            memo.entries[memo.count++] = (struct memo_entry){
                {entry->source, entry->id_key, entry->published, entry->sizes[ENTRY_CONTENT_HTML]},
                entries[i].listing,
                fields_hash(&entries[i].version)};
    }
    /* A hub that pushes one entry at a time must not displace the memo of the whole feed. */
    if (memo.count < 2)
        return BYTES("");
    struct buffer out = {0};
    codec_write(&out, memo_layout, &memo);
    struct bytes value = buffer_bytes(&out);
    value = bytes_hash(value, 0) == before->hash ? BYTES("") : arena_bytes(arena, value);
    buffer_free(&out);
    return value;
}
