/* Looks a typed name up among those that exist, and remembers the nearest in case it was a slip. */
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
