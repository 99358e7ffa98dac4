/* Turns the program's arguments into a command to run, with its flags and operands. A mistyped name gets a
 * suggestion. */
#pragma once

#include "cli/common/subcommand.h"

/* Every command, in the order that help lists them, and then NULL. */
extern const struct subcommand *const commands[];

/* NULL, with an error that suggests the nearest name, if there is none. */
const struct subcommand *command_find(const char *name, struct error *error);

/* Sorts `arguments`, which end with NULL, into the command's flags and operands. */
bool invocation_read(struct invocation *invocation, char **arguments);
