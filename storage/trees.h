/* The trees that storage itself needs, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define STORAGE_TREES(X)                                                                                     \
    /* a name -> one record, such as the format */                                                           \
    X(meta, "meta")                                                                                          \
    /* id -> job */                                                                                          \
    X(jobs, "chores")                                                                                        \
    /* queue, hash of the host, due, id */                                                                   \
    X(due_work, "work")                                                                                      \
    /* queue, hash of the host -> host queue */                                                              \
    X(host_queues, "lanes")                                                                                  \
    /* queue, due, hash of the host */                                                                       \
    X(host_queues_due, "lanes_due")

STORAGE_TREES(TREE_DECLARE)
