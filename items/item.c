#include "items/item.h"

#define DATE_FIELDS (FIELD_BIT(ENTRY_DATE_PUBLISHED) | FIELD_BIT(ENTRY_DATE_MODIFIED))
#define CONTENT FIELD_BIT(ENTRY_CONTENT_HTML)
#define ALL_BUT_ID ((FIELD_BIT(ENTRY_FIELDS) - 1) & ~FIELD_BIT(ENTRY_ID))

const char *const item_via_names[VIAS] = {[VIA_POLL] = "poll", [VIA_PUSH] = "push"};
const char *const event_kind_names[EVENT_KINDS] = {
    [EVENT_NEW] = "new",
    [EVENT_UPDATED] = "updated",
    [EVENT_DELETED] = "deleted",
};

uint64_t item_id_hash(const char *id)
{
    struct bytes text = bytes_of(id);
    size_t scheme = bytes_start_with(text, BYTES("https://"))  ? strlen("https://")
                    : bytes_start_with(text, BYTES("http://")) ? strlen("http://")
                                                               : 0;
    uint64_t name = bytes_hash(bytes_skip(text, scheme), scheme ? 1 : 0);
    return name ? name : 1;
}

/* A link alone is weak evidence, since many feeds give every entry the same one: without a date the title and
 * content must agree too. Without a link the entry's own id stands in, which recognises only an entry whose
 * id has come to be shared, or has ceased to be. */
static struct fallback_key fallback_key_of(const struct entry *entry)
{
    bool linked = !string_is_empty(entry->url);
    uint64_t hash = item_id_hash(linked                           ? entry->url
                                 : string_is_empty(entry->own_id) ? entry->id
                                                                  : entry->own_id);
    if (!linked || entry->published == DATE_ABSENT) {
        uint64_t text =
            (uint64_t)entry->fingerprints[ENTRY_TITLE] << 32 | entry->fingerprints[ENTRY_CONTENT_HTML];
        hash = bytes_hash(BYTES("title"), hash) ^ bytes_hash(BYTES("content"), text);
    }
    return (struct fallback_key){entry->published, hash};
}

struct version item_version(const struct entry *entry)
{
    struct version version = {
        .fallback_key = fallback_key_of(entry),
        .published = entry->published,
        .modified = entry->modified,
        .content_is_summary = entry->content_is_summary,
    };
    memcpy(version.fingerprints, entry->fingerprints, sizeof version.fingerprints);
    memcpy(version.sizes, entry->sizes, sizeof version.sizes);
    return version;
}

bool version_is_thin(const struct version *version)
{
    return !version->sizes[ENTRY_CONTENT_HTML];
}

size_t version_size(const struct version *version)
{
    size_t size = 0;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        size += version->sizes[field];
    return size;
}

uint64_t version_fields(const struct version *version)
{
    uint64_t fields = 0;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        fields |= version->sizes[field] ? FIELD_BIT(field) : 0;
    return fields;
}

uint64_t version_differences(const struct version *a, const struct version *b)
{
    uint64_t fields = 0;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        fields |= a->fingerprints[field] != b->fingerprints[field] ? FIELD_BIT(field) : 0;
    return fields & ALL_BUT_ID & ~DATE_FIELDS;
}

static int64_t last_date(const struct version *version)
{
    return version->modified != DATE_ABSENT ? version->modified : version->published;
}

/* 1 if the entry is later than what is stored, -1 if earlier, 0 if the dates do not tell. Publishers correct
 * a publication date in either direction, so an earlier one alone does not make a poll stale. */
static int compare_dates(const struct version *entry, const struct version *stored, enum item_via via)
{
    int64_t ours = last_date(stored), theirs = last_date(entry);
    if (ours == DATE_ABSENT || theirs == DATE_ABSENT || ours == theirs)
        return 0;
    if (theirs > ours)
        return 1;
    bool both_modified = entry->modified != DATE_ABSENT && stored->modified != DATE_ABSENT;
    bool neither_modified = entry->modified == DATE_ABSENT && stored->modified == DATE_ABSENT;
    return both_modified || (neither_modified && via == VIA_PUSH) ? -1 : 0;
}

/* The fields that the entry would set or drop if nothing stored were more recent. */
static uint64_t fields_offered(const struct item *stored, const struct version *entry, enum item_via via,
                               bool later)
{
    /* Pushes are often abridged, so they drop nothing. Nor does a poll drop what only the hub ever gave,
     * unless it shows a later version. */
    uint64_t kept = via == VIA_PUSH ? ALL_BUT_ID : later ? 0 : stored->pushed_fields;
    uint64_t offered = ALL_BUT_ID & (version_fields(entry) | ~kept);
    bool has_full_content = !version_is_thin(&stored->version) && !stored->version.content_is_summary;
    if (entry->content_is_summary && has_full_content && (kept & CONTENT))
        offered &= ~CONTENT;
    /* A publication date that only stands in for a missing one does not replace the real one. */
    if (stored->version.published != DATE_ABSENT && entry->published == entry->modified)
        offered &= ~FIELD_BIT(ENTRY_DATE_PUBLISHED);
    return offered;
}

/* The fields that the entry has and the stored item lacks, or has only a summary for. */
static uint64_t fields_to_fill(const struct version *stored, const struct version *entry)
{
    uint64_t missing = ~version_fields(stored);
    if (stored->content_is_summary && !entry->content_is_summary)
        missing |= CONTENT;
    return version_fields(entry) & missing;
}

struct item_edit item_judge(const struct item_policy *policy, const struct item *stored,
                            const struct version *entry, enum item_via via, int64_t now)
{
    if (stored->deleted) {
        bool again = item_outlives_tombstone(entry, stored->version.modified);
        return (struct item_edit){.changed = again, .take = again ? ALL_BUT_ID : 0};
    }
    int order = compare_dates(entry, &stored->version, via);
    uint64_t differences = version_differences(entry, &stored->version);
    uint64_t offered = fields_offered(stored, entry, via, order > 0);
    struct item_edit edit = {.take = offered};

    if (order < 0) {
        bool abridged = stored->pushed_at && (version_is_thin(&stored->version) || via == VIA_POLL);
        edit.take = abridged ? fields_to_fill(&stored->version, entry) : 0;
    } else if (order == 0 && via == VIA_POLL && now - stored->pushed_at < policy->push_shield) {
        edit.take = fields_to_fill(&stored->version, entry);
        edit.deferred = offered & differences & ~edit.take;
    }
    edit.changed = edit.take & differences;
    return edit;
}

void item_revise(struct item *item, const struct version *entry, uint64_t take, enum item_via via,
                 int64_t now)
{
    struct version *version = &item->version;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        if (take & FIELD_BIT(field)) {
            version->fingerprints[field] = entry->fingerprints[field];
            version->sizes[field] = entry->sizes[field];
        }
    if (take & FIELD_BIT(ENTRY_DATE_PUBLISHED))
        version->published = entry->published;
    if (take & FIELD_BIT(ENTRY_DATE_MODIFIED))
        version->modified = entry->modified;
    if (take & CONTENT)
        version->content_is_summary = entry->content_is_summary;
    if (via == VIA_POLL || !version_is_thin(entry))
        version->fallback_key = entry->fallback_key;

    if (via == VIA_PUSH) {
        item->pushed_at = now;
        item->pushed_fields |= take & version_fields(entry);
    } else {
        item->pushed_fields &= ~take;
    }
    item->deleted = false;
    item->revision++;
}

bool item_yields_to_tombstone(const struct item *item, int64_t when)
{
    return !item->deleted && (when == DATE_ABSENT || !item_outlives_tombstone(&item->version, when));
}

void item_delete(struct item *item, int64_t when, int64_t now)
{
    int64_t last = last_date(&item->version);
    item->version = (struct version){
        .fallback_key = item->version.fallback_key,
        .published = item->version.published,
        .modified = when != DATE_ABSENT ? when
                    : last > now        ? last
                                        : now,
        .fingerprints[ENTRY_ID] = item->version.fingerprints[ENTRY_ID],
        .sizes[ENTRY_ID] = item->version.sizes[ENTRY_ID],
    };
    item->pushed_fields = 0;
    item->deleted = true;
    item->revision++;
}

bool item_outlives_tombstone(const struct version *entry, int64_t when)
{
    return last_date(entry) > when;
}
