/* jansson reads a whole text into a tree and rejects it for one fault. This splits JSON into its members
 * or elements without parsing them, so that jansson gets one item at a time: memory stays small, and
 * damage to one item loses no other. */
#pragma once

#include "parser/text/repairs.h"

#include <jansson.h>

struct json_piece {
    struct bytes name; /* as written; empty in an array */
    struct bytes value;
    size_t depth;  /* of the nesting inside it */
    size_t values; /* roughly how many it holds */
    bool complete; /* false if the text ends inside it */
};

/* Takes the next member or element. `rest` starts inside an object or array; at the end it is left on the
 * closing bracket, or is empty if there is none. */
bool json_next_piece(struct bytes *rest, struct json_piece *piece);

/* Parses one value, after mending it if need be. NULL if that does not help; else the caller releases it. */
json_t *json_load_piece(struct bytes value, struct repairs *repairs);
