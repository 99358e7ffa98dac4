/* Bot protection serves a challenge page in place of the feed. This recognises such pages, so that the
 * error can name the cause. Pure. */
#pragma once

#include "base/bytes.h"

/* "a Cloudflare challenge" or the like; NULL if it is none. `cf_mitigated` is that header's value. */
const char *challenge_recognise(const char *cf_mitigated, struct bytes body);
