/* Leads a walk to the events whose items may match an expression. It never passes over one that does: where
 * the index is behind, busy or damaged, every place is worth a look. */
#pragma once

#include "search/expression.h"
#include "search/walk.h"

struct search;

/* `updates`: the walk wants edits too. NULL if the index is of no use now. It lives in the walk's
 * transaction.
 */
struct finder *finder_open(struct search *search, struct walk *walk, const struct expression *expression,
                           bool updates);

/* NULL is fine. */
void finder_close(struct finder *finder);

/* No match lies between `place` and the result. Ask again until it stays put. */
uint64_t finder_seek(struct finder *finder, uint64_t place);
