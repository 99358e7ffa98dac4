/* An item's identity and revisions: what an entry means for the item that is stored under its name. Pure. */
#pragma once

#include "catalog/policy.h"
#include "catalog/totals.h"
#include "parser/document.h"

enum event_kind {
    EVENT_NEW,
    EVENT_UPDATED,
    EVENT_DELETED,
    EVENT_KINDS,
};

extern const char *const item_via_names[VIAS];
extern const char *const event_kind_names[EVENT_KINDS];

/* A set of `enum entry_field`. */
#define FIELD_BIT(field) (UINT64_C(1) << (field))

/* What an item is known by when its id changes: its link and date. */
struct fallback_key {
    int64_t date;
    uint64_t hash;
};

static inline bool fallback_key_equal(struct fallback_key a, struct fallback_key b)
{
    return a.date == b.date && a.hash == b.hash;
}

/* All that the rules need to know of one version of an entry. */
struct version {
    struct fallback_key fallback_key;
    int64_t published, modified; /* or DATE_ABSENT */
    bool content_is_summary;
    uint32_t fingerprints[ENTRY_FIELDS];
    uint32_t sizes[ENTRY_FIELDS];
};

struct item {
    uint64_t sequence; /* of its `new` event */
    uint64_t last_sequence;
    uint64_t feed;
    uint64_t name;  /* the hash of its first id; with the feed, its key */
    uint64_t alias; /* the hash of the latest other id that it went by, or 0 */
    uint64_t revision;
    bool backfill;
    bool deleted; /* `version.modified` is then the tombstone's date */
    int64_t pushed_at;
    uint64_t pushed_fields; /* those that a push set, and no poll since */
    struct version version;
};

/* The hash of an id, http and https alike. Never 0. Frozen. */
uint64_t item_id_hash(const char *id);

struct version item_version(const struct entry *entry);

/* An entry without content. */
bool version_is_thin(const struct version *version);

/* Of all its members. */
size_t version_size(const struct version *version);

/* The fields that it has. */
uint64_t version_fields(const struct version *version);

/* The fields whose sources differ and would make an edit: neither the id nor a date does. */
uint64_t version_differences(const struct version *a, const struct version *b);

struct item_edit {
    bool changed;  /* there is a new revision, made as follows */
    uint64_t take; /* these fields come from the entry, and are dropped if it lacks them; the rest stay */
    bool deferred; /* the entry differs in more, but must not overwrite a recent push yet */
};

struct item_edit item_judge(const struct item_policy *policy, const struct item *stored,
                            const struct version *entry, enum item_via via, int64_t now);

/* Makes `item` the next revision, with the fields that item_judge() chose. */
void item_revise(struct item *item, const struct version *entry, uint64_t take, enum item_via via,
                 int64_t now);

/* Whether a tombstone of that date deletes the item. */
bool item_yields_to_tombstone(const struct item *item, int64_t when);

/* Makes `item` the next revision, of which only the identity is left. */
void item_delete(struct item *item, int64_t when, int64_t now);

/* Whether an entry is later than the tombstone that deleted it, and so published again. */
bool item_outlives_tombstone(const struct version *entry, int64_t when);
