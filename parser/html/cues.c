#include "parser/html/cues.h"

#include "base/memory.h"
#include "parser/text/scan.h"

#define CLASS(name, cue)                                                                                     \
    {                                                                                                        \
        {name, sizeof(name) - 1}, cue                                                                        \
    }

static const struct {
    struct bytes name;
    enum cue cue;
} classes[] = {
    CLASS("ln", CUE_GUTTER), /* Chroma */
    CLASS("lnt", CUE_GUTTER),
    CLASS("gutter", CUE_GUTTER),       /* Hexo, Octopress, SyntaxHighlighter */
    CLASS("line-numbers", CUE_GUTTER), /* CodeRay */
    CLASS("lineno", CUE_LINE_NUMBERS), /* Pygments, Rouge */
    CLASS("linenos", CUE_LINE_NUMBERS),
    CLASS("linenodiv", CUE_LINE_NUMBERS),
    CLASS("rouge-gutter", CUE_LINE_NUMBERS),
    CLASS("linenumber", CUE_LINE_NUMBERS),
    CLASS("line-number", CUE_LINE_NUMBERS),
    CLASS("line-num", CUE_LINE_NUMBERS),
    CLASS("line_numbers", CUE_LINE_NUMBERS),         /* WP-Syntax */
    CLASS("line-numbers-rows", CUE_LINE_NUMBERS),    /* Prism */
    CLASS("line-numbers-wrapper", CUE_LINE_NUMBERS), /* VuePress */
    CLASS("hljs-ln-numbers", CUE_LINE_NUMBERS),
    CLASS("blob-num", CUE_LINE_NUMBERS), /* GitHub */
    CLASS("crayon-nums", CUE_LINE_NUMBERS),
    CLASS("urvanov-syntax-highlighter-nums", CUE_LINE_NUMBERS),
    CLASS("CodeMirror-linenumber", CUE_LINE_NUMBERS),
    CLASS("line-through", CUE_STRUCK),                 /* Tailwind */
    CLASS("text-decoration-line-through", CUE_STRUCK), /* Bootstrap */
    CLASS("strikethrough", CUE_STRUCK),
};

/* `visibility: hidden` is no cue: sites put it on whole articles, for a script to fade them in. */
static const struct {
    const char *property, *value;
    enum cue cue;
} styles[] = {
    {"display", "none", CUE_HIDDEN},
    {"text-decoration", "line-through", CUE_STRUCK},
    {"text-decoration-line", "line-through", CUE_STRUCK},
    {"user-select", "none", CUE_GUTTER},
    {"-webkit-user-select", "none", CUE_GUTTER},
};

static unsigned cues_of_classes(struct bytes list)
{
    unsigned cues = 0;
    for (struct bytes class; (class = scan_word(&list)).size;)
        for (size_t i = 0; i < COUNT_OF(classes); i++)
            if (class.size == classes[i].name.size && bytes_equal_any_case(class, classes[i].name))
                cues |= classes[i].cue;
    return cues;
}

/* As in CSS, a later declaration overrides an earlier one, unless only the earlier is important. */
static unsigned apply_style(unsigned cues, struct bytes style)
{
    unsigned important = 0;
    while (style.size) {
        struct bytes rest = bytes_cut(&style, ';'), property = bytes_trim(bytes_cut(&rest, ':'));
        for (size_t i = 0; i < COUNT_OF(styles); i++) {
            if (!bytes_equal_any_case(property, bytes_of(styles[i].property)))
                continue;
            unsigned cue = styles[i].cue;
            struct bytes value = bytes_cut(&rest, '!');
            if (rest.size || !(important & cue))
                cues = scan_has_word(value, bytes_of(styles[i].value)) ? cues | cue : cues & ~cue;
            important |= rest.size ? cue : 0;
        }
    }
    return cues;
}

unsigned cues_of(const struct html_token *token)
{
    return apply_style(cues_of_classes(token->classes) | (token->is_hidden ? CUE_HIDDEN : 0U), token->style);
}
