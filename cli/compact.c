#include "storage/compact.h"
#include "base/json.h"
#include "cli/common/terminal.h"
#include "cli/settings/settings.h"

#include <signal.h>

static void print_json(const struct compaction_sizes *sizes)
{
    struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_number(&out, "bytes_before", (int64_t)sizes->before);
    json_put_number(&out, "bytes", (int64_t)sizes->after);
    json_close_object(&out);
    terminal_json(buffer_bytes(&out));
    buffer_free(&out);
}

static enum status run_compact(struct invocation *invocation)
{
    struct settings settings;
    if (!settings_load(&settings, invocation))
        return STATUS_USAGE;
    signal(SIGXFSZ, SIG_IGN); /* a file that may not grow is an error of one write */
    struct compaction_sizes sizes;
    if (!store_compact(settings.store.schema, settings.store.folder, &sizes, &invocation->error))
        return STATUS_FAILED;
    search_remove(settings.store.folder); /* it may still hold words of erased items */
    if (invocation_flag(invocation, "json"))
        print_json(&sizes);
    else
        terminal_line(stdout, "Compacted the store in %s from %.1f to %.1f MiB.", settings.store.folder,
                      (double)sizes.before / 0x1p20, (double)sizes.after / 0x1p20);
    return STATUS_OK;
}

static const struct flag compact_flags[] = {
    {"json", NULL, "Print JSON, for scripts."},
    {0},
};

const struct subcommand compact_command = {
    .name = "compact",
    .summary = "Shrink the store of a stopped server",
    .description = "Takes the settings of serve, and rewrites the store without its free pages. "
                   "The server must be stopped, and the disk must have room for what is in use. If it fails "
                   "or is killed, "
                   "the store is as it was. The search index is deleted, and built again at the next start.",
    .examples = "tidings compact --config /etc/tidings/tidings.conf",
    .flags = {config_flags, compact_flags},
    .takes_settings = true,
    .run = run_compact,
};
