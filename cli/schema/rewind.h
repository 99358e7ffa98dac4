/* After the clock has gone back, the times that several folders have stored lie in the future. This notices
 * that, and starts their jobs that rewind them (see catalog/rewind.h). */
#pragma once

#include "storage/command.h"

/* For the schema's periodic work. */
bool rewind_step(struct store *store);

/* It has no fields. */
extern const struct command_type rewind_command_type;
