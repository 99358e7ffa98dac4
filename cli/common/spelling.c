#include "cli/common/spelling.h"

#include "base/memory.h"

enum {
    LONGEST_NAME = 63,
    MOST_TYPOS = 2,
};

/* Levenshtein distance, computed in one row of the matrix. */
static size_t edit_distance(struct bytes typed, struct bytes name)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= LONGEST_NAME; j++)
        row[j] = j;
    for (size_t i = 0; i < typed.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < name.size; j++) {
            size_t replaced = diagonal + (ascii_lower(typed.data[i]) != name.data[j]);
            diagonal = row[j + 1];
            row[j + 1] = LESSER(replaced, LESSER(row[j], diagonal) + 1);
        }
    }
    return row[name.size];
}

bool spelling_matches(struct spelling *spelling, const char *name)
{
    if (bytes_equal(spelling->typed, bytes_of(name)))
        return true;
    size_t distance = edit_distance(spelling->typed, bytes_take(bytes_of(name), LONGEST_NAME));
    if (distance <= MOST_TYPOS && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = name;
        spelling->distance = distance;
    }
    return false;
}

void spelling_suggest(const struct spelling *spelling, const char *prefix, struct error *error)
{
    if (spelling->nearest)
        error_set(error, error->code, "%s; did you mean %s%s?", error->detail, prefix, spelling->nearest);
}
