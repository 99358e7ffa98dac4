/* Knows the pages that bot protection serves in place of what was asked for. Pure. */
#pragma once

#include "base/bytes.h"

/* "a Cloudflare challenge" or the like; NULL if it is none. `cf_mitigated` is that header's value. */
const char *challenge_recognise(const char *cf_mitigated, struct bytes body);
