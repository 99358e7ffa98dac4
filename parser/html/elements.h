/* The tokenizer, the sanitiser and the XML repair must agree on what each HTML element is. One table says
 * how an element is parsed, and whether the sanitiser lets it through. */
#pragma once

#include "base/bytes.h"

enum html_trait {
    HTML_ALLOWED = 1 << 0,   /* without this its tags are dropped, but its content stays */
    HTML_HIDDEN = 1 << 1,    /* its content is dropped too */
    HTML_VOID = 1 << 2,      /* has neither content nor an end tag */
    HTML_RAW = 1 << 3,       /* its content is not markup */
    HTML_CODE = 1 << 4,      /* a script or style: without an end tag it takes all the rest */
    HTML_BLOCK = 1 << 5,     /* separates words */
    HTML_IN_HEAD = 1 << 6,   /* does not begin the body */
    HTML_UNKNOWN = 1 << 7,   /* not an element of HTML itself */
    HTML_MATH = 1 << 8,      /* MathML, which is allowed inside `math` */
    HTML_MATH_LEAF = 1 << 9, /* MathML that holds only text */
    HTML_GENERIC = 1 << 10,  /* means only what its class or a script makes of it */
    HTML_MEDIA = 1 << 11,    /* may be loaded lazily */
    HTML_PLAYER = 1 << 12,   /* embeds another page, and becomes a link to it */
    HTML_LISTING = 1 << 13,  /* keeps a class that names its programming language */
    HTML_PLAYBACK = 1 << 14, /* needs controls, since nothing else can start it */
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
    HTML_FORMULA = 1 << 9,
    HTML_RUBY = 1 << 10,
    HTML_READING = 1 << 11, /* of a ruby */
};

struct html_element {
    char name[16];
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
