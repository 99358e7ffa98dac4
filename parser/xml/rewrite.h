/* Bare ampersands, HTML entities, control characters and bad quoting each make XML unreadable. These
 * functions write text, names and attributes again without such faults, for repair.c, which mends the
 * nesting. */
#pragma once

#include "base/buffer.h"
#include "parser/text/repairs.h"

enum xml_place {
    XML_IN_TEXT,
    XML_IN_ATTRIBUTE,
    XML_FROM_CDATA, /* written as text, with no reference recognised */
};

void xml_rewrite_text(struct buffer *out, struct bytes text, enum xml_place place, struct repairs *repairs);

/* `name` is from xml_take_name(). */
void xml_rewrite_name(struct buffer *out, struct bytes name);

/* Takes all that follows a start tag's name, up to its ">" or "/>". If it has neither, stops at the next "<"
 * or the end. */
void xml_rewrite_attributes(struct buffer *out, struct bytes *rest, struct repairs *repairs);
