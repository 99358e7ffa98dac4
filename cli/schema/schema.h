/* All that the store holds and all that can change it, gathered from the folders that own it. */
#pragma once

#include "storage/schema.h"

extern const struct schema tidings_schema;
