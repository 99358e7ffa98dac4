/* Another reader's export tells less of an article than its feed does: the id may be a digest, a filtered
 * form or the reader's own, the link is cleaned, the text is sanitised, and a missing date is made up. The
 * rules of identity.h would take all that for another article. These rules pair an entry with an item where
 * one of the two is imported, and docs/moving.md explains them. They write nothing, so they run on a snapshot
 * or in a command. */
#pragma once

#include "catalog/activity.h"
#include "items/candidates.h"

/* The origin of an imported entry that has this id. */
enum item_origin imported_origin(const char *id);

/* The hash of the id under which Miniflux's article is imported. `source` is its id in the feed, or else its
 * link. */
uint64_t imported_digest_hash(struct bytes source);

/* The alias by which an item of ORIGIN_READER is found until its feed lists it. 0 if it has no link. */
uint64_t imported_link_alias(const struct evidence *evidence);

/* Sets the `sequence` of the entries that these rules pair, and returns how many those are. */
size_t imported_match(struct txn *txn, const struct candidate_scope *scope, const struct activity *activity,
                      struct prepared_entry *entries, size_t count);

/* The feed's latest event below `sequence` that no import has made, or 0. It takes two lookups, however many
 * imported items lie between. */
uint64_t imported_skip_back(struct txn *txn, uint64_t feed, uint64_t sequence);
