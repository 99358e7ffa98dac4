/* Some of what a page means is in its classes and styles, which safe HTML and plain text cannot keep. This
 * stands behind the walker, and gives the tokens of what the page would have shown:
 *
 * - Hidden elements, a listing's line numbers and the copies of a formula (formulas.h) are left out.
 * - An emoji's picture and a task's checkbox become text.
 * - What a style strikes out is inside `s`.
 * - The fields of inline XML have a space between them.
 *
 * Every HTML_START still gets one HTML_END. One thread at a time. */
#pragma once

#include "parser/html/formulas.h"
#include "parser/html/walker.h"

enum display_mode {
    DISPLAY_HTML,
    DISPLAY_WORDS,   /* also leaves out ruby readings, which need markup to stand apart */
    DISPLAY_LITERAL, /* only leaves out the copies of a formula, as parsers 1 and 2 did */
};

enum {
    DISPLAY_QUEUE = 4, /* the most tokens that one of the walker's turns into */
};

struct display {
    struct html_walker walker; /* may be read */

    enum display_mode mode;
    struct formula_filter formulas;
    struct html_token queue[DISPLAY_QUEUE];
    size_t queued, taken;
    const struct html_element *ended; /* the element that no text has followed yet, or NULL */
    bool has_text;                    /* since the start, or since the last space between fields */
    bool after_emoji;
    size_t lookahead_left; /* in bytes; it keeps the search for line numbers linear */
    struct buffer emoji;
    unsigned char states[HTML_MAX_DEPTH + 2]; /* of the open elements, by depth */
};

void display_start(struct display *display, struct bytes html, enum display_mode mode);

/* False at the end. A token's text is valid until the next call. */
bool display_next(struct display *display, struct html_token *token);

void display_free(struct display *display);
