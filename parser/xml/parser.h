/* Many feeds are not well-formed XML. This gives the start, end and text events of a document all the
 * same: libxml2 reads it strictly, and if that fails it is repaired and read again. libxml2 never sees the
 * doctype, so it loads and expands nothing. Any thread may call, after xml_setup(). */
#pragma once

#include "base/error.h"
#include "parser/text/repairs.h"
#include "parser/xml/syntax.h"

/* Its strings are valid during the callback only, except `uri`, which lasts until the document ends. */
struct xml_element {
    struct bytes name;        /* without the prefix */
    const char *prefix, *uri; /* may be NULL */
    size_t attribute_count;
    const unsigned char **attributes;
    uint64_t outer_namespaces; /* a hash of the declarations in force around it */
};

struct xml_attribute {
    struct bytes name, value;
    const char *prefix, *uri;
};

struct xml_attribute xml_attribute_at(const struct xml_element *element, size_t index);

/* An attribute's trimmed value, by its name in any case. An attribute without a prefix is preferred. NULL
 * data if there is none. */
struct bytes xml_attribute(const struct xml_element *element, struct bytes name);

struct xml_handler {
    void (*start)(void *context, const struct xml_element *element);
    void (*end)(void *context, struct bytes name);
    void (*text)(void *context, struct bytes text);
    void (*restart)(void *context); /* forget all so far: the repaired document follows */
    /* May be NULL. Gives the text to read in the place of the document, or of the repaired one. */
    struct bytes (*abridge)(void *context, struct bytes text);
};

/* The text is valid UTF-8. Fails with ERROR_TOO_LARGE or ERROR_INVALID. */
bool xml_parse(const struct xml_prolog *prolog, size_t max_nesting, const struct xml_handler *handler,
               void *context, struct repairs *repairs, struct error *error);

void xml_setup(void);
