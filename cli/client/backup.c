#include "base/json.h"
#include "cli/client/remote.h"
#include "cli/common/file.h"
#include "cli/common/terminal.h"
#include "cli/schema/schema.h"
#include "storage/owner.h"
#include "storage/store.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

struct download {
    struct file_replacement replacement;
    size_t size;
};

static bool save_piece(void *context, struct bytes piece, struct error *error)
{
    struct download *download = context;
    download->size += piece.size;
    return file_replacement_write(&download->replacement, piece, error);
}

/* A backup never replaces anything: the folder might be a live store, or the last good copy. */
static bool check_unused(struct remote *remote, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return remote_fail(remote, "cannot use %s: %s", folder, strerror(errno));
    const struct dirent *entry;
    while ((entry = readdir(listing)) &&
           (entry->d_name[0] == '.' || string_equal(entry->d_name, "lost+found")))
        continue;
    bool empty = !entry;
    closedir(listing);
    return empty || remote_fail(remote, "%s is not empty; a backup needs a new or empty folder", folder);
}

static bool download_store(struct remote *remote, const char *folder, struct download *download)
{
    struct error *error = &remote->invocation->error;
    if (!file_replacement_open(&download->replacement, folder, STORE_FILE, error))
        return false;
    struct buffer problem = {0};
    struct remote_request request = {.target = "/v1/backup", .receive = save_piece, .context = download};
    bool received = remote_send(remote, &request, &problem);
    buffer_free(&problem);
    if (received)
        return file_replacement_commit(&download->replacement, error);
    file_replacement_discard(&download->replacement);
    return false;
}

/* The worst time to learn that a backup does not open is when it is needed. */
static bool check_opens(struct remote *remote, const char *folder)
{
    struct invocation *invocation = remote->invocation;
    struct log log = {.level = LOG_LEVEL_ERROR};
    struct store_options options = {
        .schema = &tidings_schema, .folder = folder, .log = &log, .read_only = true};
    struct store *store = store_open(&options, &invocation->error);
    if (!store)
        return remote_fail(remote, "the copy was saved, but it does not open: %s", invocation->error.detail);
    store_close(store);
    return true;
}

static void print_outcome(const struct remote *remote, const char *folder, size_t size)
{
    if (!remote->json) {
        terminal_line(stdout, "Saved %.1f MiB in %s.", (double)size / 0x1p20, folder);
        return;
    }
    struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_string(&out, "folder", folder);
    json_put_number(&out, "bytes", (int64_t)size);
    json_close_object(&out);
    terminal_json(buffer_bytes(&out));
    buffer_free(&out);
}

static bool back_up(struct remote *remote)
{
    const char *folder = remote->invocation->operands[0];
    bool made = folder_make(folder);
    if (!made && errno != EEXIST)
        return remote_fail(remote, "cannot make %s: %s", folder, strerror(errno));
    owner_adopt(folder);
    struct download download = {0};
    if (!check_unused(remote, folder) || !download_store(remote, folder, &download)) {
        if (made)
            rmdir(folder);
        return false;
    }
    if (!check_opens(remote, folder))
        return false;
    print_outcome(remote, folder, download.size);
    return true;
}

const struct subcommand backup_command = {
    .name = "backup",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Copy the store of a running server",
    .description =
        "Makes DIR, which must be new or empty, a data folder with a consistent copy of the store. "
        "To restore it, stop the server and put a copy of DIR in the place of its data folder. The admin "
        "token is not copied; all other tokens are.",
    .examples = "tidings backup /var/backups/tidings/$(date +%F)",
    .run_remotely = back_up,
};
