/* An output's readers should not have to poll it, so tidings is the WebSub hub of its own outputs. A reader's
 * subscription there is called a registration. It is a webhook that expires, and the same senders serve it.
 *
 * A request to subscribe or unsubscribe is stored as a registration of its own before it is answered. So its
 * verification survives a crash, and any node can make it. Until then, the registration that it would renew
 * or end stays as it is. */
#pragma once

#include "base/clock.h"
#include "delivery/webhooks.h"

#define HUB_LONGEST_REGISTRATION (10 * DAY)

enum {
    /* For one output: its registrations, and the requests that await verification. No caller gets more than
     * its share of either (shares.h). Behind a proxy all callers look alike, so each callback's host has a
     * limit too. */
    HUB_MAX_REGISTRATIONS = 400,
    HUB_MAX_HOST_REGISTRATIONS = 100,
    HUB_MAX_REQUESTS = 1000,
    HUB_MAX_HOST_REQUESTS = 200,
    HUB_MAX_SECRET = 199,
    HUB_MAX_VERIFY_TOKEN = 1024,
};

/* Stores a request to subscribe or unsubscribe. ERROR_NOT_FOUND without the output; ERROR_OVERLOADED. */
struct hub_intent_command {
    const char *callback, *username, *password;
    struct registration registration;
};
extern const struct command_type hub_intent_command_type;

/* The output's active registrations. Any thread may call. */
size_t hub_count_registrations(struct txn *txn, uint64_t output);

/* Inside a command: carries out a request that its callback has confirmed. */
void hub_grant(struct txn *txn, struct webhook *request);
