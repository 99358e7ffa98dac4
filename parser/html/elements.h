/* The tokenizer, the sanitiser and the XML repair must agree on what each HTML element is. One table says
 * how an element is parsed, and whether the sanitiser lets it through. */
#pragma once

#include "base/bytes.h"

enum html_trait {
    HTML_ALLOWED = 1 << 0, /* without this its tags are dropped, but its content stays */
    HTML_HIDDEN = 1 << 1,  /* its content is dropped too */
    HTML_VOID = 1 << 2,    /* has neither content nor an end tag */
    HTML_RAW = 1 << 3,     /* its content is not markup */
    HTML_CODE = 1 << 4,    /* a script or style: without an end tag it takes all the rest */
    HTML_BLOCK = 1 << 5,   /* separates words */
    HTML_IN_HEAD = 1 << 6, /* does not begin the body */
    HTML_UNKNOWN = 1 << 7,
};

/* Groups of elements whose end tag may be implied, and the containers (lists, tables) at which that stops. */
enum html_family {
    HTML_PARAGRAPH = 1 << 0,
    HTML_HEADING = 1 << 1,
    HTML_ANCHOR = 1 << 2,
    HTML_ITEM = 1 << 3,
    HTML_LIST = 1 << 4,
    HTML_CELL = 1 << 5,
    HTML_ROW = 1 << 6,
    HTML_ROW_GROUP = 1 << 7,
    HTML_TABLE = 1 << 8,
};

struct html_element {
    char name[12];
    unsigned traits;
    unsigned family;
    unsigned ends;          /* the families that its start tag closes */
    const char *attributes; /* those allowed besides the global ones, separated by spaces */
};

/* Never NULL: all other names share one element with the trait HTML_UNKNOWN. */
const struct html_element *html_element_named(struct bytes name);

static inline bool html_element_is(const struct html_element *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}
