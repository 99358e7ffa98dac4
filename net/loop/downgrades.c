#include "net/loop/downgrades.h"

#include "base/clock.h"
#include "base/url/url.h"

#define REMEMBERED DAY

void downgrades_add(struct downgrades *downgrades, const char *url, int64_t now)
{
    uint64_t origin = bytes_hash(url_authority(url), 0);
    downgrades->slots[origin % DOWNGRADE_SLOTS] = (struct downgrade){origin, now + REMEMBERED};
}

bool downgrades_have(const struct downgrades *downgrades, const char *url, int64_t now)
{
    uint64_t origin = bytes_hash(url_authority(url), 0);
    const struct downgrade *slot = &downgrades->slots[origin % DOWNGRADE_SLOTS];
    return slot->origin == origin && slot->until > now;
}
