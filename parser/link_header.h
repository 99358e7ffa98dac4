/* WebSub lets a publisher name its hub and topic in HTTP's Link header (RFC 8288). This splits such a
 * header into links, as views into its text. Any thread may call. */
#pragma once

#include "base/bytes.h"

struct header_link {
    struct bytes target;    /* as written, perhaps relative */
    struct bytes relations; /* separated by spaces */
    struct bytes type, title;
};

/* Takes the next link from a header's value. Skips what is malformed, and links that an `anchor` makes
 * statements about another resource. */
bool link_header_next(struct bytes *rest, struct header_link *link);
