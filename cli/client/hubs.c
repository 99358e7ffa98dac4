/* The command hubs. */
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static void print_hubs(json_t *hubs)
{
    for (size_t i = 0; i < json_array_size(hubs); i++) {
        json_t *hub = json_array_get(hubs, i), *leases = reply_member(hub, "leases");
        terminal_line(stdout, "%s", reply_text(hub, "url"));
        for (void *each = json_object_iter(leases); each; each = json_object_iter_next(leases, each)) {
            const char *state = json_object_iter_key(each);
            if (reply_number(leases, state))
                terminal_line(stdout, "  %6lld %s", reply_number(leases, state), state);
        }
    }
    if (!json_array_size(hubs))
        fputs("No feed has a lease at a hub.\n", stderr);
}

static bool list_hubs(struct remote *remote)
{
    return records_list(remote, "/v1/hubs", "hubs", print_hubs);
}

const struct subcommand hubs_command = {
    .name = "hubs",
    .summary = "List the hubs that push to this server",
    .description = "Lists each hub, with its leases counted by state. For admins.",
    .examples = "tidings hubs",
    .run_remotely = list_hubs,
};
