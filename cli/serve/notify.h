/* systemd starts dependent services only once this one says that it is ready. This sends such a notice: one
 * datagram to the socket that NOTIFY_SOCKET names. */
#pragma once

#include "base/log.h"

bool notify_has_manager(void);

/* `state` is such as "READY=1". Does nothing where no service manager is listening. */
void notify_manager(const struct log *log, const char *state);
