/* LMDB trusts its file, so a bit that a disk has flipped would be served as the truth. Every value is
 * therefore stored behind a seal of two checksums. The first covers the tree, the key and the value's size,
 * so a search can trust the keys that it passes without reading their values. The second covers all that and
 * the value. These functions are pure. For the files of storage/. */
#pragma once

#include "base/arena.h"
#include "storage/tree.h"

enum {
    KEY_CHECK_SIZE = 2,
    SEAL_SIZE = KEY_CHECK_SIZE + 4,
};

/* `tag` stands for the tree. `out` has room for the seal and the value. */
void seal_write(char *out, uint64_t tag, struct row row);

/* In all of these, the row's value starts with its seal. */

bool seal_fits_key(uint64_t tag, struct row row);

/* Only for a row whose key fits, since its size cannot be trusted otherwise. */
bool seal_fits_value(uint64_t tag, struct row row);

/* Both at once. */
bool seal_fits(uint64_t tag, struct row row);

/* The second checksum. */
uint32_t seal_checksum(struct row row);

/* If one flipped bit explains the damage, these put a copy without it in the row's place. The first is for a
 * key that does not fit. The second is for a value that does not, and gives up on a large one. */
bool seal_mend_key(struct arena *arena, uint64_t tag, struct row *row);
bool seal_mend_value(struct arena *arena, uint64_t tag, struct row *row);
