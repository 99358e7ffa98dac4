/* Pages often give a formula two or three times: as MathML, as TeX in a script, and as spans or a picture
 * that only the page's style sheet makes legible. Without that style sheet all of them show. This filter
 * stands behind the walker and lets one form through. It knows the output of KaTeX, MathJax and MediaWiki. */
#pragma once

#include "base/buffer.h"
#include "parser/html/tokenizer.h"

enum formula_form {
    FORMULA_NONE,
    FORMULA_MATHML,
    FORMULA_TEX,
};

/* Set `html` to the whole source, and all else to zero. */
struct formula_filter {
    struct bytes html;
    bool is_surveyed, has_mathml, has_tex;
    enum formula_form just_shown; /* with no text since */
    /* Of the open element that is a copy, is `math`, or is one such as `mi`; 0 if there is none. */
    size_t copy_depth, math_depth, leaf_depth;
};

/* Whether to use a token, given the walker's depth after it. MathML passes only inside `math`, and nothing
 * else but text passes there: browsers parse a mixture of the two in surprising ways. */
bool formula_filter_passes(struct formula_filter *filter, const struct html_token *token, size_t depth);

/* If the token starts a script that holds TeX, adds that between \( \) or \[ \]. `coding` is a set of
 * html_coding. */
void formula_add_tex(struct buffer *out, const struct html_token *token, unsigned coding);
