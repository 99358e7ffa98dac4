/* The command output. */
#include "cli/client/filters.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static void print_output(json_t *output)
{
    terminal_line(stdout, "%-6s %s", reply_text(output, "id"), reply_text(output, "title"));
    if (*reply_text(output, "name"))
        terminal_line(stdout, "       %-5s %s", "name", reply_text(output, "name"));
    json_t *urls = reply_member(output, "urls");
    for (void *each = json_object_iter(urls); each; each = json_object_iter_next(urls, each))
        terminal_line(stdout, "       %-5s %s", json_object_iter_key(each),
                      reply_text(urls, json_object_iter_key(each)));
}

static bool save_output(struct remote *remote, const char *method, const char *target)
{
    static const struct field_flag fields[] = {
        {"title", "title", .convert = field_as_text},
        {"name", "name", .convert = field_as_text},
        {0},
    };
    json_t *output = records_send(remote, method, target, fields_from_flags(remote, fields, filter_fields));
    if (!records_show(remote, output, print_output))
        return false;
    filters_warn_of_unknown(remote);
    return true;
}

static bool add_output(struct remote *remote)
{
    return save_output(remote, "POST", "/v1/outputs");
}

static bool change_output(struct remote *remote)
{
    return save_output(remote, "PATCH", records_path(remote, "/v1/outputs", ""));
}

static bool show_output(struct remote *remote)
{
    return records_show(remote, remote_get(remote, records_path(remote, "/v1/outputs", "")),
                        records_print_fields);
}

static void print_outputs(json_t *outputs)
{
    printf("%-6s %s\n", "ID", "TITLE");
    for (size_t i = 0; i < json_array_size(outputs); i++)
        print_output(json_array_get(outputs, i));
}

static bool list_outputs(struct remote *remote)
{
    return records_list(remote, "/v1/outputs", "outputs", print_outputs);
}

static bool remove_output(struct remote *remote)
{
    return records_remove(remote, records_path(remote, "/v1/outputs", ""), "removed", "Removed output");
}

static bool manage_outputs(struct remote *remote)
{
    static const struct action actions[] = {
        {"add", 0, add_output},       {"list", 0, list_outputs},    {"show", 1, show_output},
        {"change", 1, change_output}, {"remove", 1, remove_output}, {0},
    };
    if (!remote->invocation->operand_count)
        return list_outputs(remote);
    return records_run_action(remote, actions, "output takes add, list, or show, change or remove and an id");
}

static const struct flag output_flags[] = {
    {"title", "TEXT", "The title that feed readers show."},
    {"name", "NAME",
     "Adding under a name that exists replaces that output's settings, and keeps its addresses."},
    CLEAR_FLAG,
    NO_BACKFILL_FLAG,
    {0},
};

const struct subcommand output_command = {
    .name = "output",
    .operands = "[add | list | show ID | change ID | remove ID]",
    .most_operands = 2,
    .summary = "Offer items as a feed, for any feed reader",
    .description =
        "Manages outputs. add takes the filters, and prints the addresses of an Atom, an RSS and a JSON feed "
        "of the newest items that pass them. Anyone who has an address can read that feed. change sets only "
        "what its flags name. Without an "
        "action, it lists.",
    .examples = "tidings output add --title News --tag news\n"
                "tidings output add --search 'comet OR comets'\n"
                "tidings output change 1 --unique story --clear tag\n"
                "tidings output remove 1",
    .flags = {output_flags, filter_flags},
    .run_remotely = manage_outputs,
};
