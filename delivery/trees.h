/* The trees that hold webhooks, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define DELIVERY_TREES(X)                                                                                    \
    /* id -> webhook */                                                                                      \
    X(webhooks, "webhooks")                                                                                  \
    /* webhook -> the body that awaits its acknowledgement */                                                \
    X(webhook_batches, "webhook_batches")

DELIVERY_TREES(TREE_DECLARE)
