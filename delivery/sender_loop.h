/* Many webhooks must be served at once, and a dead endpoint must delay no other. Each webhook that this node
 * owns has a sender (sender.h). The loop runs the senders' steps on one thread, and no step blocks. A sender
 * that has much of the log to read does that in the pool. */
#pragma once

#include "delivery/internal.h"

struct sender_loop *sender_loop_start(struct delivery *delivery);

/* Attempts in flight get a moment to finish. Those that do not are made again after the next start. */
void sender_loop_stop(struct sender_loop *loop);
