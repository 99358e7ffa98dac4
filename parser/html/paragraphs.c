#include "parser/html/paragraphs.h"

#include "base/memory.h"
#include "parser/html/characters.h"
#include "parser/html/convert.h"
#include "parser/html/walker.h"

/* In line ends. */
enum {
    LINE_GAP = 1,
    PARAGRAPH_GAP = 2,
};

struct paragraphs {
    struct buffer *out;
    bool has_text;
    size_t gap; /* owed before the next text */
    struct buffer run;
};

/* How far an element stands from the text around it; 0 if it continues the line. */
static size_t gap_around(const struct html_element *element)
{
    if (!(element->traits & HTML_BLOCK) || element->family & HTML_CELL)
        return 0;
    bool is_line = element->family & (HTML_ITEM | HTML_ROW | HTML_ROW_GROUP) ||
                   element->traits & HTML_GENERIC || html_element_is(element, "br");
    return is_line ? LINE_GAP : PARAGRAPH_GAP;
}

static void add_text(struct paragraphs *paragraphs, struct bytes text)
{
    if (!text.size)
        return;
    if (paragraphs->has_text)
        buffer_add(paragraphs->out, (struct bytes){"\n\n", LESSER(paragraphs->gap, PARAGRAPH_GAP)});
    buffer_add(paragraphs->out, text);
    paragraphs->has_text = true;
    paragraphs->gap = 0;
}

static void add_line(struct paragraphs *paragraphs, struct bytes html)
{
    paragraphs->run.size = 0;
    if (bytes_trim(html).size)
        text_add_plain(&paragraphs->run, &(struct field_text){.source = html, .format = TEXT_HTML});
    add_text(paragraphs, buffer_bytes(&paragraphs->run));
}

/* Reads on to the end of the `pre` that has just started. */
static void add_preformatted(struct paragraphs *paragraphs, struct html_walker *walker)
{
    struct buffer *run = &paragraphs->run;
    struct html_token token;
    run->size = 0;
    for (size_t depth = walker->depth; html_walk(walker, &token) && walker->depth >= depth;) {
        if (token.kind == HTML_TEXT)
            html_add_text(run, token.source, HTML_DECODE);
        else if (token.kind == HTML_END && gap_around(token.element))
            buffer_add_char(run, '\n');
    }
    struct bytes text = buffer_bytes(run);
    while (bytes_start_with(text, BYTES("\n")))
        text = bytes_skip(text, 1);
    while (text.size && ascii_is_space(text.data[text.size - 1]))
        text.size--;
    add_text(paragraphs, text);
    paragraphs->gap = PARAGRAPH_GAP;
}

void html_add_paragraphs(struct buffer *out, struct bytes html)
{
    struct paragraphs paragraphs = {.out = out};
    struct html_walker walker;
    html_walk_start(&walker, html);
    const char *line = NULL; /* where the inline content that is still to be added begins */
    for (struct html_token token; html_walk(&walker, &token);) {
        size_t gap = token.kind == HTML_TEXT ? 0 : gap_around(token.element);
        if (!gap) {
            line = line ? line : token.source.data;
            continue;
        }
        if (line)
            add_line(&paragraphs, (struct bytes){line, (size_t)(token.source.data - line)});
        line = NULL;
        bool starts = token.kind == HTML_START;
        if (starts && html_element_is(token.element, "br")) /* two in a row end a paragraph */
            gap += paragraphs.gap;
        paragraphs.gap = GREATER(paragraphs.gap, gap);
        if (starts && html_element_is(token.element, "pre"))
            add_preformatted(&paragraphs, &walker);
    }
    if (line)
        add_line(&paragraphs, bytes_skip(html, (size_t)(line - html.data)));
    buffer_free(&paragraphs.run);
}
