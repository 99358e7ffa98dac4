#include "parser/item/frozen.h"

#include "parser/html/characters.h"
#include "parser/html/walker.h"
#include "parser/text/scan.h"

static bool text_shows(struct buffer *scratch, struct bytes text)
{
    if (scan_is_alphanumeric(scan_peek(text)))
        return true;
    scratch->size = 0;
    html_add_text(scratch, text, HTML_DECODE);
    return bytes_trim(buffer_bytes(scratch)).size > 0;
}

bool frozen_html_shows(struct buffer *scratch, struct bytes html, bool with_tags)
{
    struct html_walker walker;
    html_walk_start(&walker, html);
    for (struct html_token token; html_walk(&walker, &token);)
        if (token.kind == HTML_TEXT ? text_shows(scratch, token.source)
                                    : with_tags && token.element->traits & HTML_ALLOWED)
            return true;
    return false;
}
