/* Fingerprints say that a field's source has changed, but not whether a reader should hear of it: the change
 * may be a tracking parameter, a signed address, or another guess at the charset. So where they differ this
 * compares the texts, and decides what an entry does to its item. It writes nothing, so it runs on a snapshot
 * or in a command. */
#pragma once

#include "items/fields.h"
#include "items/ingest.h"

struct revision {
    struct item_edit edit;
    uint64_t edited;                  /* the fields that it takes and that the publisher has changed */
    bool revives;                     /* the item was deleted */
    bool repairs;                     /* the stored text is damaged, so all of it comes from the entry */
    struct item item;                 /* with the edit made */
    struct item_fields stored, entry; /* loaded unless the edit is EDIT_NONE */
};

/* A zeroed `revision` is ready, and can be used again. */
void revision_plan(struct revision *revision, struct txn *txn, const struct item *stored,
                   const struct prepared_entry *entry, enum item_via via, int64_t now);

/* Whether it would be an edit, but only in the queries of addresses or in fields that are FIELD_CHURNS. */
bool revision_is_churn(const struct revision *revision);

/* Whether it changes the link, or text that can be searched. Churn does if an address is spelt out there. */
bool revision_changes_words(const struct revision *revision);

/* As change_signature(); 0 unless the edit is an EDIT_REVISION. */
uint64_t revision_signature(const struct revision *revision);

/* For the event of an EDIT_REVISION. */
struct item_change revision_change(const struct revision *revision, const struct item *stored,
                                   uint64_t template);

/* The revised item's body; empty if it is the stored one. */
struct bytes revision_body(const struct revision *revision, struct arena *arena);

void revision_free(struct revision *revision);
