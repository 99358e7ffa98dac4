/* A command's help, its manual page and the parsing of its arguments must never disagree, so each command
 * describes itself in one record, and all three are made from it. Commands run on the main thread. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The exit status of the process. */
enum status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,       /* a wrong argument or setting */
    STATUS_UNREACHABLE, /* the server did not answer, or asks to try again */
    STATUS_DENIED,      /* the token is missing, wrong or too weak */
};

struct flag {
    const char *name;
    const char *value; /* what help calls its value; NULL if it takes none; [a|b] if it may be left out */
    const char *help;
};

/* One run of a command. */
struct invocation {
    const struct subcommand *command;
    struct given_flag {
        const char *name;
        const char *value; /* "" for a flag that takes none */
        bool is_from_file; /* it was given as @FILE, and `value` is now that file's text */
    } * flags;
    size_t flag_count;
    const char **operands;
    size_t operand_count;

    struct arena arena; /* lasts as long as the command runs */
    struct error error; /* if set, it is printed when the command returns */
};

enum {
    SUBCOMMAND_FLAG_LISTS = 2,
};

struct remote;

struct subcommand {
    const char *name;
    const char *operands; /* as the usage line shows them */
    size_t least_operands, most_operands;
    const char *summary;
    const char *description;
    const char *examples;                            /* one a line */
    const struct flag *flags[SUBCOMMAND_FLAG_LISTS]; /* each list ends with a flag that has no name */
    bool takes_settings;                             /* every setting is a flag too */

    /* Exactly one of these is set. A command with `run_remotely` is a client of the API: it also takes
     * remote_flags, is handed a connection to the server, and returns false to fail. */
    enum status (*run)(struct invocation *invocation);
    bool (*run_remotely)(struct remote *remote);
};

extern const struct subcommand serve_command, check_command, parse_command, add_command, remove_command,
    list_command, items_command, follow_command, why_command, import_command, export_command, webhook_command,
    output_command, token_command, backup_command, compact_command, discover_command, refresh_command,
    status_command, help_command, item_import_command, feed_command, subscriber_command, domain_command,
    hubs_command;

/* The last value that the flag was given, or NULL. */
const char *invocation_flag(const struct invocation *invocation, const char *name);
