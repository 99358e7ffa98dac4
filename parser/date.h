/* Feeds write dates in RFC 822, ISO 8601 and countless misspellings of both, in many languages. This reads
 * them all, which strptime() and curl_getdate() do not. Any thread may call. */
#pragma once

#include "base/bytes.h"

/* False if the text cannot be read with certainty. A date without a zone is UTC. */
bool date_parse(struct bytes text, int64_t *instant);
