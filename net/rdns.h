/* Publishers check who a crawler is by forward-confirmed reverse DNS: the name of its address must resolve
 * back to that address. This tells an admin whether the check would pass. Any thread that may block may call.
 */
#pragma once

#include "net/address.h"

struct host_name {
    char text[256];
};

/* Blocks on the system's resolver. Gives the name, or fails with a sentence that says which record to add. */
bool rdns_confirm(const struct address *address, struct host_name *name, struct error *error);
