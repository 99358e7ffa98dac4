/* A list of feeds that is kept by hand is easier as plain text than as OPML: one address a line. This reads
 * such a list as editors and spreadsheets save it. Pure. */
#pragma once

#include "parser/opml.h"

enum {
    PLAIN_LIST_MAX_LINES = 1000 * 1000,
};

/* `text` is UTF-8. Each line that is not blank or a # comment becomes an outline, which the caller checks.
 * Fails with ERROR_INVALID if no line is an address, or with ERROR_TOO_LARGE. */
bool plain_list_read(struct arena *arena, struct bytes text, struct opml *list, struct error *error);
