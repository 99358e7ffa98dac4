/* HTML as balanced tokens: every HTML_START gets its HTML_END, also a void element's, and there are no
 * others. Hidden elements are left out with their content. Past the deepest nesting, elements are empty and
 * their content follows them, so no text is lost. */
#pragma once

#include "parser/html/tokenizer.h"

enum {
    HTML_MAX_DEPTH = 256,
};

struct html_walker {
    size_t depth; /* open elements: after a start with it, and after an end without it */

    struct html_tokenizer tokenizer;
    struct html_token waiting; /* the token that the ends now being reported make way for */
    bool is_waiting;
    size_t target_depth;
    size_t hidden_depth; /* of the outermost open hidden element, or 0 */
    const struct html_element *open[HTML_MAX_DEPTH + 1];
    unsigned families[HTML_MAX_DEPTH + 2]; /* of all that is open at each depth */
};

void html_walk_start(struct html_walker *walker, struct bytes html);

/* The source of an end is empty, and stands where the element's content stops. */
bool html_walk(struct html_walker *walker, struct html_token *token);
