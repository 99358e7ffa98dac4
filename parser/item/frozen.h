/* Ids and the comparison of old items depend on which fields parser 1 found. It took HTML that is only a
 * player or a formula for no content at all. This says what it would have found, without converting the HTML.
 */
#pragma once

#include "base/buffer.h"

/* Whether parser 1 kept anything of this HTML: as text, or `with_tags` as sanitised HTML. */
bool frozen_html_shows(struct buffer *scratch, struct bytes html, bool with_tags);
