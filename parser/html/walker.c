#include "parser/html/walker.h"

#define TABLE_PARTS (HTML_CELL | HTML_ROW | HTML_ROW_GROUP)

void html_walk_start(struct html_walker *walker, struct bytes html)
{
    /* The stacks are not cleared: that would cost more than reading a title. */
    walker->tokenizer = (struct html_tokenizer){.rest = html};
    walker->depth = walker->target_depth = walker->hidden_depth = 0;
    walker->is_waiting = false;
    walker->families[0] = 0;
}

/* How many elements stay open when `element` starts. */
static size_t depth_before_start(const struct html_walker *walker, const struct html_element *element)
{
    size_t depth = walker->depth;
    unsigned shields = HTML_TABLE | (element->family == HTML_ITEM ? HTML_LIST : 0);
    unsigned ends = element->ends | (element->ends & HTML_PARAGRAPH ? HTML_FORMULA : 0);
    for (size_t at = depth; walker->families[at] & ends; at--) {
        unsigned family = walker->open[at - 1]->family;
        if (family & shields)
            break;
        if (family & ends)
            depth = at - 1;
    }
    return depth;
}

/* How many stay open after its end tag, which may be a stray one. */
static size_t depth_after_end(const struct html_walker *walker, const struct html_element *element)
{
    for (size_t at = walker->depth; at > 0; at--) {
        const struct html_element *open = walker->open[at - 1];
        if (open == element || (open->family == HTML_HEADING && element->family == HTML_HEADING))
            return at - 1;
        if (open->family == HTML_TABLE || (element->traits & HTML_UNKNOWN && open->traits & HTML_BLOCK))
            break;
    }
    return walker->depth;
}

static void open_element(struct html_walker *walker, const struct html_token *token)
{
    const struct html_element *element = token->element;
    walker->open[walker->depth] = element;
    walker->families[walker->depth + 1] = walker->families[walker->depth] | element->family;
    walker->depth++;
    bool empty = element->traits & (HTML_VOID | HTML_RAW) || walker->depth > HTML_MAX_DEPTH ||
                 (token->self_closing && !(element->traits & HTML_ALLOWED));
    walker->target_depth = walker->depth - empty;
    if (element->traits & HTML_HIDDEN && !walker->hidden_depth)
        walker->hidden_depth = walker->depth;
}

/* Reads one token ahead, and works out which elements end before it. */
static bool read_ahead(struct html_walker *walker)
{
    struct html_token *token = &walker->waiting;
    if (!html_next_token(&walker->tokenizer, token)) {
        token->source = walker->tokenizer.rest;
        walker->target_depth = 0;
        return walker->depth > 0;
    }
    if (token->kind == HTML_TEXT) {
        walker->is_waiting = true;
        return true;
    }
    if (token->kind == HTML_END && html_element_is(token->element, "br"))
        token->kind = HTML_START;
    /* A cell outside a table becomes a div, or it would close a cell of the page that embeds this HTML. */
    if (token->element->family & TABLE_PARTS && !(walker->families[walker->depth] & HTML_TABLE))
        token->element = html_element_named(BYTES("div"));

    walker->is_waiting = token->kind == HTML_START;
    walker->target_depth = walker->is_waiting ? depth_before_start(walker, token->element)
                                              : depth_after_end(walker, token->element);
    return true;
}

bool html_walk(struct html_walker *walker, struct html_token *token)
{
    for (;;) {
        if (walker->depth > walker->target_depth) {
            bool hidden = walker->hidden_depth;
            if (walker->hidden_depth == walker->depth)
                walker->hidden_depth = 0;
            *token = (struct html_token){HTML_END, bytes_take(walker->waiting.source, 0),
                                         .element = walker->open[--walker->depth]};
            if (!hidden)
                return true;
        } else if (walker->is_waiting) {
            walker->is_waiting = false;
            *token = walker->waiting;
            if (token->kind == HTML_START)
                open_element(walker, token);
            walker->waiting.source = walker->tokenizer.rest;
            if (!walker->hidden_depth)
                return true;
        } else if (!read_ahead(walker)) {
            return false;
        }
    }
}
