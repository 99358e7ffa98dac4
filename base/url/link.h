/* Publishers spell the link to one article in many ways, and add parameters that change on every fetch. This
 * reduces a link to the part that says which article it is. Stores hold the hashes, so a change to the rules
 * makes the links that it affects differ from the stored ones. Any thread may call. */
#pragma once

#include "base/buffer.h"

/* Adds the link without http:// or https://, "www.", a default port, a trailing slash, and tracking or
 * session parameters, and with its host in lower case. Other parameters and the fragment stay. Text that is
 * no http or https URL is added as it is. */
void link_add_comparable(struct buffer *out, struct bytes link);

/* The hash of that. 0 if and only if the link is empty. */
uint64_t link_hash(struct bytes link);
