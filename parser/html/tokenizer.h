/* Splits HTML into text and tags much as a browser does, in linear time and without allocating. Comments,
 * doctypes and processing instructions are skipped. Every view points into the input, undecoded. */
#pragma once

#include "parser/html/elements.h"

enum html_token_kind {
    HTML_TEXT,
    HTML_START,
    HTML_END,
};

struct html_token {
    enum html_token_kind kind;
    struct bytes source; /* all of it */
    const struct html_element *element;
    struct bytes attributes;
    struct bytes raw; /* the content of a raw element, which is one token with its end tag */
    bool self_closing;
};

struct html_tokenizer {
    struct bytes rest;
    bool raw_end_missing; /* so that the search for one fails only once */
};

bool html_next_token(struct html_tokenizer *tokenizer, struct html_token *token);

struct html_attribute {
    struct bytes name, value;
};

bool html_next_attribute(struct bytes *attributes, struct html_attribute *attribute);

/* The first of that name; NULL data if there is none. */
struct bytes html_attribute_value(const struct html_token *token, struct bytes name);
