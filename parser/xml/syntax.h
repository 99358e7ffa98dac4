/* A feed's root element may follow junk, such as a script's warnings, that libxml2 would reject. This
 * finds the root and the doctype without libxml2, and scans XML names for the repair. Results are views
 * into the text. */
#pragma once

#include "base/bytes.h"

/* A name with its prefix, if it has one; empty if `rest` starts with none. */
struct bytes xml_take_name(struct bytes *rest);

bool xml_continues_name(char c);
struct bytes xml_local_name(struct bytes name);

/* The names that a root may have, in any case and with any prefix, separated by spaces. */
struct xml_roots {
    const char *anywhere; /* even after other elements, such as a script's warnings */
    const char *first;    /* only as the first element */
    bool inside_page;     /* even inside an HTML page, as a browser's XML viewer has it */
};

struct xml_prolog {
    struct bytes from_root; /* the document from its root element on */
    struct bytes subset;    /* the declarations inside the doctype */
    bool has_junk;
};

bool xml_find_root(struct bytes text, const struct xml_roots *roots, struct xml_prolog *prolog);

/* Takes the next comment, quoted string or other byte of a doctype. */
struct bytes xml_take_doctype_piece(struct bytes *rest);

enum xml_tag {
    XML_TAG_NONE, /* the text ends first */
    XML_TAG_START,
    XML_TAG_EMPTY,
    XML_TAG_END,
};

/* Takes all up to the end of the next tag, at which `*tag` starts. This is exact as far as the XML is
 * well-formed, which is as far as libxml2 reads. */
enum xml_tag xml_next_tag(struct bytes *rest, struct bytes *tag);
