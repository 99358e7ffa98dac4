/* Dates in every spelling that feeds use. Pure. */
#pragma once

#include "base/bytes.h"

/* False if the text cannot be read with certainty. A date without a zone is UTC. */
bool date_parse(struct bytes text, int64_t *instant);
