#include "catalog/subscription.h"

const char *const tier_names[TIERS] = {[TIER_FREE] = "free", [TIER_PRO] = "pro", [TIER_TEAM] = "team"};
