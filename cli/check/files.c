/* Root can open any file, so a check that root runs must judge by owners and modes what the service can. */
#include "cli/check/check.h"

#include "base/memory.h"
#include "cli/common/admin_token.h"
#include "poller/crash_watch.h"
#include "search/index/index_file.h"
#include "storage/owner.h"

#include <grp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* R_OK, W_OK and X_OK, as the file's mode gives them to `owner`. */
static mode_t rights_of(const struct owner *owner, const struct stat *file)
{
    return file->st_mode >> (file->st_uid == owner->user ? 6 : file->st_gid == owner->group ? 3 : 0);
}

static void check_data_files(struct report *report, const struct owner *owner, const char *folder,
                             struct arena *arena)
{
    static const struct {
        const char *name;
        mode_t needs;
    } files[] = {
        {STORE_FILE, R_OK | W_OK},          {STORE_LOCK_FILE, R_OK | W_OK},  {SEARCH_FILE, R_OK | W_OK},
        {SEARCH_FILE "-lock", R_OK | W_OK}, {CRASH_WATCH_FILE, R_OK | W_OK}, {ADMIN_TOKEN_FILE, R_OK},
    };
    struct stat file;
    if (stat(folder, &file) == 0 && (rights_of(owner, &file) & S_IRWXO) != S_IRWXO)
        report_add(report, "files", CHECK_FAILED,
                   "the service cannot write in %s; run chown %u:%u and chmod 700 on it", folder, owner->user,
                   owner->group);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = arena_format(arena, "%s/%s", folder, files[i].name);
        if (stat(path, &file) != 0 || (rights_of(owner, &file) & files[i].needs) == files[i].needs)
            continue;
        struct stat entry;
        if (lstat(path, &entry) == 0 && S_ISLNK(entry.st_mode))
            report_add(report, "files", CHECK_FAILED,
                       "the service cannot open %s, which is a link to a file that it may not use", path);
        else if (file.st_uid == owner->user)
            report_add(report, "files", CHECK_FAILED, "the service cannot open %s; run chmod 600 on it",
                       path);
        else
            report_add(report, "files", CHECK_FAILED,
                       "the service cannot open %s, which does not belong to the folder's owner; run chown "
                       "%u:%u on it",
                       path, owner->user, owner->group);
    }
}

/* Which further groups the service has is its unit's business, and cannot be seen from here. */
static bool check_right(struct report *report, const struct owner *owner, const char *path, mode_t right)
{
    struct stat file;
    if (stat(path, &file) != 0 || rights_of(owner, &file) & right)
        return true;
    const struct group *group = getgrgid(file.st_gid);
    const char *verb = right == R_OK ? "read" : "enter";
    if (file.st_mode >> 3 & right && file.st_uid != owner->user)
        report_add(report, "files", CHECK_WARNING, "the service can %s %s only if it is in the group %s",
                   verb, path, group ? group->gr_name : "that owns it");
    else
        report_add(report, "files", CHECK_FAILED,
                   "the service cannot %s %s; let a group %s it, and put the service in that group", verb,
                   path, verb);
    return false;
}

static void check_readable(struct report *report, const struct owner *owner, const char *path)
{
    if (string_is_empty(path) || !check_right(report, owner, path, R_OK))
        return;
    char *folder = realpath(path, NULL);
    for (char *slash; folder && (slash = strrchr(folder, '/')) != folder;) {
        *slash = '\0';
        if (!check_right(report, owner, folder, X_OK))
            break;
    }
    free(folder);
}

void check_files(struct report *report, const struct settings *settings, struct arena *arena)
{
    struct owner owner;
    if (!owner_find(settings->store.folder, &owner) || owner.user == 0)
        return;
    check_data_files(report, &owner, settings->store.folder, arena);
    check_readable(report, &owner, settings->config);
    for (const struct setting_group *group = setting_groups; group->title; group++)
        for (const struct setting *setting = group->settings; setting->name; setting++)
            if (setting->type == &file_type)
                check_readable(report, &owner,
                               *(const char *const *)((const char *)settings + setting->offset));
}
