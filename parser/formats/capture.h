/* Gathers the content of one XML element as a field's source. Child elements are written out as HTML, whether
 * they are XHTML or HTML that someone forgot to escape. A zeroed capture is ready. */
#pragma once

#include "parser/html/convert.h"
#include "parser/xml/parser.h"

struct capture {
    struct buffer source, scratch;
    enum text_format format;
    bool keeps_markup; /* otherwise only the text of children counts */
    bool is_xhtml;     /* so even text outside any child is not markup */
    bool is_base64;
    bool has_children;
    bool is_wrapped; /* in the div that Atom asks for, which is no part of the content */
    size_t depth;
};

void capture_value(struct capture *capture);

/* The element's `type` and `mode` override `format`. */
void capture_prose(struct capture *capture, const struct xml_element *element, enum text_format format);

/* `base` is empty unless an xml:base inside the field has changed it. */
void capture_start(struct capture *capture, const struct xml_element *element, struct bytes base);
void capture_end(struct capture *capture, struct bytes name);
void capture_text(struct capture *capture, struct bytes text);

/* Lasts until the next capture. */
struct text capture_result(struct capture *capture, struct bytes base);

void capture_free(struct capture *capture);
