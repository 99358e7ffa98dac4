/* An operator runs commands as root on a data folder that belongs to the service's user. A file that root
 * made there would lock the service out, so root makes all its files as that user. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct owner {
    uid_t user; /* it may have no name, as systemd's dynamic users have none while their service is stopped */
    gid_t group;
};

/* The folder's owner. A folder of root's may be shared through its group, so there it is the owner of the
 * store's file. False if the folder is missing. */
bool owner_find(const char *folder, struct owner *owner);

/* From now on, files that this thread and its new threads make belong to the folder's owner. Root can then
 * write only where that owner can, so a link in the folder leads it to no other file. For other users this
 * does nothing. Opening a store calls one of these two. */
void owner_adopt(const char *folder);

/* The same, but root keeps all its rights. */
void owner_adopt_to_serve(const char *folder);
