#include "storage/owner.h"

#include "base/buffer.h"
#include "storage/store.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool owner_find(const char *folder, struct owner *owner)
{
    struct stat found, store;
    if (stat(folder, &found) != 0)
        return false;
    struct buffer path = {0};
    buffer_format(&path, "%s/" STORE_FILE, folder);
    if (found.st_uid == 0 && stat(buffer_string(&path), &store) == 0)
        found = store;
    buffer_free(&path);
    *owner = (struct owner){found.st_uid, found.st_gid};
    return true;
}

/* This also covers the files that LMDB makes, and a crash cannot come between a file and its chown(). */
static void adopt(const char *folder, bool writes_anywhere)
{
    struct owner owner;
    struct __user_cap_header_struct thread = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3] = {0};
    if (geteuid() != 0 || !owner_find(folder, &owner) || owner.user == 0 ||
        syscall(SYS_capget, &thread, rights) != 0)
        return;
    if (!writes_anywhere) {
        setgroups(0, NULL);
        rights[0].effective &= ~(CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER));
    }
    setfsgid(owner.group);
    setfsuid(owner.user);
    /* setfsuid() drops all capabilities for files. Reading is still needed: for a TLS key, and for the way to
     * the folder, since only root may enter systemd's /var/lib/private. */
    syscall(SYS_capset, &thread, rights);
}

void owner_adopt(const char *folder)
{
    struct stat store;
    struct buffer path = {0};
    buffer_format(&path, "%s/" STORE_FILE, folder);
    /* No other user can have put that there, so root itself runs the server, as in a container. */
    bool is_roots = lstat(buffer_string(&path), &store) == 0 && S_ISREG(store.st_mode) && store.st_uid == 0;
    buffer_free(&path);
    adopt(folder, is_roots);
}

void owner_adopt_to_serve(const char *folder)
{
    adopt(folder, true);
}
