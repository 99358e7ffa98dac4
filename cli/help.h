/* Prints help from the tables of commands and settings, so that it cannot fall out of date. `help --json`
 * hands the same tables to scripts/reference, which writes the manual pages. */
#pragma once

#include "cli/common/subcommand.h"

#include <stdio.h>

void help_print_overview(FILE *stream);
void help_print_command(const struct subcommand *command);
