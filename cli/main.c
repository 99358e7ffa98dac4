#include "cli/client/remote.h"
#include "cli/common/terminal.h"
#include "cli/help.h"
#include "cli/subcommands.h"

#include <errno.h>

static bool asks_for_help(char **arguments)
{
    for (; *arguments && !string_equal(*arguments, "--"); arguments++)
        if (string_equal(*arguments, "--help") || string_equal(*arguments, "-h"))
            return true;
    return false;
}

static enum status run(struct invocation *invocation, char **arguments)
{
    if (!arguments[0]) {
        help_print_overview(stderr);
        return STATUS_USAGE;
    }
    if (string_equal(arguments[0], "--version")) {
        puts("tidings " TIDINGS_VERSION);
        return STATUS_OK;
    }
    if (arguments[0][0] == '-' && asks_for_help(arguments)) {
        help_print_overview(stdout);
        return STATUS_OK;
    }
    invocation->command = command_find(arguments[0], &invocation->error);
    if (!invocation->command)
        return STATUS_USAGE;
    if (asks_for_help(arguments)) {
        help_print_command(invocation->command);
        return STATUS_OK;
    }
    if (!invocation_read(invocation, arguments + 1))
        return STATUS_USAGE;
    const struct subcommand *command = invocation->command;
    return command->run ? command->run(invocation) : remote_run(invocation, command->run_remotely);
}

int main(int count, char **arguments)
{
    struct invocation invocation = {0};
    enum status status = run(&invocation, count ? arguments + 1 : arguments);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_OK) {
        error_set(&invocation.error, ERROR_SYSTEM, "cannot write the output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    if (status != STATUS_OK && invocation.error.code) {
        terminal_line(stderr, "tidings: %s", invocation.error.detail);
        if (status == STATUS_USAGE)
            terminal_line(stderr, "See 'tidings help%s%s'.", invocation.command ? " " : "",
                          invocation.command ? invocation.command->name : "");
    }
    arena_free(&invocation.arena);
    return (int)status;
}
