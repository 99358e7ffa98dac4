/* The trees that storage itself needs, each with its key and its value. The quoted names are in the file
 * format. */
#pragma once

#include "storage/tree.h"

#define STORAGE_TREES(X)                                                                                     \
    /* a name -> one record, such as the format */                                                           \
    X(meta, "meta")                                                                                          \
    /* id -> job */                                                                                          \
    X(jobs, "chores")                                                                                        \
    /* kind, hash of the host, due, id */                                                                    \
    X(due_work, "work")                                                                                      \
    /* kind, hash of the host -> host queue */                                                               \
    X(host_queues, "lanes")                                                                                  \
    /* kind, due, hash of the host */                                                                        \
    X(host_queues_due, "lanes_due")

STORAGE_TREES(TREE_DECLARE)
