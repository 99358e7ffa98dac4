#include "parser/item/entry_id.h"

#include "base/json.h"
#include "base/table.h"
#include "parser/item/fingerprint.h"

#include <inttypes.h>

static uint64_t derived_key(struct buffer *scratch, const struct entry_draft *draft,
                            const uint64_t *fingerprints, uint64_t published)
{
    if (fingerprints[ENTRY_URL])
        return fingerprints[ENTRY_URL];
    if (fingerprints[ENTRY_TITLE])
        return fingerprint_number(published, fingerprints[ENTRY_TITLE]);
    if (fingerprints[ENTRY_CONTENT_HTML])
        return fingerprint_number(published, fingerprints[ENTRY_CONTENT_HTML]);
    if (draft->attachment_count)
        return fingerprint_text(scratch, draft->attachments[0].url.source, 0);
    return fingerprints[ENTRY_DATE_PUBLISHED] + fingerprints[ENTRY_AUTHORS] + fingerprints[ENTRY_TAGS] +
           fingerprints[ENTRY_IMAGE];
}

struct id_keys entry_id_keys(struct buffer *scratch, const struct entry_draft *draft,
                             const uint64_t fingerprints[FROZEN_FIELDS])
{
    /* Use only a true publication date. The updated date that may stand in for it changes with each edit. */
    uint64_t published = draft->values[DRAFT_DATE_PUBLISHED].rank ? fingerprints[ENTRY_DATE_PUBLISHED] : 0;
    const struct draft_value *own = &draft->values[DRAFT_ID];
    uint64_t id = own->rank ? fingerprint_text(scratch, own->text.source, 0)
                            : derived_key(scratch, draft, fingerprints, published);
    uint64_t link = fingerprint_number(
        published, fingerprint_number(fingerprints[fingerprints[ENTRY_URL] ? ENTRY_URL : ENTRY_TITLE], id));
    uint64_t title = fingerprint_number(fingerprints[ENTRY_TITLE], link), all = title;
    for (size_t field = ENTRY_ID + 1; field < FROZEN_FIELDS; field++)
        all = fingerprint_number(fingerprints[field], all);
    return (struct id_keys){{id, link, title, all}};
}

static void set_id(struct arena *arena, struct entry *entry, const char *id, struct bytes other_members)
{
    struct buffer member = {0};
    json_put_string(&member, "id", id);
    buffer_add_char(&member, ',');
    size_t size = member.size + other_members.size;
    char *members = arena_allocate(arena, size + 1);
    memcpy(members, member.data, member.size);
    memcpy(members + member.size, other_members.data, other_members.size);
    members[size] = '\0';

    entry->id = id;
    entry->members = (struct bytes){members, size};
    entry->sizes[ENTRY_ID] = (uint32_t)member.size;
    entry->fingerprints[ENTRY_ID] = fingerprint_text(&member, bytes_of(id), 0);
    buffer_free(&member);
}

void entry_id_assign(struct arena *arena, struct entry *entry, const struct id_keys *id_keys,
                     struct bytes members)
{
    const char *id = entry->own_id;
    set_id(arena, entry, *id ? id : arena_format(arena, "derived-%016" PRIx64, id_keys->at[ID_LEVEL_OWN]),
           members);
}

static void drop_repeats(struct arena *scratch, struct document *document, struct id_keys *id_keys,
                         struct repairs *repairs)
{
    struct table seen = {.arena = scratch};
    size_t kept = 0;
    for (size_t i = 0; i < document->entry_count; i++) {
        if (table_get(&seen, id_keys[i].at[ID_LEVEL_ALL]))
            continue;
        table_put(&seen, id_keys[i].at[ID_LEVEL_ALL], document);
        document->entries[kept] = document->entries[i];
        id_keys[kept++] = id_keys[i];
    }
    repairs->counts[REPAIR_DUPLICATE] += document->entry_count - kept;
    document->entry_count = kept;
}

/* Moves the entries that share their key at `level` to the next one. False if there are none. */
static bool raise_colliding(struct arena *scratch, const struct id_keys *id_keys, unsigned char *levels,
                            size_t count, enum id_level level)
{
    struct table first = {.arena = scratch};
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (levels[i] != level)
            continue;
        unsigned char *earlier = table_get(&first, id_keys[i].at[level]);
        if (earlier)
            *earlier = levels[i] = (unsigned char)(level + 1);
        else
            table_put(&first, id_keys[i].at[level], &levels[i]);
        any = any || earlier;
    }
    return any;
}

bool entry_id_separate(struct arena *arena, struct document *document, struct id_keys *id_keys,
                       struct repairs *repairs)
{
    if (document->entry_count < 2)
        return true;
    struct arena scratch = arena_beside(arena);
    drop_repeats(&scratch, document, id_keys, repairs);
    unsigned char *levels = ARENA_NEW(arena, unsigned char, document->entry_count);
    for (enum id_level level = ID_LEVEL_OWN; level < ID_LEVEL_ALL; level++)
        if (!raise_colliding(&scratch, id_keys, levels, document->entry_count, level))
            break;
    arena_free(&scratch);
    for (size_t i = 0; i < document->entry_count; i++) {
        struct entry *entry = &document->entries[i];
        if (levels[i] == ID_LEVEL_OWN)
            continue;
        if (entry->skipped)
            return false;
        entry->source = 0;
        entry->shares_id = true;
        set_id(arena, entry, arena_format(arena, "%s#%016" PRIx64, entry->id, id_keys[i].at[levels[i]]),
               bytes_skip(entry->members, entry->sizes[ENTRY_ID]));
        repairs->counts[REPAIR_SHARED_ID] += *entry->own_id != '\0';
    }
    return true;
}
