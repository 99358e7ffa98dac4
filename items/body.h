/* An item's members as the store keeps them: a byte that names the compression, then the data. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

struct bytes body_pack(struct arena *arena, struct bytes members);

/* Adds the members, which are `size` bytes. False if the body is damaged. */
bool body_unpack(struct buffer *out, struct bytes body, size_t size);
