/* What the load generator sends: whole HTTP requests, made before the clock starts as far as memory allows.
 *
 *   targets=FILE  a line each: "PATH SECRET" for signed pushes, in random order; "PATH" for GETs, in turn
 *   token=T       for GETs
 *   entries=1 least=2000 most=least seed=1    each push's entries, and their sizes in bytes
 *   ahead=N       how many to make beforehand
 *   repeat=1      send those again and again, and make no others */
#pragma once

#include "base/buffer.h"

struct requests;

struct requests *requests_new(char **arguments);
void requests_free(struct requests *requests);

/* Numbers must come in order. The result may lie in `scratch`. */
struct bytes requests_get(struct requests *requests, uint64_t number, struct buffer *scratch);
