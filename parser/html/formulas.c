#include "parser/html/formulas.h"

#include "parser/html/characters.h"
#include "parser/text/scan.h"

#define MATHJAX_CLASSES                                                                                      \
    "MathJax MathJax_Preview MathJax_Display MathJax_CHTML MathJax_SVG MathJax_SVG_Display MathJax_MathML"

static bool holds_tex(const struct html_token *token)
{
    return token->kind == HTML_START && token->element->traits & HTML_CODE &&
           bytes_start_with_any_case(html_attribute_value(token, BYTES("type")), BYTES("math/tex"));
}

void formula_add_tex(struct buffer *out, const struct html_token *token, unsigned coding)
{
    if (!holds_tex(token))
        return;
    struct bytes tex = bytes_trim(token->raw);
    /* kramdown wraps a formula that has "<" or "&" in "% <![CDATA[" and "%]]>". */
    if (bytes_end_with(tex, BYTES("]]>")) && scan_past(&tex, BYTES("<![CDATA["))) {
        tex = bytes_trim(bytes_take(tex, tex.size - strlen("]]>")));
        tex = bytes_trim(bytes_take(tex, tex.size - bytes_end_with(tex, BYTES("%"))));
    }
    if (!tex.size)
        return;
    bool is_block = scan_contains(html_attribute_value(token, BYTES("type")), BYTES("display"));
    buffer_add_string(out, is_block ? "\\[" : "\\(");
    html_add_text(out, tex, coding);
    buffer_add_string(out, is_block ? "\\]" : "\\)");
}

/* Most HTML has no formula, so it is searched only once a tag suggests one. */
static const struct formula_filter *surveyed(struct formula_filter *filter)
{
    if (!filter->is_surveyed) {
        filter->has_mathml = bytes_find(filter->html, BYTES("<math"));
        filter->has_tex = bytes_find(filter->html, BYTES("math/tex"));
        filter->is_surveyed = true;
    }
    return filter;
}

static bool has_class(const struct html_token *token, struct bytes names)
{
    struct bytes classes = token->classes;
    for (struct bytes class; (class = scan_word(&classes)).size;)
        if (scan_has_word(names, class))
            return true;
    return false;
}

static bool is_decorative(const struct html_token *token)
{
    return bytes_equal(html_attribute_value(token, BYTES("aria-hidden")), BYTES("true"));
}

/* Whether the element repeats the formula that was just shown. */
static bool repeats_last(const struct formula_filter *filter, const struct html_token *token)
{
    return html_element_is(token->element, "noscript") ||
           (filter->just_shown == FORMULA_MATHML &&
            (is_decorative(token) || has_class(token, BYTES("katex-html")) || holds_tex(token)));
}

/* MathJax puts what it has drawn before the TeX or MathML that it drew it from. */
static bool precedes_source(struct formula_filter *filter, const struct html_token *token)
{
    if (!(token->element->traits & HTML_GENERIC))
        return false;
    if (bytes_find(token->attributes, BYTES("MathJax")))
        return surveyed(filter)->has_tex ? has_class(token, BYTES(MATHJAX_CLASSES))
                                         : filter->has_mathml && has_class(token, BYTES("MathJax_Preview"));
    bool is_drawing = !(token->element->traits & HTML_ALLOWED) ||
                      (filter->is_surveyed && has_class(token, BYTES("mjx-math")));
    return is_drawing && is_decorative(token) && surveyed(filter)->has_mathml;
}

static bool passes_inside_math(struct formula_filter *filter, const struct html_token *token, size_t depth)
{
    if (depth == filter->math_depth) {
        filter->math_depth = 0;
        filter->just_shown = FORMULA_MATHML;
        return true;
    }
    if (!(token->element->traits & HTML_MATH) || token->element->family == HTML_FORMULA ||
        (filter->leaf_depth && depth > filter->leaf_depth))
        return false;
    if (token->element->traits & HTML_MATH_LEAF)
        filter->leaf_depth = token->kind == HTML_START ? depth : 0;
    return true;
}

bool formula_filter_passes(struct formula_filter *filter, const struct html_token *token, size_t depth)
{
    depth += token->kind == HTML_END; /* so that both tags of an element have the same depth */
    if (filter->copy_depth) {
        if (token->kind == HTML_END && depth == filter->copy_depth)
            filter->copy_depth = 0;
        return false;
    }
    if (token->kind == HTML_TEXT) {
        if (filter->just_shown && bytes_trim(token->source).size)
            filter->just_shown = FORMULA_NONE;
        return true;
    }
    if (filter->math_depth)
        return passes_inside_math(filter, token, depth);
    if (token->element->traits & HTML_MATH) {
        filter->math_depth = token->element->family == HTML_FORMULA ? depth : 0;
        return filter->math_depth;
    }
    if (token->kind == HTML_END)
        return true;
    if (filter->just_shown && repeats_last(filter, token)) {
        filter->just_shown = FORMULA_NONE;
        filter->copy_depth = depth;
    } else if (precedes_source(filter, token)) {
        filter->copy_depth = depth;
    } else if (holds_tex(token)) {
        filter->just_shown = FORMULA_TEX;
    } else if (token->element->traits & HTML_BLOCK) {
        filter->just_shown = FORMULA_NONE;
    }
    return !filter->copy_depth;
}
