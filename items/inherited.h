/* After a merge, or an undone one, a feed has readers who got articles from other feeds. If it lists one of
 * those later, its item must be known for a copy. So the feed inherits the identity of each such article that
 * it lacks, and looks its new entries up among them: a few lookups, however many feeds have merged into it.
 * Any thread may read. */
#pragma once

#include "items/ingest.h"

struct inherited {
    uint64_t sequence, feed; /* of the other feed's item or seen id */
    uint64_t id_hash;
    struct evidence evidence; /* as it was at `as_of` */
    uint64_t as_of;           /* the log's head when the readers came over */
    /* The heir had redirected to that feed. The other way round proves nothing, since any stranger can
     * redirect to the heir. */
    bool is_vouched_for;
};

/* Whether the entry has only what a stranger could guess in common with it: id, link and date. */
bool inherited_may_be_guessed(const struct inherited *inherited, const struct evidence *entry);

/* By their sequences. Start with `inherited->sequence` 0. */
bool inherited_next(struct txn *txn, uint64_t heir, struct inherited *inherited);

/* The same for those with one id. */
bool inherited_next_with_id(struct txn *txn, uint64_t heir, uint64_t id_hash, struct inherited *inherited);

/* Sets `inherited` in each entry that has no `sequence` and is one of the heir's inherited articles. The
 * entries are those of `feed`, which is the heir or is merging into it. */
void inherited_match(struct txn *txn, uint64_t heir, uint64_t feed, const struct ingest *ingest);

/* Inside a command. */
void inherited_add(struct txn *txn, uint64_t heir, const struct inherited *inherited);
void inherited_remove(struct txn *txn, uint64_t heir, uint64_t sequence);

/* Removes it from every heir, when its seen id is forgotten. */
void inherited_forget(struct txn *txn, uint64_t sequence);

/* For the schema. */
void inherited_verify(struct verifier *verifier);
