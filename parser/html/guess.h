/* RSS does not say whether a description is HTML or plain text, and templates escape HTML once too often.
 * This tells from the text itself what its author meant. */
#pragma once

#include "base/buffer.h"
#include "parser/html/convert.h"

/* "<b>New</b> beans" is unmistakably markup. "The <div> element" and "Vec<T>" only mention some. */
bool guess_is_markup(struct bytes text);

/* Settles TEXT_HTML_IF_TAGGED, and decodes HTML that was escaped twice into `scratch`. */
struct field_text guess_format(struct buffer *scratch, struct field_text text);
