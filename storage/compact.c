#include "storage/compact.h"

#include "storage/internal.h"
#include "storage/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(int failure, struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "cannot copy the store: %s", strerror(failure));
}

static bool is_in_folder(const struct environment *environment, const struct stat *store)
{
    struct stat entry;
    return fstatat(environment->folder_descriptor, STORE_FILE, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
           entry.st_dev == store->st_dev && entry.st_ino == store->st_ino;
}

/* The copy gets the old file's mode. fchown() fails for a user other than root or the folder's owner, whose
 * copy would lock the service out. */
static bool fill_copy(struct environment *environment, int copy, struct compaction_sizes *sizes,
                      struct error *error)
{
    struct stat old, new;
    struct owner owner;
    int store;
    if (mdb_env_get_fd(environment->lmdb, &store) != 0 || fstat(store, &old) != 0 ||
        !owner_find(environment->folder, &owner))
        return fail(errno, error);
    /* Else a link to a store that only root may read would get the folder's owner a copy of it. */
    if (old.st_uid != owner.user && !is_in_folder(environment, &old))
        return error_set(error, ERROR_INVALID, "%s/" STORE_FILE " is a link to another user's store",
                         environment->folder);
    if (fchown(copy, owner.user, (gid_t)-1) != 0 || fchmod(copy, old.st_mode) != 0)
        return fail(errno, error);
    if (!environment_copy(environment, copy, error))
        return false;
    if (fsync(copy) != 0 || fstat(copy, &new) != 0)
        return fail(errno, error);
    *sizes = (struct compaction_sizes){(uint64_t)old.st_size, (uint64_t) new.st_size};
    return true;
}

static bool write_copy(struct environment *environment, struct compaction_sizes *sizes, struct error *error)
{
    int folder = environment->folder_descriptor;
    unlinkat(folder, INCOMING_FILE, 0);
    int copy = openat(folder, INCOMING_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = copy >= 0 ? fill_copy(environment, copy, sizes, error) : fail(errno, error);
    if (copy >= 0)
        close(copy);
    if (written)
        return true;
    unlinkat(folder, INCOMING_FILE, 0);
    struct store_status status = {0};
    environment_sizes(environment, &status);
    return error_set(error, error->code,
                     "%s. The store is unchanged; compacting it needs %.1f MiB of free disk", error->detail,
                     (double)status.used_size / 0x1p20);
}

static bool take_copy(struct environment *environment, struct error *error)
{
    int failure = environment_take_incoming(environment);
    return !failure || fail(failure, error);
}

bool store_compact(const struct schema *schema, const char *folder, struct compaction_sizes *sizes,
                   struct error *error)
{
    struct environment environment;
    struct store_options options = {.schema = schema, .folder = folder, .read_only = true, .exclusive = true};
    if (!environment_open(&environment, &options, error))
        return false;
    bool compacted = write_copy(&environment, sizes, error) && take_copy(&environment, error);
    environment_close(&environment);
    return compacted;
}
