/* Google Alerts and Bing News link to themselves, with the article's address in the query. This takes that
 * address out, with no request. Any thread may call. */
#pragma once

#include "base/buffer.h"

/* Adds the http or https address that a known redirector's link leads to. For any other link it adds nothing
 * and returns false. */
bool redirector_add_target(struct buffer *out, struct bytes link);
