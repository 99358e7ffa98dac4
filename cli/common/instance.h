/* `tidings check` must tell whether the public URL leads to this server or to another tidings. So /healthz
 * shows a name that is derived from the data folder. A copy of the folder has another name. It is no secret.
 */
#pragma once

#include "base/arena.h"

const char *instance_name(struct arena *arena, const char *data);
