/* Text in HTML hides characters behind references such as &amp; and &#146;. This decodes them by HTML5's
 * table (libxml2 2.9 knows only HTML 4's), and escapes text for output. All text is valid UTF-8. */
#pragma once

#include "base/buffer.h"

/* What a name stands for in HTML5, or NULL. The name includes its semicolon, which a few may lack. */
const char *html_entity(struct bytes name);

/* Takes "#38" or "#x26" and a semicolon, if there is one. A number too large comes back as 0x110000. */
bool html_take_number(struct bytes *rest, uint32_t *code_point);

/* The first byte of U+FFFE and U+FFFF, which XML forbids. */
#define HTML_NONCHARACTER_LEAD 0xEF

enum html_coding {
    HTML_VERBATIM = 0,
    HTML_DECODE = 1, /* the input may hold character references */
    HTML_ESCAPE = 2, /* the output is HTML text */
    HTML_QUOTE = 4,  /* with HTML_ESCAPE: the output stands between double quotes */
};

/* Whatever the coding, line ends become "\n", other ASCII controls but the tab are dropped, and U+0080 to
 * U+009F become the Windows-1252 punctuation that was meant. */
void html_add_text(struct buffer *out, struct bytes text, unsigned coding);
