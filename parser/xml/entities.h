/* A doctype's entities can read local files or expand without end, so libxml2 never sees them. This
 * expands internal entities within a limit, and replaces external ones with nothing. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "parser/text/repairs.h"
#include "parser/xml/syntax.h"

/* Points `text` at the document from its root on, without references to declared entities. Uses `storage` if
 * there are any. Fails with ERROR_TOO_LARGE. */
bool xml_expand_entities(struct buffer *storage, const struct xml_prolog *prolog, struct bytes *text,
                         struct repairs *repairs, struct error *error);
