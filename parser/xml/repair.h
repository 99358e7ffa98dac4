/* Writes damaged XML again as well-formed XML, in linear time, keeping all its text. What was well-formed
 * keeps its meaning, so damage to one entry changes no other. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "parser/text/repairs.h"
#include "parser/xml/syntax.h"

enum {
    XML_MAX_ATTRIBUTES = 128, /* on one tag; the rest are dropped */
};

/* If the end is missing, the entry that it cut is left out: it may lack its id, and would come back as
 * another. Fails with ERROR_TOO_LARGE. */
bool xml_repair(struct buffer *out, const struct xml_prolog *prolog, size_t max_nesting,
                struct repairs *repairs, struct error *error);

/* Always false, like error_set(). */
bool xml_refuse_nesting(size_t max_nesting, struct error *error);
