#include "items/layout.h"

enum {
    /* A row starts with its event's kind plus this. In format 1 it starts with the kind alone. */
    TAGGED_ROW = 3,
};

void fallback_key_layout(struct codec *codec, void *value)
{
    struct fallback_key *fallback_key = value;
    codec_date(codec, &fallback_key->date);
    codec_hash(codec, &fallback_key->hash);
}

void evidence_layout(struct codec *codec, struct evidence *evidence, const struct evidence *usual)
{
    uint64_t written = 0, absent = 0;
    for (size_t clue = 0; codec->out && clue < CLUES; clue++)
        if (evidence->clues[clue] != usual->clues[clue])
            *(evidence->clues[clue] ? &written : &absent) |= 1U << clue;
    uint64_t sets = absent << CLUES | written;
    codec_u64(codec, &sets);
    for (size_t clue = 0; clue < CLUES; clue++) {
        if (sets >> clue & 1)
            codec_hash(codec, &evidence->clues[clue]);
        else if (!codec->out)
            evidence->clues[clue] = sets >> (CLUES + clue) & 1 ? 0 : usual->clues[clue];
    }
}

void listing_details_layout(struct codec *codec, struct listing *listing)
{
    evidence_layout(codec, &listing->frozen, &listing->evidence);
    uint64_t flags = (listing->id_is_link ? 1U : 0) | (listing->id_is_counter ? 2U : 0) |
                     (listing->has_long_text ? 4U : 0);
    codec_u64(codec, &flags);
    listing->id_is_link = flags & 1;
    listing->id_is_counter = flags & 2;
    listing->has_long_text = flags & 4;
    fallback_key_layout(codec, &listing->format_1_key);
    codec_u64(codec, &listing->ascii_hash);
}

static void version_start_layout(struct codec *codec, struct version *version, bool has_format_1_key)
{
    if (!codec->out)
        *version = (struct version){.parser = 1};
    if (has_format_1_key)
        fallback_key_layout(codec, &version->format_1_key);
    codec_date(codec, &version->published);
    codec_date(codec, &version->modified);
    codec_bool(codec, &version->content_is_summary);
}

/* A set of tags says which fields follow, so one that an item lacks takes no room. */
static void version_layout(struct codec *codec, struct version *version, uint64_t id_hash)
{
    bool has_format_1_key = codec->out && version->format_1_key.hash;
    codec_bool(codec, &has_format_1_key);
    version_start_layout(codec, version, has_format_1_key);
    codec_u64(codec, &version->parser);
    uint64_t tags = version_fields(version);
    codec_u64(codec, &tags);
    codec->damaged |= tags > ALL_FIELDS;
    for (size_t field = 0; field < ENTRY_FIELDS; field++) {
        if (!(tags & FIELD_BIT(field)))
            continue;
        CODEC_ENUM(codec, version->sizes[field], UINT32_MAX);
        if (!(field_table[field].traits & FIELD_NO_EDIT))
            codec_hash(codec, &version->fingerprints[field]);
    }
    struct evidence usual = {{[CLUE_ID] = id_hash,
                              [CLUE_TITLE] = version->fingerprints[ENTRY_TITLE],
                              [CLUE_TEXT] = version->fingerprints[ENTRY_CONTENT_HTML],
                              [CLUE_DATE] = date_clue(version->published)}};
    evidence_layout(codec, &version->evidence, &usual);
}

/* Only read: twelve sizes, each followed by a 32-bit fingerprint unless it is 0. */
static void format_1_version_layout(struct codec *codec, void *value)
{
    struct version *version = value;
    version_start_layout(codec, version, true);
    for (size_t field = 0; field < FROZEN_FIELDS; field++) {
        uint32_t fingerprint = 0;
        CODEC_ENUM(codec, version->sizes[field], UINT32_MAX);
        if (version->sizes[field])
            codec_raw(codec, &fingerprint, sizeof fingerprint);
        if (!(field_table[field].traits & FIELD_NO_EDIT))
            version->fingerprints[field] = le32toh(fingerprint);
    }
}

static void frozen_reading_layout(struct codec *codec, void *value)
{
    struct frozen_reading *frozen = value;
    codec_date(codec, &frozen->published);
    codec_date(codec, &frozen->modified);
    for (size_t field = 0; field < FROZEN_FIELDS; field++)
        codec_hash(codec, &frozen->fingerprints[field]);
}

void entry_version_layout(struct codec *codec, struct version *version, uint64_t id_hash)
{
    version_layout(codec, version, id_hash);
    size_t count = version->frozen != NULL;
    CODEC_ARRAY(codec, version->frozen, count, frozen_reading_layout);
}

static void item_layout(struct codec *codec, struct item *item, bool tagged)
{
    codec_u64(codec, &item->last_sequence);
    codec_hash(codec, &item->id_hash);
    codec_u64(codec, &item->alias);
    codec_u64(codec, &item->revision);
    codec_bool(codec, &item->backfill);
    codec_bool(codec, &item->deleted);
    codec_i64(codec, &item->pushed_at);
    codec_u64(codec, &item->pushed_fields);
    if (tagged)
        version_layout(codec, &item->version, item->id_hash);
    else
        codec_part(codec, format_1_version_layout, &item->version);
    codec_u64(codec, &item->silent_changes);
    codec_u64(codec, &item->id_reused_by);
    codec_i64(codec, &item->edited_at);
    codec_bool(codec, &item->is_foreign);
    codec_bool(codec, &item->is_lent);
    CODEC_ENUM(codec, item->origin, ITEM_ORIGINS);
    codec_u64(codec, &item->imported_after);
    codec_bool(codec, &item->is_contested);
    if (!codec->out)
        item->stand_in = 0;
}

static void change_layout(struct codec *codec, struct item_change *change)
{
    codec_u64(codec, &change->fields);
    codec_bool(codec, &change->is_minor);
    codec_u64(codec, &change->template);
    codec_u64(codec, &change->follows);
    codec_bool(codec, &change->is_backdated);
}

void log_row_layout(struct codec *codec, void *value)
{
    struct log_row *row = value;
    unsigned start =
        codec_choice(codec, codec->out ? TAGGED_ROW + row->event.kind : 0, TAGGED_ROW + EVENT_KINDS);
    bool tagged = start >= TAGGED_ROW;
    if (!codec->out)
        row->event.kind = tagged ? start - TAGGED_ROW : start;
    CODEC_ENUM(codec, row->event.via, VIAS);
    codec_u64(codec, &row->event.feed);
    codec_i64(codec, &row->event.received_at);
    if (row->event.kind == EVENT_NEW)
        item_layout(codec, &row->item, tagged);
    else
        codec_u64(codec, &row->event.item);
    if (row->event.kind == EVENT_UPDATED)
        change_layout(codec, &row->event.change);
    else if (!codec->out)
        row->event.change = (struct item_change){0};
}
