#include "parser/html/convert.h"

#include "base/memory.h"
#include "parser/html/characters.h"
#include "parser/html/display.h"
#include "parser/html/guess.h"
#include "parser/html/sanitise.h"

/* An open MathML element, as plain text shows it: 10^3, x_i, (a+b)/2. */
struct linear_math {
    const char *marks; /* one before each child to come; a space stands for none */
    bool is_bracketed;
};

static void open_linear_math(struct buffer *out, struct linear_math *open, const struct html_element *element)
{
    static const struct {
        const char *element, *marks;
    } layouts[] = {{"msup", " ^"}, {"msub", " _"}, {"msubsup", " _^"}, {"mfrac", " /"}};
    struct linear_math *parent = open - 1;
    char mark = *parent->marks;
    parent->marks += mark != '\0';
    bool is_root = html_element_is(element, "msqrt");
    *open = (struct linear_math){"", is_root || (mark && !(element->traits & HTML_MATH_LEAF))};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (html_element_is(element, layouts[i].element))
            open->marks = layouts[i].marks;
    if (mark > ' ')
        buffer_add_char(out, mark);
    buffer_add_string(out, is_root ? "√(" : open->is_bracketed ? "(" : "");
}

static void add_without_tags(struct buffer *out, struct bytes html, enum display_mode mode)
{
    struct linear_math math[HTML_MAX_DEPTH + 2], *open = math;
    *open = (struct linear_math){.marks = ""};
    struct display display;
    display_start(&display, html, mode);
    for (struct html_token token; display_next(&display, &token);) {
        if (token.kind == HTML_TEXT)
            html_add_text(out, token.source, HTML_DECODE);
        else if (token.element->traits & HTML_BLOCK)
            buffer_add_char(out, ' ');
        else if (token.element->traits & HTML_CODE)
            formula_add_tex(out, &token, HTML_VERBATIM);
        else if (token.element->traits & HTML_MATH && token.kind == HTML_START)
            open_linear_math(out, ++open, token.element);
        else if (token.element->traits & HTML_MATH && open > math && (open--)->is_bracketed)
            buffer_add_char(out, ')');
    }
    display_free(&display);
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
    return text->format == TEXT_HTML || text->format == TEXT_HTML_IF_TAGGED ||
           (text->format == TEXT_EITHER && guess_is_markup(text->source));
}

static unsigned decoding_of(const struct field_text *text)
{
    return text->format == TEXT_PLAIN ? HTML_VERBATIM : HTML_DECODE;
}

void text_add_plain(struct buffer *out, const struct field_text *text)
{
    size_t start = out->size;
    if (is_html(text))
        add_without_tags(out, text->source, DISPLAY_WORDS);
    else
        html_add_text(out, text->source, decoding_of(text));
    squeeze_space(out, start);
}

void text_add_literal(struct buffer *out, struct bytes html)
{
    size_t start = out->size;
    add_without_tags(out, html, DISPLAY_LITERAL);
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
