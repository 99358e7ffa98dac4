/* Feeds often omit an attachment's type, and write its size and duration loosely. This makes usable values
 * of them. */
#pragma once

#include "base/bytes.h"

/* A guess from the file name; application/octet-stream if there is none to make. */
struct bytes media_type_of(struct bytes url);

/* Both give 0 for what they cannot read. A duration is "3723", "62:03" or "1:02:03". */
int64_t media_size(struct bytes text);
int64_t media_seconds(struct bytes text);

/* A place in a recording, such as "1:02:03.500"; -1 if it cannot be read. */
int64_t media_milliseconds(struct bytes text);

/* Whether a picture's address shows it to be someone's avatar. */
bool media_is_avatar(struct bytes url);
