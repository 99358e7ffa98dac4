/* Item text is most of the store, so it is compressed. A body is an item's serialised fields (`members` in
 * `struct entry`) as the store keeps them: a byte that names the compression, then the data. Any thread may
 * call. */
#pragma once

#include "base/arena.h"

struct bytes body_pack(struct arena *arena, struct bytes members);

/* Writes the serialised fields, which are `size` bytes. False if the body is damaged. */
bool body_unpack(char *out, size_t size, struct bytes body);
