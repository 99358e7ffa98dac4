/* Whether publishers can verify an address by DNS: its reverse name must lead back to it. */
#pragma once

#include "net/address.h"

struct host_name {
    char text[256];
};

/* Blocks on the system's resolver. Gives the name, or fails with a sentence that says which record to add. */
bool rdns_confirm(const struct address *address, struct host_name *name, struct error *error);
