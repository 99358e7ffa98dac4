/* The tools' arguments, each NAME=VALUE. */
#pragma once

#include "base/bytes.h"

/* NULL if it was not given. */
const char *option_text(char **arguments, const char *name);
uint64_t option_number(char **arguments, const char *name, uint64_t otherwise);

struct lines {
    char **lines;
    size_t count;
    char *text;
};

/* The lines of the file that the option names. Ends the process if there are none. */
struct lines option_lines(char **arguments, const char *name);
void lines_free(struct lines *lines);
