#include "cli/help.h"

#include "base/json.h"
#include "cli/client/remote.h"
#include "cli/common/terminal.h"
#include "cli/settings/settings.h"
#include "cli/subcommands.h"

enum {
    HELP_COLUMN = 28,
};

void help_print_overview(FILE *stream)
{
    fputs("tidings turns any list of feeds into one durable, real-time stream of items.\n\n"
          "Usage: tidings COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (const struct subcommand *const *command = commands; *command; command++)
        fprintf(stream, "  %-12s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  tidings serve --public-url https://feeds.example.org\n"
          "  tidings add https://example.org/feed.xml\n"
          "  tidings follow\n\n"
          "'tidings COMMAND --help' says more, and 'tidings --version' prints the version.\n",
          stream);
}

static void print_flag(const char *name, const char *value, const char *help)
{
    int width = printf("  --%s%s%s", name, value ? " " : "", value ? value : "");
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    printf("%*s", HELP_COLUMN - width, "");
    terminal_paragraph(help, HELP_COLUMN);
}

static void print_flags(const struct flag *flags)
{
    for (; flags && flags->name; flags++)
        print_flag(flags->name, flags->value, flags->help);
}

static void print_setting(const struct setting *setting)
{
    struct buffer help = {0};
    buffer_add_string(&help, setting->help);
    if (setting->initial)
        buffer_format(&help, " Default: %s.", setting->initial);
    print_flag(setting->name, setting->type->placeholder, buffer_string(&help));
    buffer_free(&help);
}

static void print_basic_settings(void)
{
    puts("\nSettings:");
    for (const struct setting_group *group = setting_groups; group->title; group++)
        for (const struct setting *setting = group->settings; setting->name; setting++)
            if (setting->is_basic)
                print_setting(setting);
    puts("\n'tidings help --advanced' lists the other settings, which are for tuning, proxies and clusters.");
}

static void print_advanced_settings(void)
{
    puts("The advanced settings of serve, check and compact. Most servers need none of them.");
    for (const struct setting_group *group = setting_groups; group->title; group++) {
        size_t count = 0;
        for (const struct setting *setting = group->settings; setting->name; setting++) {
            if (setting->is_basic)
                continue;
            if (!count++)
                printf("\n%s:\n", group->title);
            print_setting(setting);
        }
    }
}

void help_print_command(const struct subcommand *command)
{
    printf("Usage: tidings %s [FLAGS]%s%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "");
    terminal_paragraph(command->description, 0);
    puts("\nExamples:");
    for (struct bytes rest = bytes_of(command->examples); rest.size;) {
        struct bytes line = bytes_cut(&rest, '\n');
        printf("  %.*s\n", BYTES_FORMAT(line));
    }
    puts("\nFlags:");
    for (size_t list = 0; list < SUBCOMMAND_FLAG_LISTS; list++)
        print_flags(command->flags[list]);
    if (command->run_remotely)
        print_flags(remote_flags);
    if (command->takes_settings)
        print_basic_settings();
}

static void describe_flags(struct buffer *out, const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        json_open_object(out, NULL);
        json_put_string(out, "name", flags->name);
        json_put_optional(out, "value", flags->value);
        json_put_string(out, "help", flags->help);
        json_close_object(out);
    }
}

static void describe_command(struct buffer *out, const struct subcommand *command)
{
    json_open_object(out, NULL);
    json_put_string(out, "name", command->name);
    json_put_optional(out, "operands", command->operands);
    json_put_string(out, "summary", command->summary);
    json_put_string(out, "description", command->description);
    json_put_string(out, "examples", command->examples);
    json_put_bool(out, "client", command->run_remotely != NULL);
    json_open_array(out, "flags");
    for (size_t list = 0; list < SUBCOMMAND_FLAG_LISTS; list++)
        describe_flags(out, command->flags[list]);
    json_close_array(out);
    json_close_object(out);
}

static void describe_setting(struct buffer *out, const char *group, const struct setting *setting)
{
    json_open_object(out, NULL);
    json_put_string(out, "group", group);
    json_put_string(out, "name", setting->name);
    json_put_string(out, "value", setting->type->placeholder);
    json_put_optional(out, "default", setting->initial);
    json_put_string(out, "help", setting->help);
    json_put_bool(out, "advanced", !setting->is_basic);
    json_close_object(out);
}

static void print_json(void)
{
    struct buffer out = {0};
    json_open_object(&out, NULL);
    json_open_array(&out, "commands");
    for (const struct subcommand *const *command = commands; *command; command++)
        describe_command(&out, *command);
    json_close_array(&out);
    json_open_array(&out, "client_flags");
    describe_flags(&out, remote_flags);
    json_close_array(&out);
    json_open_array(&out, "settings");
    for (const struct setting_group *group = setting_groups; group->title; group++)
        for (const struct setting *setting = group->settings; setting->name; setting++)
            describe_setting(&out, group->title, setting);
    json_close_array(&out);
    json_close_object(&out);
    terminal_json(buffer_bytes(&out));
    buffer_free(&out);
}

static enum status run_help(struct invocation *invocation)
{
    if (invocation_flag(invocation, "json")) {
        print_json();
    } else if (invocation_flag(invocation, "advanced")) {
        print_advanced_settings();
    } else if (invocation->operand_count) {
        const struct subcommand *command = command_find(invocation->operands[0], &invocation->error);
        if (!command)
            return STATUS_USAGE;
        help_print_command(command);
    } else {
        help_print_overview(stdout);
    }
    return STATUS_OK;
}

static const struct flag help_flags[] = {
    {"advanced", NULL, "List the advanced settings."},
    {"json", NULL, "Describe every command and setting as JSON."},
    {0},
};

const struct subcommand help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .most_operands = 1,
    .summary = "Explain a command",
    .description = "Lists the commands, or explains one. The help of serve lists the basic settings.",
    .examples = "tidings help serve\n"
                "tidings help --advanced",
    .flags = {help_flags},
    .run = run_help,
};
