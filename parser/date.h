/* Feeds write dates in RFC 822, ISO 8601 and countless misspellings of both, in many languages. This reads
 * them all, which strptime() and curl_getdate() do not. Any thread may call. */
#pragma once

#include "base/bytes.h"

/* False if the text cannot be read with certainty. A date without a zone is UTC. */
bool date_parse(struct bytes text, int64_t *instant);

/* What tells where a feed is from. Either may be empty. */
struct date_locale {
    struct bytes language, url;
};

/* Some zone names mean one thing in India and another in Ireland. Reads a date that has such a name as it is
 * meant there; false for any other date, or if the locale does not tell. */
bool date_parse_local(struct bytes text, const struct date_locale *locale, int64_t *instant);

/* False for the years of other calendars, such as the Persian 1404 or the Thai 2569, and for the days that
 * programs print when they have no date. */
bool date_is_plausible(int64_t instant);
