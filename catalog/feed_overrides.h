/* Discovery and the schedule are right for nearly every feed. For the rest, an admin can say what holds in
 * their place. */
#pragma once

#include "storage/command.h"

/* Each value counts only if its flag is set, and "" or 0 goes back to the usual rule. ERROR_NOT_FOUND, or
 * ERROR_CONFLICT for a private feed's hub or topic. */
struct feed_override_command {
    uint64_t feed;
    bool has_hub, has_topic, has_interval, has_keep;
    const char *hub, *topic;
    int64_t interval;
    int64_t keep; /* 0 is for ever, so here it is a negative value that goes back to the usual rule */
};
extern const struct command_type feed_override_command_type;
