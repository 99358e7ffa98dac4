/* Most flags stand for one member of a request, such as --every 6h for "every": 21600. A command lists them
 * in a table, and this turns the flags that were given into JSON. */
#pragma once

#include "cli/client/remote.h"

struct field_flag {
    const char *flag, *member; /* NULL ends a table */

    /* Gives NULL for a failure. A flag that takes no value has no function, and stands for `value`. */
    json_t *(*convert)(struct remote *remote, const struct given_flag *given);
    bool value;
    bool repeats;    /* its values make a list, or join in one object; else only the last one counts */
    bool takes_file; /* @FILE stands for the file's text, and @- for standard input */
};

/* Sets a field back to its default, by the name of its flag. */
#define CLEAR_FLAG                                                                                           \
    {                                                                                                        \
        "clear", "FLAG", "Give what this flag sets its default again. May be repeated."                      \
    }

/* A private feed's credentials: the members of `auth`. */
extern const struct flag auth_flags[];
extern const struct field_flag auth_fields[];

/* The members for the flags of one table, or of two. The caller releases it. NULL for a failure. */
json_t *fields_from_flags(struct remote *remote, const struct field_flag *table,
                          const struct field_flag *more);

json_t *field_as_text(struct remote *remote, const struct given_flag *given);
json_t *field_as_number(struct remote *remote, const struct given_flag *given);
json_t *field_as_seconds(struct remote *remote, const struct given_flag *given); /* from 30m, 6h or 1d */
json_t *field_as_headers(struct remote *remote, const struct given_flag *given); /* one a line */

/* For a function of that kind: fails with "--FLAG takes WHAT", and returns NULL. */
json_t *field_misused(struct remote *remote, const struct given_flag *given, const char *what);

/* Reads a length of time such as 30m, 24h or 2w. */
bool duration_from_flag(const char *given, int64_t *duration);
