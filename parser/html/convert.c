#include "parser/html/convert.h"

#include "parser/html/characters.h"
#include "parser/html/sanitise.h"
#include "parser/html/walker.h"

/* "<b>New</b> beans" is markup. "The <div> element" and "Vec<T>" only mention some. */
static bool is_markup(struct bytes text)
{
    struct html_tokenizer tokenizer = {.rest = text};
    bool evident = false;
    for (struct html_token token; html_next_token(&tokenizer, &token);) {
        if (token.kind == HTML_TEXT)
            continue;
        if (token.element->traits & (HTML_UNKNOWN | HTML_RAW | HTML_HIDDEN))
            return false;
        evident = evident || token.kind == HTML_END || token.self_closing;
    }
    return evident;
}

static void add_without_tags(struct buffer *out, struct bytes html)
{
    struct html_walker walker;
    html_walk_start(&walker, html);
    for (struct html_token token; html_walk(&walker, &token);) {
        if (token.kind == HTML_TEXT)
            html_add_text(out, token.source, HTML_DECODE);
        else if (token.element->traits & HTML_BLOCK)
            buffer_add_char(out, ' ');
    }
}

static void squeeze_space(struct buffer *out, size_t start)
{
    char *data = out->data;
    size_t end = start;
    bool after_space = true;
    for (size_t at = start, size = out->size; at < size; at++) {
        bool space = ascii_is_space(data[at]);
        data[end] = space ? ' ' : data[at];
        end += !(space && after_space);
        after_space = space;
    }
    out->size = end - (after_space && end > start);
}

static bool is_html(const struct field_text *text)
{
    return text->format == TEXT_HTML || (text->format == TEXT_EITHER && is_markup(text->source));
}

static unsigned decoding_of(const struct field_text *text)
{
    return text->format == TEXT_EITHER ? HTML_DECODE : HTML_VERBATIM;
}

void text_add_plain(struct buffer *out, const struct field_text *text)
{
    size_t start = out->size;
    if (is_html(text))
        add_without_tags(out, text->source);
    else
        html_add_text(out, text->source, decoding_of(text));
    squeeze_space(out, start);
}

void text_add_html(struct buffer *out, const struct field_text *text, size_t limit)
{
    if (is_html(text)) {
        html_sanitise(out, text->source, text->base, limit);
        return;
    }
    for (struct bytes rest = text->source; rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        line.size -= bytes_end_with(line, BYTES("\r"));
        html_add_text(out, line, decoding_of(text) | HTML_ESCAPE);
        if (rest.size)
            buffer_add(out, BYTES("<br>\n"));
    }
}
