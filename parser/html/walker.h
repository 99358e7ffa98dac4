/* HTML leaves out end tags and has stray ones. The walker balances the tokenizer's output: every
 * HTML_START gets one HTML_END, even a void element's. Hidden elements are left out with their content. An
 * element deeper than HTML_MAX_DEPTH is reported as empty and its content follows it, so no text is lost. */
#pragma once

#include "parser/html/tokenizer.h"

enum {
    HTML_MAX_DEPTH = 256,
};

struct html_walker {
    size_t depth; /* open elements; counts the one just started, not the one just ended */

    struct html_tokenizer tokenizer;
    struct html_token waiting; /* read ahead; reported after the end tags that it implies */
    bool is_waiting;
    size_t target_depth;
    size_t hidden_depth; /* of the outermost open hidden element, or 0 */
    const struct html_element *open[HTML_MAX_DEPTH + 1];
    unsigned families[HTML_MAX_DEPTH + 2]; /* of all that is open at each depth */
};

void html_walk_start(struct html_walker *walker, struct bytes html);

/* False at the end. An HTML_END token's source is empty, and points to where the element's content stops. */
bool html_walk(struct html_walker *walker, struct html_token *token);
