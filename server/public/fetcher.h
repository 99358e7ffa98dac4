/* For publishers: who is fetching their feed, and the addresses that it comes from. */
#pragma once

struct request;

void fetcher_page(struct request *request);
void fetcher_ip_list_text(struct request *request);
void fetcher_ip_list_json(struct request *request);
