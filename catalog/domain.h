/* What an admin has ruled for a domain and all below it, or for an IP address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DOMAIN_RATE_UNSET (-1.0)

struct domain {
    const char *name; /* a canonical host */
    bool blocked;
    bool browser_agent;
    bool browser_retry;
    uint64_t connections; /* 0: host-connections applies */
    double rate;          /* 0: no limit; DOMAIN_RATE_UNSET: host-rate applies */
};
