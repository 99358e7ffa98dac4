/* Help, written from the tables of commands and settings. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *stream);
void help_print_command(const struct command *command);
