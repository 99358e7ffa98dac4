/* The same entry arrives again and again, by push and by poll, late or abridged. These rules decide what an
 * entry changes in the stored item that it stands for. They are pure, so any thread may call. */
#pragma once

#include "catalog/policy.h"
#include "catalog/totals.h"
#include "items/evidence.h"

extern const char *const item_via_names[VIAS];

/* All that the rules need to know of one version of an entry: everything but its text. */
struct version {
    uint64_t parser; /* the PARSER_VERSION that read it */
    struct evidence evidence;
    /* Set in the place of `evidence` for an item of store format 1, until it is next read. */
    struct fallback_key format_1_key;
    int64_t published, modified; /* or DATE_ABSENT */
    bool content_is_summary;
    uint32_t sizes[ENTRY_FIELDS]; /* 0: the field is absent */
    /* 0 for a field that is absent or FIELD_NO_EDIT. Parser 1 kept only the low 32 bits. */
    uint64_t fingerprints[ENTRY_FIELDS];
    const struct frozen_reading *frozen; /* of an entry, as in `struct entry`; never stored */
};

/* Whose version of an article this is. An imported one gives way to the feed's own, with no event, when the
 * feed lists it. The store keeps these numbers. */
enum item_origin {
    ORIGIN_FEED,
    ORIGIN_ARCHIVE, /* imported with the id that its feed gave it, or nearly that */
    ORIGIN_DIGEST,  /* imported with a digest of that id */
    ORIGIN_READER,  /* imported with an id of the other reader's own */
    ITEM_ORIGINS,
};

static inline bool origin_hides_id(enum item_origin origin)
{
    return origin == ORIGIN_DIGEST || origin == ORIGIN_READER;
}

struct item {
    uint64_t sequence;      /* of its `new` event */
    uint64_t last_sequence; /* of its latest event that is kept */
    int64_t edited_at;      /* once retention has removed all its edit events: when the last was stored */
    uint64_t feed;
    uint64_t id_hash;      /* of its first id; with the feed, its key */
    uint64_t alias;        /* the hash of the latest other id that it had, or 0 */
    uint64_t id_reused_by; /* the sequence of the latest item whose entry came under this one's id, or 0 */
    uint64_t revision;
    uint64_t silent_changes; /* how often its fields changed with no event */
    bool backfill;
    bool deleted;      /* `version.modified` is then the tombstone's date */
    bool is_foreign;   /* a merge gave it another feed's version, whose id and link may not be this feed's */
    bool is_lent;      /* some of its readers have gone back to another feed: see view.h */
    bool is_contested; /* a merged feed had its id and link first, with other words: see view.c */
    uint64_t stand_in; /* not stored: the sequence of the item whose text a reader is shown, or 0 */
    int64_t pushed_at;
    uint64_t pushed_fields; /* those that a push set, and no poll since */
    enum item_origin origin;
    uint64_t imported_after; /* if it came by import: the feed's latest event before it that did not, or 0 */
    struct version version;
};

/* Rises whenever what is served of the item changes. */
static inline uint64_t item_writes(const struct item *item)
{
    return item->revision + item->silent_changes;
}

/* Leaves `evidence` empty. */
struct version item_version(const struct entry *entry);

static inline struct fallback_key version_key(const struct version *version)
{
    return version->format_1_key.hash ? version->format_1_key : evidence_key(&version->evidence);
}

/* An entry without content. */
bool version_is_thin(const struct version *version);

/* A thin push brought it, and no poll has listed it since: so its text may still come. */
bool item_awaits_poll(const struct item *item);

/* Of all its serialised fields. */
size_t version_size(const struct version *version);

/* The fields that it has. */
uint64_t version_fields(const struct version *version);

/* The fields that the publisher has changed, as opposed to those that a later parser only reads otherwise.
 * Never one that is FIELD_NO_EDIT. */
uint64_t version_differences(const struct version *stored, const struct version *entry);

enum edit_kind {
    EDIT_NONE,
    EDIT_SILENT,   /* the item changes, with no event and under the same revision */
    EDIT_REVISION, /* an `updated` event */
};

struct item_edit {
    enum edit_kind kind;
    uint64_t take; /* these fields come from the entry, and are dropped if it lacks them; the rest stay */
    bool deferred; /* the entry differs in more, but must not overwrite a recent push yet */
};

/* What an `updated` event says of its edit. */
struct item_change {
    uint64_t fields; /* those that it changed; 0 if the event was stored before format 3 */
    bool is_minor;   /* no reader would care */

    /* These are not served. They are for judging the same edit in the article's other copies. */
    uint64_t template; /* the signature that made it minor (change.h), or 0 */
    uint64_t follows;  /* the sequence of the item's previous event */
    bool is_backdated; /* it replaced a version with a later modified date */
};

/* When the stored version and the entry came. A date that is later than its arrival counts as its arrival. */
struct arrivals {
    int64_t stored, now;
    bool are_in_order; /* the entry is known to be the later version, whatever its dates say */
};

struct item_edit item_judge(const struct item_policy *policy, const struct item *stored,
                            const struct version *entry, enum item_via via, struct arrivals arrivals);

/* Makes the change that item_judge() chose, in all but the item's body. */
void item_revise(struct item *item, const struct version *entry, struct item_edit edit, enum item_via via,
                 int64_t now);

/* Makes the feed's version that of an imported item, in all but the item's body. It returns the silent edit
 * that this is. */
struct item_edit item_adopt(struct item *item, const struct version *entry, enum item_via via, int64_t now);

/* Whether a tombstone of that date is meant for the item, whose version arrived at `arrived_at`. */
bool item_yields_to_tombstone(const struct item *item, int64_t when, int64_t arrived_at);

/* Makes `item` the next revision, of which only the identity is left. */
void item_delete(struct item *item, int64_t when, int64_t now);

/* Whether an entry is later than the tombstone that deleted it, and so published again. */
bool item_outlives_tombstone(const struct version *entry, int64_t when, int64_t now);
