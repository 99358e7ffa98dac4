/* For publishers: who is fetching their feed, and the addresses that it comes from. */
#pragma once

#include "net/address.h"

struct request;

struct fetcher_options {
    struct cidr_list published;
    const char *contact_url; /* may be NULL */
    uint64_t host_connections;
    double host_rate;
    int64_t started_at;
};

void fetcher_page(struct request *request);
void fetcher_ip_list_text(struct request *request);
void fetcher_ip_list_json(struct request *request);
