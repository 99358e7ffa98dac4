#include "parser/item/skipping.h"

#include "parser/item/builder.h"
#include "parser/item/entry_id.h"
#include "parser/item/fingerprint.h"

struct entry_bytes skipping_look_up(const struct builder *builder, struct bytes text)
{
    uint64_t hash = bytes_hash(text, 0);
    return (struct entry_bytes){hash, text.size, table_get(&builder->skipping.known->by_source, hash)};
}

static uint64_t hash_text(const struct field_text *text, uint64_t hash)
{
    return bytes_hash(text->source, bytes_hash(text->base, fingerprint_number(text->format, hash)));
}

void skipping_set_context(struct builder *builder, uint64_t format)
{
    const struct entry_draft *feed = &builder->feed;
    uint64_t hash = bytes_hash(BYTES(TIDINGS_VERSION), fingerprint_number(PARSER_VERSION, format));
    hash = fingerprint_number(builder->repairs.encoding_in_doubt, bytes_hash(builder->base, hash));
    hash = fingerprint_number(builder->max_nesting, fingerprint_number(feed->author_rank, hash));
    /* These two say how to read a date, and whether an entry's link is on the feed's site. */
    hash = hash_text(&feed->values[DRAFT_LANGUAGE].text, hash);
    hash = bytes_hash(feed->values[DRAFT_URL].url, fingerprint_number(feed->values[DRAFT_URL].rank, hash));
    for (const struct draft_author *author = feed->authors; author < feed->authors + feed->author_count;
         author++)
        hash = hash_text(&author->url, hash_text(&author->avatar, bytes_hash(author->name, hash)));
    builder->skipping.context = builder->document->context = hash | 1;
}

/* An entry that grows more than this is never skipped, so its true cost need not be remembered. */
static size_t most_cost(const struct entry_bytes *bytes)
{
    return 4 * bytes->size + 4 * sizeof(struct entry);
}

static size_t cost_so_far(const struct builder *builder)
{
    return builder->used + builder->used_by_extensions + builder->used_by_bases + builder->skipping.cost;
}

void skipping_skip(struct builder *builder, const struct entry_bytes *bytes)
{
    struct skipping *skipping = &builder->skipping;
    const struct known_entry *known = bytes->known;
    skipping->has_skipped = true;
    skipping->has_failed |= skipping->context != skipping->known->context;
    skipping->cost += most_cost(bytes);
    struct entry entry = {.published = known->published,
                          .sizes[ENTRY_CONTENT_HTML] = known->content_size,
                          .source = known->source,
                          .id_key = known->id_key,
                          .skipped = known};
    if (cost_so_far(builder) <= builder->limit)
        builder_append(builder, &entry,
                       &(struct id_keys){{known->id_key, known->source, known->source, known->source}});
}

struct skipping_mark skipping_begin_entry(const struct builder *builder)
{
    return (struct skipping_mark){builder->entry_count, cost_so_far(builder)};
}

void skipping_end_entry(struct builder *builder, struct skipping_mark mark, const struct entry_bytes *bytes)
{
    size_t cost = cost_so_far(builder);
    if (builder->skipping.context && builder->entry_count > mark.entries && cost <= builder->limit &&
        cost - mark.cost <= most_cost(bytes))
        builder->entries[mark.entries].source = bytes->hash;
}

bool skipping_was_sound(const struct builder *builder)
{
    return !builder->skipping.has_skipped ||
           (!builder->skipping.has_failed && cost_so_far(builder) <= builder->limit);
}
