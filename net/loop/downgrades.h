/* A server whose HTTP/2 is broken may act on a request and only then reset the stream. If each request tried
 * HTTP/2 first, that server would get every POST twice. So origins where HTTP/2 has failed are remembered
 * for a while. The table has a fixed size: a newcomer may push another origin out, which then costs that one
 * a further try. One thread at a time; `now` is on the steady clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    DOWNGRADE_SLOTS = 1024,
};

/* It starts zeroed. */
struct downgrades {
    struct downgrade {
        uint64_t origin;
        int64_t until;
    } slots[DOWNGRADE_SLOTS];
};

void downgrades_add(struct downgrades *downgrades, const char *url, int64_t now);
bool downgrades_have(const struct downgrades *downgrades, const char *url, int64_t now);
