/* systemd's readiness protocol: one datagram to the socket that NOTIFY_SOCKET names. */
#pragma once

#include "base/log.h"

/* `state` is such as "READY=1". Does nothing where no service manager is listening. */
void notify_manager(const struct log *log, const char *state);
