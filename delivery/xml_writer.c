#include "delivery/xml_writer.h"

#include "parser/html/characters.h"

void xml_add(struct buffer *out, const char *markup, ...)
{
    va_list texts;
    va_start(texts, markup);
    for (const char *mark; (mark = strstr(markup, "%s")); markup = mark + strlen("%s")) {
        buffer_add(out, (struct bytes){markup, (size_t)(mark - markup)});
        html_add_text(out, bytes_of(va_arg(texts, const char *)), HTML_ESCAPE | HTML_QUOTE);
    }
    buffer_add_string(out, markup);
    va_end(texts);
}
