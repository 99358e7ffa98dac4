/* libxml2 reads references, CDATA sections and all beyond ASCII a character at a time, and an article is
 * little else. So the text that follows a start tag bypasses it, as far as that text is plainly well-formed.
 * libxml2 gets all the rest, and so still finds every fault, though on other line numbers. */
#pragma once

#include "base/buffer.h"

struct xml_bypass {
    struct bytes unread, unscanned; /* both run to the document's end */
    struct bytes gap;               /* the next stretch that libxml2 does not get; NULL data until found */
    size_t scanned, started;        /* start tags that were found here, and that libxml2 has reported */
    struct buffer queue;            /* decoded texts that wait for their elements, as libxml2 reads ahead */
    size_t taken;                   /* bytes at the queue's start that were handed out; a read drops them */
};

/* The text is valid UTF-8. */
struct xml_bypass xml_bypass_of(struct bytes text);

/* Leaves nothing out, for a reading whose fault is shown with its line number. */
struct xml_bypass xml_bypass_none(struct bytes text);

/* Gives libxml2's next input, which is less than `size` only at the end. */
size_t xml_bypass_read(struct xml_bypass *bypass, char *out, size_t size);

/* Call it for each element that libxml2 starts. It gives the text that was left out after that tag, which is
 * valid until the next read. */
struct bytes xml_bypass_next_element(struct xml_bypass *bypass);

void xml_bypass_free(struct xml_bypass *bypass);
