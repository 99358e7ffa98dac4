/* Each kind of record is managed by one command with actions, such as `webhook add`. This is what those
 * commands share. */
#pragma once

#include "cli/client/remote.h"

struct action {
    const char *name;     /* NULL ends a list */
    size_t operand_count; /* after its name */
    bool (*run)(struct remote *remote);
};

/* Runs the action that the first operand names. `usage` is the error if none fits. */
bool records_run_action(struct remote *remote, const struct action *actions, const char *usage);

/* The path of the record that the second operand names, and then `rest`. */
const char *records_path(struct remote *remote, const char *collection, const char *rest);

/* Sends `body` and releases it. Gives the reply as remote_call() does. A NULL `body` is an earlier failure.
 */
json_t *records_send(struct remote *remote, const char *method, const char *target, json_t *body);

/* Prints `record`, as JSON with --json and else by `print`, and releases it. False if it is NULL. */
bool records_show(struct remote *remote, json_t *record, void (*print)(json_t *record));

/* A `print` for any record: one line for each field that has a value. */
void records_print_fields(json_t *record);

/* Prints all pages of the list called `name`: with --json as one object, else by `print`. */
bool records_list(struct remote *remote, const char *target, const char *name,
                  void (*print)(json_t *records));

/* Deletes the record that the second operand names. Prints "SAID ID.", or with --json {"MEMBER": ID}. */
bool records_remove(struct remote *remote, const char *target, const char *member, const char *said);
