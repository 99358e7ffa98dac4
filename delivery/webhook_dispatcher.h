/* Delivers to webhooks. Each that this node owns has a sender, and one thread gives the senders their
 * turns. A turn never waits, so a dead endpoint holds up nothing but its own sender. */
#pragma once

#include "delivery/internal.h"

struct webhook_dispatcher *webhook_dispatcher_start(struct delivery *delivery);

/* Attempts in flight get a moment to finish. Those that do not are made again after the next start. */
void webhook_dispatcher_stop(struct webhook_dispatcher *dispatcher);
