#include "tests/bench/tools/options.h"

#include "base/memory.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

const char *option_text(char **arguments, const char *name)
{
    for (; *arguments; arguments++) {
        struct bytes value = bytes_of(*arguments);
        if (bytes_equal(bytes_cut(&value, '='), bytes_of(name)))
            return value.data;
    }
    return NULL;
}

uint64_t option_number(char **arguments, const char *name, uint64_t otherwise)
{
    const char *text = option_text(arguments, name);
    uint64_t number = otherwise;
    if (text && !bytes_to_number(bytes_of(text), &number))
        errx(2, "%s must be a whole number, not %s", name, text);
    return number;
}

struct lines option_lines(char **arguments, const char *name)
{
    const char *path = option_text(arguments, name);
    FILE *file = path ? fopen(path, "r") : NULL;
    struct lines read = {0};
    size_t capacity = 0;
    ssize_t size = file ? getdelim(&read.text, &capacity, '\0', file) : -1;
    if (size <= 0)
        errx(2, "%s must name a file that is not empty", name);
    fclose(file);

    read.lines = memory_zeroed((size_t)size * sizeof *read.lines);
    char *rest = NULL;
    for (char *line = strtok_r(read.text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        read.lines[read.count++] = line;
    return read;
}

void lines_free(struct lines *lines)
{
    free(lines->lines);
    free(lines->text);
}
