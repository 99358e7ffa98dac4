/* Several outlets tell one story under one title, and each may add its name. This reduces a title to what
 * they have in common. Pure.
 *
 * The index keeps what this file computes: a change to it needs a new SEARCH_VERSION. */
#pragma once

#include "base/bytes.h"

/* Of the inside of a stored JSON string: a hash of its words, without a last part such as " - Publisher". 0
 * for a title so short that two stories could share it. */
uint64_t story_hash(struct bytes escaped_title);
