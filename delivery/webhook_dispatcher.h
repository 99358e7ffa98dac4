/* Delivers to webhooks. Each that this node owns has a courier, and one thread gives the couriers their
 * turns. A turn never waits, so a dead endpoint holds up nothing but its own courier. */
#pragma once

#include "delivery/internal.h"

struct depot *depot_start(struct delivery *delivery);

/* Attempts in flight get a moment to finish. Those that do not are made again after the next start. */
void depot_stop(struct depot *depot);
