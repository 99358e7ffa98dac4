#include "items/item.h"

#include "base/clock.h"
#include "base/memory.h"

#define CONTENT FIELD_BIT(ENTRY_CONTENT_HTML)
#define ALL_BUT_ID (ALL_FIELDS & ~FIELD_BIT(ENTRY_ID))
/* A date that is ahead by less is put down to a wrong time zone, which leaves a feed's dates in order. */
#define SKEW DAY

const char *const item_via_names[VIAS] = {[VIA_POLL] = "poll", [VIA_PUSH] = "push", [VIA_IMPORT] = "import"};

struct version item_version(const struct entry *entry)
{
    struct version version = {
        .parser = PARSER_VERSION,
        .published = entry->published,
        .modified = entry->modified,
        .content_is_summary = entry->content_is_summary,
        .frozen = entry->frozen,
    };
    for (size_t field = 0; field < ENTRY_FIELDS; field++) {
        version.sizes[field] = entry->sizes[field];
        version.fingerprints[field] =
            field_table[field].traits & FIELD_NO_EDIT ? 0 : entry->fingerprints[field];
    }
    return version;
}

bool version_is_thin(const struct version *version)
{
    return !version->sizes[ENTRY_CONTENT_HTML];
}

bool item_awaits_poll(const struct item *item)
{
    return version_is_thin(&item->version) && item->pushed_fields & FIELD_BIT(ENTRY_ID);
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

static bool has_same_source(const struct version *stored, const struct version *entry, size_t field)
{
    uint64_t ours = stored->fingerprints[field];
    if (ours == entry->fingerprints[field] || field_table[field].since > stored->parser)
        return true;
    /* Since parser 3, the high half also holds details that earlier parsers did not read. */
    if ((stored->parser < 3) != (entry->parser < 3) &&
        fingerprint_narrow(ours) == fingerprint_narrow(entry->fingerprints[field]))
        return true;
    bool is_narrow = ours && ours <= UINT32_MAX;
    if (!is_narrow && stored->parser >= entry->parser)
        return false;
    uint64_t theirs =
        (entry->frozen && field < FROZEN_FIELDS ? entry->frozen->fingerprints : entry->fingerprints)[field];
    return ours == (is_narrow ? fingerprint_narrow(theirs) : theirs);
}

uint64_t version_differences(const struct version *stored, const struct version *entry)
{
    uint64_t fields = 0;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        fields |= has_same_source(stored, entry, field) ? 0 : FIELD_BIT(field);
    return fields & ~fields_with_trait(FIELD_NO_EDIT);
}

/* The fields that the publisher has left alone, so that a later parser's reading of them is the better one.
 */
static uint64_t fields_read_anew(const struct version *stored, const struct version *entry)
{
    if (stored->parser >= entry->parser)
        return 0;
    uint64_t fields = ALL_BUT_ID & ~version_differences(stored, entry);
    if (stored->published != (entry->frozen ? entry->frozen->published : entry->published))
        fields &= ~FIELD_BIT(ENTRY_DATE_PUBLISHED);
    if (stored->modified != (entry->frozen ? entry->frozen->modified : entry->modified))
        fields &= ~FIELD_BIT(ENTRY_DATE_MODIFIED);
    return fields;
}

static int64_t last_date(const struct version *version)
{
    return version->modified != DATE_ABSENT ? version->modified : version->published;
}

/* 1 if the entry is later than what is stored, -1 if earlier, 0 if the dates do not tell. Publishers correct
 * a publication date in either direction, so an earlier one alone does not make a poll stale. */
static int compare_dates(const struct version *entry, const struct version *stored, enum item_via via,
                         struct arrivals arrivals)
{
    int64_t ours = last_date(stored), theirs = last_date(entry);
    if (ours == DATE_ABSENT || theirs == DATE_ABSENT || ours == theirs)
        return 0;
    bool skewed = ours > arrivals.stored && ours <= arrivals.stored + SKEW && theirs > arrivals.now &&
                  theirs <= arrivals.now + SKEW;
    if (skewed ? theirs > ours
               : LESSER(theirs, arrivals.now) / SECOND >= LESSER(ours, arrivals.stored) / SECOND &&
                     (theirs > ours || ours > arrivals.stored))
        return 1;
    bool both_modified = entry->modified != DATE_ABSENT && stored->modified != DATE_ABSENT;
    bool neither_modified = entry->modified == DATE_ABSENT && stored->modified == DATE_ABSENT;
    return both_modified || (neither_modified && via == VIA_PUSH) ? -1 : 0;
}

/* The fields that the entry would set or drop if nothing stored were more recent. */
static uint64_t fields_offered(const struct item *stored, const struct version *entry, enum item_via via,
                               bool later)
{
    /* Pushes are often abridged, so they remove nothing. A poll removes a field that its entry lacks, but a
     * field that came only by push stays until a poll shows a later version. */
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
                            const struct version *entry, enum item_via via, struct arrivals arrivals)
{
    int64_t now = arrivals.now;
    if (stored->deleted) {
        bool again = item_outlives_tombstone(entry, stored->version.modified, now);
        return (struct item_edit){.kind = again ? EDIT_REVISION : EDIT_NONE, .take = again ? ALL_BUT_ID : 0};
    }
    int order = compare_dates(entry, &stored->version, via, arrivals);
    if (order < 0 && arrivals.are_in_order)
        order = 0;
    uint64_t differences = version_differences(&stored->version, entry);
    uint64_t offered = fields_offered(stored, entry, via, order > 0);
    struct item_edit edit = {.take = offered};

    if (order < 0) {
        bool abridged = stored->pushed_at && (version_is_thin(&stored->version) || via == VIA_POLL);
        edit.take = abridged ? fields_to_fill(&stored->version, entry) : 0;
    } else if (order == 0 && via == VIA_POLL && stored->pushed_at <= now &&
               now - stored->pushed_at < policy->push_shield) {
        edit.take = fields_to_fill(&stored->version, entry);
        edit.deferred = offered & differences & ~edit.take;
    }

    /* Only a poll shows all of an entry, so only a poll brings an item up to this parser. */
    uint64_t read_anew = via == VIA_POLL ? fields_read_anew(&stored->version, entry) : 0;
    bool is_noted = read_anew || (via == VIA_POLL && item_awaits_poll(stored));
    edit.kind = edit.take & differences ? EDIT_REVISION : is_noted ? EDIT_SILENT : EDIT_NONE;
    edit.take = (edit.kind == EDIT_REVISION ? edit.take : 0) | read_anew;
    return edit;
}

/* The id stays the first one: later ones are found as aliases. */
static void take_evidence(struct version *version, const struct version *entry, uint64_t take)
{
    static const enum entry_field sources[CLUES] = {
        [CLUE_LINK] = ENTRY_URL,
        [CLUE_TITLE] = ENTRY_TITLE,
        [CLUE_TEXT] = ENTRY_CONTENT_HTML,
        [CLUE_ENCLOSURE] = ENTRY_ATTACHMENTS,
        [CLUE_DATE] = ENTRY_DATE_PUBLISHED,
    };
    for (size_t clue = CLUE_ID + 1; clue < CLUES; clue++)
        if (take & FIELD_BIT(sources[clue]))
            version->evidence.clues[clue] = entry->evidence.clues[clue];
    version->format_1_key = (struct fallback_key){0};
}

void item_revise(struct item *item, const struct version *entry, struct item_edit edit, enum item_via via,
                 int64_t now)
{
    uint64_t take = edit.take;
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
    if (via == VIA_POLL) {
        version->parser = entry->parser;
        item->pushed_fields &= ~FIELD_BIT(ENTRY_ID);
    }
    take_evidence(version, entry, take);
    if (edit.kind == EDIT_SILENT) {
        item->silent_changes++;
        return;
    }

    if (via == VIA_PUSH) {
        item->pushed_at = now;
        item->pushed_fields |= take & version_fields(entry);
    } else {
        item->pushed_fields &= ~take;
    }
    item->deleted = false;
    item->revision++;
}

struct item_edit item_adopt(struct item *item, const struct version *entry, enum item_via via, int64_t now)
{
    /* Two things may stay: a full text that the other reader fetched, and its date for an undated entry. */
    struct version *version = &item->version;
    bool has_fuller_text = (entry->content_is_summary || version_is_thin(entry)) &&
                           version->sizes[ENTRY_CONTENT_HTML] / 2 > entry->sizes[ENTRY_CONTENT_HTML];
    uint64_t kept = (has_fuller_text ? CONTENT : 0) |
                    (entry->published == DATE_ABSENT ? FIELD_BIT(ENTRY_DATE_PUBLISHED) : 0);
    struct item_edit edit = {EDIT_SILENT, .take = ALL_BUT_ID & ~kept};
    item_revise(item, entry, edit, via, now);
    if (!version_is_thin(entry))
        version->fingerprints[ENTRY_CONTENT_HTML] = entry->fingerprints[ENTRY_CONTENT_HTML];
    version->evidence = entry->evidence;
    item->origin = ORIGIN_FEED;
    /* What the entry lacks must outlast the next polls, as a pushed field does. */
    item->pushed_fields = version_fields(version) & ~version_fields(entry);
    if (via == VIA_PUSH) {
        item->pushed_at = now;
        item->pushed_fields |= version_fields(entry) & ALL_BUT_ID;
    }
    return edit;
}

bool item_yields_to_tombstone(const struct item *item, int64_t when, int64_t arrived_at)
{
    return when == DATE_ABSENT || LESSER(last_date(&item->version), arrived_at) / SECOND <= when / SECOND;
}

void item_delete(struct item *item, int64_t when, int64_t now)
{
    /* The version that is deleted must not count as later than its tombstone. */
    int64_t last = last_date(&item->version), deleted_at = when == DATE_ABSENT ? now : LESSER(when, now);
    item->version = (struct version){
        .parser = item->version.parser,
        .evidence = item->version.evidence,
        .format_1_key = item->version.format_1_key,
        .published = item->version.published,
        .modified = last > deleted_at && last <= now + SKEW ? last : deleted_at,
        .sizes[ENTRY_ID] = item->version.sizes[ENTRY_ID],
    };
    item->pushed_fields = 0;
    item->deleted = true;
    item->revision++;
}

bool item_outlives_tombstone(const struct version *entry, int64_t when, int64_t now)
{
    return last_date(entry) > when && last_date(entry) <= now + SKEW;
}
