#include "cli/subcommands.h"

#include "cli/client/remote.h"
#include "cli/common/spelling.h"
#include "cli/settings/settings.h"

const struct subcommand *const commands[] = {
    &serve_command,    &check_command,
    &parse_command,    &status_command,
    &discover_command, &add_command,
    &remove_command,   &list_command,
    &items_command,    &follow_command,
    &why_command,      &refresh_command,
    &import_command,   &item_import_command,
    &export_command,   &webhook_command,
    &output_command,   &token_command,
    &feed_command,     &subscriber_command,
    &domain_command,   &hubs_command,
    &backup_command,   &compact_command,
    &help_command,     NULL,
};

const struct subcommand *command_find(const char *name, struct error *error)
{
    if (name[0] == '-') {
        error_set(error, ERROR_INVALID, "a command comes first, and its flags after it");
        return NULL;
    }
    struct spelling spelling = {.typed = bytes_of(name)};
    for (const struct subcommand *const *command = commands; *command; command++)
        if (spelling_matches(&spelling, (*command)->name))
            return *command;
    error_set(error, ERROR_INVALID, "there is no command \"%s\"", name);
    spelling_suggest(&spelling, "", error);
    return NULL;
}

static bool find_in_list(const struct flag *flags, struct spelling *spelling, struct flag *found)
{
    for (; flags && flags->name; flags++)
        if (spelling_matches(spelling, flags->name)) {
            *found = *flags;
            return true;
        }
    return false;
}

static bool find_flag(const struct subcommand *command, struct bytes name, struct flag *found,
                      struct error *error)
{
    struct spelling spelling = {.typed = name};
    for (size_t list = 0; list < SUBCOMMAND_FLAG_LISTS; list++)
        if (find_in_list(command->flags[list], &spelling, found))
            return true;
    if (command->run_remotely && find_in_list(remote_flags, &spelling, found))
        return true;
    const struct setting *setting = command->takes_settings ? setting_find(&spelling) : NULL;
    if (setting) {
        *found = (struct flag){setting->name, setting->type->placeholder, setting->help};
        return true;
    }
    error_set(error, ERROR_INVALID, "%s has no flag --%.*s", command->name, BYTES_FORMAT(name));
    spelling_suggest(&spelling, "--", error);
    return false;
}

/* Whether `word` is one of those in a placeholder such as [link|story]. */
static bool is_choice(const char *placeholder, const char *word)
{
    for (struct bytes choices = {placeholder + 1, strlen(placeholder) - strlen("[]")}; word && choices.size;)
        if (bytes_equal(bytes_cut(&choices, '|'), bytes_of(word)))
            return true;
    return false;
}

/* Reads `--name`, `--name=value` or `--name value`, and leaves `*argument` at the last one that it used. */
static bool read_flag(struct invocation *invocation, char ***argument)
{
    struct error *error = &invocation->error;
    const char *text = **argument;
    if (text[1] != '-')
        return error_set(error, ERROR_INVALID, "%s has no flag %s", invocation->command->name, text);
    size_t length = strcspn(text + 2, "=");
    const char *value = text[2 + length] ? text + 3 + length : NULL;
    struct flag flag = {0};
    if (!find_flag(invocation->command, (struct bytes){text + 2, length}, &flag, error))
        return false;
    if (!flag.value && value)
        return error_set(error, ERROR_INVALID, "--%s takes no value", flag.name);
    if (flag.value && !value && (flag.value[0] != '[' || is_choice(flag.value, (*argument)[1]))) {
        value = *++*argument;
        if (!value || bytes_start_with(bytes_of(value), BYTES("--")))
            return error_set(error, ERROR_INVALID, "--%s needs a value: %s", flag.name, flag.value);
    }
    invocation->flags = arena_extend(&invocation->arena, invocation->flags, invocation->flag_count,
                                     sizeof *invocation->flags);
    invocation->flags[invocation->flag_count++] = (struct given_flag){flag.name, .value = value ? value : ""};
    return true;
}

bool invocation_read(struct invocation *invocation, char **arguments)
{
    const struct subcommand *command = invocation->command;
    bool only_operands = false;
    for (char **argument = arguments; *argument; argument++) {
        if (only_operands || (*argument)[0] != '-' || !(*argument)[1]) {
            if (invocation->operand_count == command->most_operands)
                return error_set(&invocation->error, ERROR_INVALID, "%s did not expect \"%s\"", command->name,
                                 *argument);
            invocation->operands = arena_extend(&invocation->arena, invocation->operands,
                                                invocation->operand_count, sizeof *invocation->operands);
            invocation->operands[invocation->operand_count++] = *argument;
        } else if (string_equal(*argument, "--")) {
            only_operands = true;
        } else if (!read_flag(invocation, &argument)) {
            return false;
        }
    }
    if (invocation->operand_count < command->least_operands)
        return error_set(&invocation->error, ERROR_INVALID, "%s needs %s", command->name, command->operands);
    return true;
}
