/* What the files of subscriber/ share. It does not change once it is started. */
#pragma once

#include "subscriber/subscriber.h"

struct websub {
    struct websub_options options;
    struct signatures *signatures;
    struct dispatcher *requests, *timers;
};
