/* The content of an XML element may be text, escaped HTML, base64 or child elements. A capture collects it
 * into one string, writing child elements out as HTML. A zeroed capture is ready, and owns its buffers. */
#pragma once

#include "parser/html/convert.h"
#include "parser/xml/parser.h"

struct capture {
    struct buffer source, scratch;
    enum text_format format;
    bool keeps_markup; /* otherwise only the text of children counts */
    bool is_xhtml;     /* so text outside any child must be escaped too */
    bool is_base64;
    bool has_children;
    bool is_wrapped; /* in the div that Atom asks for, which is no part of the content */
    size_t depth;
};

/* Starts to capture a bare value, such as a date: the tags of any children are dropped. */
void capture_value(struct capture *capture);

/* Starts to capture text that may hold markup. The element's `type` and `mode` attributes override `format`.
 */
void capture_prose(struct capture *capture, const struct xml_element *element, enum text_format format);

/* These take the XML events inside the element. `base` is empty unless an xml:base there has changed it. */
void capture_start(struct capture *capture, const struct xml_element *element, struct bytes base);
void capture_end(struct capture *capture, struct bytes name);
void capture_text(struct capture *capture, struct bytes text);

/* The result is valid until the next capture starts. */
struct field_text capture_result(struct capture *capture, struct bytes base);

void capture_free(struct capture *capture);
