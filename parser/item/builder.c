#include "parser/item/builder.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/date.h"
#include "parser/html/guess.h"
#include "parser/html/sanitise.h"
#include "parser/text/scan.h"

enum {
    DEFAULT_NESTING = 256,
    MAX_ENTRIES = 250000, /* tombstones included */
    MANY_ENTRIES = 8192,
    MAX_HUBS = 16,
    MAX_TTL_MINUTES = 365 * 24 * 60,
    /* Escapes, absolute URLs and inherited authors make items larger than their source. This bounds the
     * growth. */
    GROWTH_FACTOR = 8,
    GROWTH_ALLOWANCE = 32 * 1024 * 1024,
    MAX_ITEM_BYTES = 1024 * 1024 * 1024,
};

void builder_start(struct builder *builder, struct arena *arena, const struct document_source *source,
                   struct document *document)
{
    struct bytes base = bytes_of(source->url);
    *builder = (struct builder){
        .base = base.size <= DRAFT_MAX_BASE && utf8_valid_prefix(base) == base.size ? base : BYTES(""),
        .max_nesting = source->max_nesting ? source->max_nesting : DEFAULT_NESTING,
        .is_export = source->is_export,
        .arena = arena,
        .document = document,
        .feed_arena = arena_beside(arena),
        .entry_arena = arena_beside(arena),
        .limit = LESSER(GROWTH_ALLOWANCE + GROWTH_FACTOR * source->body.size, MAX_ITEM_BYTES),
        .skipping.known = source->known,
    };
    builder_restart(builder);
}

static void clear_draft(struct builder *builder, struct entry_draft *draft, struct arena *arena)
{
    arena_reset(arena);
    *draft = (struct entry_draft){.arena = arena, .feed = &builder->feed};
}

void builder_restart(struct builder *builder)
{
    builder->entries = ARENA_NEW(builder->arena, struct entry, 0);
    *builder->document =
        (struct document){.kind = DOCUMENT_FEED, .metadata = metadata_empty(), .feed_link = "", .self = ""};
    clear_draft(builder, &builder->feed, &builder->feed_arena);
    clear_draft(builder, &builder->entry, &builder->entry_arena);
    builder->entry_count = builder->used = builder->used_by_extensions = 0;
    builder->used_by_bases = builder->skipping.cost = builder->skipping.context = 0;
    builder->is_feed_file = builder->has_next_link = false;
}

static const char *keep(struct builder *builder, struct bytes text)
{
    return text.size ? arena_string(builder->arena, text) : "";
}

void builder_inherit_authors(struct builder *builder)
{
    if (builder->entry.author_count || builder->feed.author_rank < RANK_MIDDLE ||
        builder->used > builder->limit)
        return;
    builder->entry.authors = builder->feed.authors;
    builder->entry.author_count = builder->feed.author_count;
    /* Count inherited authors against the limit: they cost time even if the entry is dropped as a repeat. */
    for (size_t i = 0; i < builder->feed.author_count; i++) {
        const struct draft_author *author = &builder->feed.authors[i];
        builder->used +=
            sizeof *author + author->name.size + author->url.source.size + author->avatar.source.size;
    }
}

static struct bytes site_of(struct bytes url)
{
    struct bytes host = url_split(url).host;
    scan_take(&host, BYTES("www."));
    return host;
}

static bool is_on_site(const struct builder *builder, struct bytes url)
{
    struct bytes site = site_of(url);
    return bytes_equal_any_case(site, site_of(builder->base)) ||
           bytes_equal_any_case(site, site_of(builder->feed.values[DRAFT_URL].url));
}

/* A post's relative links were written for its own page, unless xml:base says otherwise. But on a blog of
 * links, an entry's URL is someone else's page. */
static void rebase_prose(struct builder *builder)
{
    struct draft_value *values = builder->entry.values;
    struct bytes url = values[DRAFT_URL].url;
    if (url.size > DRAFT_MAX_BASE ||
        (builder->base.size && !(builder->is_feed_file && url_is_web(url) && is_on_site(builder, url))))
        return;
    for (enum draft_field field = DRAFT_CONTENT_HTML; field <= DRAFT_SUMMARY; field++)
        if (!values[field].text.base.size || values[field].text.base.data == builder->base.data)
            values[field].text.base = url;
}

/* Sets `entry->frozen`, and derives the keys of its id from that reading. */
static struct id_keys read_frozen(struct builder *builder, struct entry *entry)
{
    struct field_writer *writer = &builder->writer;
    struct entry_draft draft = builder->entry;
    if (draft.frozen)
        memcpy(draft.values, draft.frozen, FROZEN_FIELDS * sizeof *draft.frozen);
    struct entry before = {0};
    size_t size = writer->out.size;
    writer->is_frozen = true;
    fields_write(writer, &draft, &before, size + builder->limit - builder->used);
    writer->is_frozen = false;
    writer->out.size = size;

    struct frozen_reading *frozen = ARENA_NEW(builder->arena, struct frozen_reading, 1);
    *frozen = (struct frozen_reading){.published = before.published,
                                      .modified = before.modified,
                                      .url = keep(builder, draft.values[DRAFT_URL].url)};
    if (writer->frozen_enclosure)
        frozen->enclosure = keep(builder, bytes_of(writer->frozen_enclosure));
    memcpy(frozen->fingerprints, writer->bare_fingerprints, sizeof frozen->fingerprints);
    entry->frozen = frozen;
    return entry_id_keys(&writer->scratch, &draft, frozen->fingerprints);
}

/* Whether it has nothing to derive an id from. A language is nothing: it may be inherited from the feed. */
static bool is_empty(const struct entry *entry)
{
    const uint64_t *fingerprints = entry->frozen ? entry->frozen->fingerprints : entry->fingerprints;
    for (size_t field = 0; field < FROZEN_FIELDS; field++)
        if (fingerprints[field] && field != ENTRY_LANGUAGE)
            return false;
    return true;
}

/* As arena_extend(), whose doubling leaves the earlier copies in the arena. So a long list moves once, to
 * room for the longest, of which the untouched pages cost nothing. */
static void *extend_list(struct arena *arena, void *list, size_t count, size_t size)
{
    if (count < MANY_ENTRIES)
        return arena_extend(arena, list, count, size);
    if (count > MANY_ENTRIES)
        return list;
    return memcpy(arena_allocate(arena, (MAX_ENTRIES + 1 + KNOWN_ENTRIES) * size), list, count * size);
}

void builder_append(struct builder *builder, const struct entry *entry, const struct id_keys *keys)
{
    size_t count = builder->entry_count++;
    builder->entries = extend_list(builder->arena, builder->entries, count, sizeof *entry);
    builder->id_keys = extend_list(builder->arena, builder->id_keys, count, sizeof *keys);
    builder->entries[count] = *entry;
    builder->id_keys[count] = *keys;
}

static void add_entry(struct builder *builder)
{
    struct entry_draft *draft = &builder->entry;
    draft_drop_doubtful_date(draft);
    rebase_prose(builder);
    if (builder->used_by_extensions > builder->limit)
        draft->lists[DRAFT_EXTENSION_LIST] = (struct draft_json){0};

    struct field_writer *writer = &builder->writer;
    struct entry entry = {.url = keep(builder, draft->values[DRAFT_URL].url)};
    writer->out.size = 0;
    fields_write(writer, draft, &entry, builder->limit - builder->used);
    struct id_keys keys = draft->frozen || writer->differs_from_frozen
                              ? read_frozen(builder, &entry)
                              : entry_id_keys(&writer->scratch, draft, writer->bare_fingerprints);
    if (is_empty(&entry) && !draft->values[DRAFT_ID].rank)
        return;
    builder->used += sizeof entry + writer->out.size - entry.sizes[ENTRY_EXTENSIONS];
    builder->used_by_extensions += entry.sizes[ENTRY_EXTENSIONS];

    entry.own_id = keep(builder, draft->values[DRAFT_ID].text.source);
    entry_id_assign(builder->arena, &entry, &keys, buffer_bytes(&writer->out));
    entry.id_key = keys.at[ID_LEVEL_OWN];
    builder_append(builder, &entry, &keys);
}

static bool has_too_many_entries(const struct builder *builder)
{
    return builder->entry_count + builder->document->tombstone_count > MAX_ENTRIES;
}

void builder_add_entry(struct builder *builder)
{
    if (builder->used <= builder->limit && !has_too_many_entries(builder))
        add_entry(builder);
    clear_draft(builder, &builder->entry, &builder->entry_arena);
}

void builder_add_tombstone(struct builder *builder, struct bytes id, struct bytes when)
{
    struct document *document = builder->document;
    if (!id.size || has_too_many_entries(builder))
        return;
    struct tombstone tombstone = {.id = keep(builder, id)};
    if (!date_parse(when, &tombstone.when))
        tombstone.when = DATE_ABSENT;
    document->tombstones =
        arena_extend(builder->arena, document->tombstones, document->tombstone_count, sizeof tombstone);
    document->tombstones[document->tombstone_count++] = tombstone;
}

static struct bytes resolve(struct builder *builder, struct bytes base, struct bytes reference)
{
    builder->writer.text.size = 0;
    html_add_safe_url(&builder->writer.text, base, reference);
    return buffer_bytes(&builder->writer.text);
}

const char *builder_url(struct builder *builder, struct bytes base, struct bytes reference)
{
    return keep(builder, resolve(builder, base, reference));
}

void builder_add_link(struct builder *builder, struct bytes relations, struct bytes base,
                      struct bytes reference)
{
    struct document *document = builder->document;
    bool is_self = !*document->self && scan_has_word(relations, BYTES("self"));
    bool is_hub = document->hub_count < MAX_HUBS && scan_has_word(relations, BYTES("hub"));
    const char **next_url = &document->metadata.fields[FEED_NEXT_URL];
    bool is_next = !builder->has_next_link && scan_has_word(relations, BYTES("next"));
    bool is_archive = !**next_url && scan_has_word(relations, BYTES("prev-archive"));
    struct bytes url =
        is_self || is_hub || is_next || is_archive ? resolve(builder, base, reference) : BYTES("");
    if (!url_is_web(url) || url.size > URL_MAX_SIZE)
        return;
    if (is_next || is_archive)
        *next_url = keep(builder, url);
    builder->has_next_link |= is_next;
    if (is_self)
        document->self = keep(builder, url);
    for (size_t i = 0; i < document->hub_count; i++)
        is_hub = is_hub && !bytes_equal(url, bytes_of(document->hubs[i]));
    if (is_hub) {
        document->hubs =
            arena_extend(builder->arena, document->hubs, document->hub_count, sizeof *document->hubs);
        document->hubs[document->hub_count++] = keep(builder, url);
    }
}

static const char *feed_text(struct builder *builder, enum draft_field field)
{
    builder->writer.text.size = 0;
    struct field_text text = builder->feed.values[field].text;
    if (field == DRAFT_SUMMARY)
        text = guess_format(&builder->writer.decoded, text);
    text_add_plain(&builder->writer.text, &text);
    return keep(builder, buffer_bytes(&builder->writer.text));
}

static const char *feed_json(struct builder *builder, enum entry_field field)
{
    struct bytes json = fields_write_value(&builder->writer, &builder->feed, field, builder->limit);
    return json.size <= builder->limit ? keep(builder, json) : "";
}

static void read_metadata(struct builder *builder, const char **fields)
{
    fields[FEED_TITLE] = feed_text(builder, DRAFT_TITLE);
    fields[FEED_HOME_PAGE_URL] = keep(builder, builder->feed.values[DRAFT_URL].url);
    fields[FEED_DESCRIPTION] = feed_text(builder, DRAFT_SUMMARY);
    fields[FEED_LANGUAGE] = feed_text(builder, DRAFT_LANGUAGE);
    fields[FEED_ICON] = keep(builder, builder->feed.values[DRAFT_IMAGE].url);
    fields[FEED_AUTHORS] = feed_json(builder, ENTRY_AUTHORS);
    fields[FEED_TAGS] = feed_json(builder, ENTRY_TAGS);
    fields[FEED_PODCAST] = feed_json(builder, ENTRY_PODCAST);
    fields[FEED_EXTENSIONS] = feed_json(builder, ENTRY_EXTENSIONS);
}

bool builder_finish(struct builder *builder, struct error *error)
{
    if (has_too_many_entries(builder))
        return error_set(error, ERROR_TOO_LARGE, "the document has more than %d entries", MAX_ENTRIES);
    if (builder->used > builder->limit)
        return error_set(error, ERROR_TOO_LARGE, "the document's items expand past the limit of %zu bytes",
                         builder->limit);
    struct document *document = builder->document;
    read_metadata(builder, document->metadata.fields);
    document->moved_to = feed_text(builder, DRAFT_MOVED_TO);
    uint64_t minutes;
    if (bytes_to_number(builder->feed.values[DRAFT_TTL].text.source, &minutes))
        document->ttl = (int64_t)LESSER(minutes, MAX_TTL_MINUTES) * MINUTE;

    document->entry_count = builder->entry_count;
    document->entries = builder->entries;
    builder->skipping.has_failed |=
        !entry_id_separate(builder->arena, document, builder->id_keys, &builder->repairs);
    document->has_skipped = builder->skipping.has_skipped;
    /* Undeclared prefixes are counted as an entry is read, so the count would fall if it were skipped. */
    if (builder->repairs.counts[REPAIR_PREFIX])
        for (size_t i = 0; i < document->entry_count; i++)
            document->entries[i].source = document->entries[i].skipped ? document->entries[i].source : 0;

    document->cut_short = builder->repairs.counts[REPAIR_CUT_SHORT] > 0;
    document->encoding_in_doubt = builder->repairs.encoding_in_doubt;
    document->repairs = repairs_describe(builder->arena, &builder->repairs);
    return true;
}

void builder_free(struct builder *builder)
{
    arena_free(&builder->feed_arena);
    arena_free(&builder->entry_arena);
    field_writer_free(&builder->writer);
}
