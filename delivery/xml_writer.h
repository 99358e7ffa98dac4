/* Writes XML in which a feed's text stays text. Pure. */
#pragma once

#include "base/buffer.h"

/* Each %s of the markup takes a string, which is escaped; that also drops what XML cannot hold. There is no
 * other conversion. */
__attribute__((format(printf, 2, 3))) void xml_add(struct buffer *out, const char *markup, ...);

/* Adds nothing for an empty text. */
#define XML_ADD_IF(out, markup, text) (*(text) ? xml_add(out, markup, text) : (void)0)
