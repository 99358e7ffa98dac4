/* To detect an edit, or to derive a missing id, tidings hashes a field's text as the publisher wrote it.
 * Stores hold these fingerprints, so the functions must never change: every stored item would look edited. */
#pragma once

#include "base/buffer.h"

/* Pass another fingerprint as `seed` to combine the two. White space at the ends, the kind of line end, and
 * https versus http do not affect the result. */
uint64_t fingerprint_text(struct buffer *scratch, struct bytes source, uint64_t seed);

uint64_t fingerprint_number(uint64_t number, uint64_t seed);

/* What to add to a field's fingerprint for a detail that parser 2 did not read, such as a picture's
 * description. It leaves the low half alone, by which earlier parsers' items are compared. 0 for no text. */
uint64_t fingerprint_detail(struct buffer *scratch, struct bytes source, uint64_t seed);
