/* Lets a search skip the events whose items cannot match, by looking its terms up in the index. It never
 * skips one that does match: where the index is behind, busy or damaged, it skips nothing. A finder belongs
 * to its walk's thread, and lives in the arena of that transaction. */
#pragma once

#include "search/index/bitmap.h"
#include "search/text/expression.h"
#include "search/walk.h"

struct search;

/* `updates`: the walk wants edits too. NULL if the index is of no use now. */
struct finder *finder_open(struct search *search, struct walk *walk, const struct expression *expression,
                           bool updates);

/* NULL is fine. */
void finder_close(struct finder *finder);

/* No match lies between `rank` and the result. Call again with the result until it stops changing. */
uint64_t finder_seek(struct finder *finder, uint64_t rank);

/* For a reader that does not go in the log's order: every item that may match. The bitmap's `words` are
 * NULL if the index cannot tell which, or if finding them would spend over half of the walk's `effort`. */
struct bitmap finder_mark(struct finder *finder);

/* Which phrases the item had when it was indexed, as far as terms tell. Until finder_mark() has
 * succeeded, calls keep to the walk's order. */
struct phrase_facts finder_facts(struct finder *finder, uint64_t sequence);

/* A prefix's range of terms also holds other words, so only a text can show that a term begins with it. This
 * takes such terms from any words, and finder_facts() then goes by them. Only for a reader in the log's
 * order. */
void finder_learn(struct finder *finder, const struct words *words);
