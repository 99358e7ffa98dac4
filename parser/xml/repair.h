/* Rewrites damaged XML as well-formed XML, in linear time and keeping all its text. Well-formed parts keep
 * their meaning, so damage to one entry changes no other.
 *
 * This is written by hand because libxml2's recovery mode corrupts silently: after the first error it
 * drops every &lt;, &gt; and &amp; from the text. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "parser/text/repairs.h"
#include "parser/xml/syntax.h"

enum {
    XML_MAX_ATTRIBUTES = 128, /* on one tag; the rest are dropped */
};

/* If the document is cut short, its last, partial entry is left out: it may lack its id, and would then be
 * stored again when it arrives whole. Fails with ERROR_TOO_LARGE. */
bool xml_repair(struct buffer *out, const struct xml_prolog *prolog, size_t max_nesting,
                struct repairs *repairs, struct error *error);

/* Sets the error for nesting that is too deep, and returns false. */
bool xml_refuse_nesting(size_t max_nesting, struct error *error);
