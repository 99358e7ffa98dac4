#include "storage/owner.h"

#include "base/buffer.h"
#include "storage/store.h"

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
void owner_adopt(const char *folder)
{
    struct owner owner;
    struct __user_cap_header_struct thread = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3] = {0};
    if (geteuid() != 0 || !owner_find(folder, &owner) || owner.user == 0 ||
        syscall(SYS_capget, &thread, rights) != 0)
        return;
    setfsgid(owner.group);
    setfsuid(owner.user);
    /* setfsuid() drops the capabilities for files. They are still needed: for a TLS key, and for the way to
     * the folder, since only root may enter systemd's /var/lib/private. */
    syscall(SYS_capset, &thread, rights);
}
