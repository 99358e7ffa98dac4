/* Every route of the server in one table, which server_start() hands to the HTTP core. */
#pragma once

#include "server/http/route.h"

extern const struct route routes[];
extern const size_t route_count;
