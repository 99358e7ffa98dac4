/* A name for "the server on this data folder". /healthz shows it, which is how `tidings check` tells that the
 * public URL leads here and not to another tidings. A copy of the folder has another name. It is no secret.
 */
#pragma once

#include "base/arena.h"

const char *instance_name(struct arena *arena, const char *data);
