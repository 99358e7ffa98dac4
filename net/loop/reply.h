/* A reply outlives its libcurl handle, and is freed by whoever last works on it. This holds its body, and
 * copies of the headers that callers need. One thread at a time. */
#pragma once

#include "net/client.h"
#include "net/loop/download.h"
#include "net/loop/proxy.h"

#include <curl/curl.h>

struct reply {
    struct net_reply public;
    struct download body;
    struct arena arena;
    enum proxy_fault proxy_fault;
};

struct reply *reply_create(struct download_budgets *budgets);

void reply_read_headers(struct reply *reply, CURL *easy, int64_t longest_wait);
