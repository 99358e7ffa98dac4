/* Hashes of a field's source, from which edits are detected and missing ids derived. The store keeps what
 * follows from them, so all of this is frozen: a change would replay every item. */
#pragma once

#include "base/buffer.h"

/* Chains onto `seed`. White space at the ends, the kind of line end, and https for http make no difference.
 */
uint64_t print_text(struct buffer *scratch, struct bytes source, uint64_t seed);

uint64_t print_number(uint64_t number, uint64_t seed);

/* Never 0. */
uint32_t print_shorten(uint64_t print);
