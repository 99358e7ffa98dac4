/* "Did you mean ...?" for a mistyped command, flag or setting. Compare the typed name with each known one
 * by spelling_matches(), which remembers the nearest. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct spelling {
    struct bytes typed;
    const char *nearest; /* NULL while no name has come close */
    size_t distance;
};

/* Whether `name` is exactly what was typed. */
bool spelling_matches(struct spelling *spelling, const char *name);

/* Adds "; did you mean PREFIXNAME?" to the error, if a name came close. */
void spelling_suggest(const struct spelling *spelling, const char *prefix, struct error *error);
