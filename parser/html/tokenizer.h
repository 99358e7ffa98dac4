/* Splits HTML into text and tags much as a browser does, in linear time and without allocating. Comments,
 * doctypes and processing instructions are skipped. Every view points into the input, undecoded.
 *
 * This is written by hand because Debian 12's C parsers cannot take a stranger's HTML: libxml2's knows
 * only HTML 4 and loses deeply nested text, and gumbo takes time that is quadratic in the depth. */
#pragma once

#include "parser/html/elements.h"

enum html_token_kind {
    HTML_TEXT,
    HTML_START,
    HTML_END,
};

struct html_token {
    enum html_token_kind kind;
    struct bytes source; /* the token's whole text */
    const struct html_element *element;
    struct bytes attributes;
    struct bytes raw; /* the content of a raw element, which is one token with its end tag */
    bool self_closing;
    /* The attributes that are asked of every tag, noted while its end is sought. */
    bool is_hidden;
    struct bytes classes, style;
};

struct html_tokenizer {
    struct bytes rest;
    bool raw_end_missing; /* a search for a raw end tag failed; repeating it would be quadratic */
};

bool html_next_token(struct html_tokenizer *tokenizer, struct html_token *token);

struct html_attribute {
    struct bytes name, value;
};

bool html_next_attribute(struct bytes *attributes, struct html_attribute *attribute);

/* The first of that name; NULL data if there is none. */
struct bytes html_attribute_value(const struct html_token *token, struct bytes name);
