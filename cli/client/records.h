/* Tokens, webhooks and outputs are each managed by one command with actions, such as `webhook add`. This is
 * what those commands share. */
#pragma once

#include "cli/client/remote.h"

struct action {
    const char *name;     /* NULL ends a list */
    size_t operand_count; /* after its name */
    bool (*run)(struct remote *remote);
};

/* Runs the action that the first operand names. `usage` is the error if none fits. */
bool records_run_action(struct remote *remote, const struct action *actions, const char *usage);

/* Sends `body` and releases it. Gives the reply as remote_call() does. */
json_t *records_post(struct remote *remote, const char *target, json_t *body);

/* Prints all of /v1/NAME: with --json as one object, else by `print`. */
bool records_list(struct remote *remote, const char *name, void (*print)(json_t *records));

/* Deletes the record that the second operand names. Prints "SAID ID.", or with --json {"MEMBER": ID}. */
bool records_remove(struct remote *remote, const char *collection, const char *member, const char *said);
