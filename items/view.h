/* A reader whose feeds have merged may be offered several copies of one article (copies.h). It gets the one
 * that came to it first, and every later edit under that one's key. Any thread may call.
 *
 * Mostly the edits are that copy's own. But after an undone merge, a reader has items that the target only
 * lent to it: it no longer reads that feed, and must not be able to change it. So a copy in a feed that it
 * does read stands in for such an item, with the item's key and place, and its own text. */
#pragma once

#include "items/filter.h"

/* For an event that passes the filter's feeds and selections: whether its readers get it. If so, it may be
 * changed into what they are shown. */
bool view_event(const struct filter *filter, struct txn *txn, struct event *event, struct item *item);

/* The versions in which some reader may be shown that item, besides its own. `*position` starts as 0. */
bool view_next_stand_in(struct txn *txn, const struct item *item, uint64_t *position, struct item *shown);
