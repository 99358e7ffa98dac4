/* Labels do not reliably tell a body's format, so document.c tries each reader in turn. A reader takes
 * valid UTF-8, says whether it is in its format, and reports what it finds to the builder. */
#pragma once

#include "parser/item/builder.h"

enum format_outcome {
    FORMAT_READ,
    FORMAT_OTHER,  /* not this format */
    FORMAT_FAILED, /* this format, and `error` says what is wrong */
};

/* RSS and Atom. With `inside_page`, also where an HTML page has been put around them. */
enum format_outcome syndication_read(struct builder *builder, struct bytes text, bool inside_page,
                                     struct error *error);

enum format_outcome json_feed_read(struct builder *builder, struct bytes text, struct error *error);

/* False if the page has neither an h-feed nor an h-entry. */
bool hfeed_read(struct builder *builder, struct bytes html, struct bytes base);
