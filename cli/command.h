/* The commands of the program. Each describes itself in one record, from which its help, its manual page and
 * the parsing of its arguments all follow. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,       /* a wrong argument or setting */
    STATUS_UNREACHABLE, /* the server did not answer, or asks to try again */
    STATUS_DENIED,      /* the token is missing, wrong or too weak */
};

struct flag {
    const char *name;
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
};

/* One run of a command. */
struct invocation {
    const struct command *command;
    struct given_flag {
        const char *name;
        const char *value; /* "" for a flag that takes none */
    } * flags;
    size_t flag_count;
    const char **operands;
    size_t operand_count;

    struct arena arena; /* lasts as long as the command runs */
    struct error error; /* if set, it is printed when the command returns */
};

enum {
    COMMAND_FLAG_LISTS = 2,
};

struct remote;

struct command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    size_t least_operands, most_operands;
    const char *summary;
    const char *description;
    const char *examples;                         /* one a line */
    const struct flag *flags[COMMAND_FLAG_LISTS]; /* each list ends with a flag that has no name */
    bool takes_settings;                          /* every setting is a flag too */

    /* One of the two. A client of the API also takes remote_flags, is handed a connection, and fails by
     * returning false. */
    enum status (*run)(struct invocation *invocation);
    bool (*run_remotely)(struct remote *remote);
};

/* In the order of the help, and then NULL. */
extern const struct command *const commands[];

extern const struct command serve_command, check_command, parse_command, add_command, remove_command,
    list_command, items_command, follow_command, why_command, import_command, export_command, token_command,
    backup_command, help_command;

/* NULL, with an error that suggests the nearest name, if there is none. */
const struct command *command_find(const char *name, struct error *error);

/* Sorts `arguments`, which end with NULL, into the command's flags and operands. */
bool invocation_read(struct invocation *invocation, char **arguments);

/* The last value that the flag was given, or NULL. */
const char *invocation_flag(const struct invocation *invocation, const char *name);
