/* Reads a webhook's settings from a request's body. What is wrong is left in the request's error, as in
 * input.h. */
#pragma once

#include "delivery/webhooks.h"
#include "server/api/filters.h"

/* Stands for the secret part of a chat's address, where that is shown. */
#define HIDDEN_PATH "/…"

extern const struct filter_form webhook_filter_form;

/* Fills in a command that has its `id` and `token`. `current` is the webhook that it changes, or zeroed. */
void webhook_input_read(struct request *request, struct txn *txn, const struct webhook *current,
                        struct webhook_command *command);

/* Reads only what shapes a message, and checks it in the same way. The target gets a made-up URL. */
void webhook_input_read_wording(struct request *request, struct webhook_target *target);
