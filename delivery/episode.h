/* Neither Atom nor RSS has elements for an entry's picture or for what a podcast app shows. Both borrow the
 * same ones, from Media RSS, iTunes, Podcasting 2.0 and Podlove, and this writes them. Pure. */
#pragma once

#include "delivery/article.h"

/* Attributes for the document's root. */
#define EPISODE_NAMESPACES                                                                                   \
    " xmlns:media=\"http://search.yahoo.com/mrss/\""                                                         \
    " xmlns:itunes=\"http://www.itunes.com/dtds/podcast-1.0.dtd\""                                           \
    " xmlns:podcast=\"https://podcastindex.org/namespace/1.0\""                                              \
    " xmlns:psc=\"http://podlove.org/simple-chapters\""

void episode_write(struct buffer *out, struct arena *arena, const struct article *article);

/* The artwork for a whole feed: that of the first episode's show, or "". */
const char *episode_cover(const struct article *articles, size_t count);
