#include "cli/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 * 1024,
};

static bool read_all(int descriptor, const char *path, size_t limit, struct buffer *out, struct error *error)
{
    for (;;) {
        ssize_t count = read(descriptor, buffer_reserve(out, READ_SIZE), READ_SIZE);
        if (count == 0)
            return true;
        if (count < 0)
            return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
        out->size += (size_t)count;
        if (out->size > limit)
            return error_set(error, ERROR_TOO_LARGE, "%s is too large: the limit is %zu bytes", path, limit);
    }
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    if (string_equal(path, "-"))
        return read_all(STDIN_FILENO, "standard input", limit, out, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "cannot read %s: %s", path,
                         strerror(errno));
    bool done = read_all(descriptor, path, limit, out, error);
    close(descriptor);
    return done;
}

bool folder_make(const char *path)
{
    char *parent = memory_string(path);
    for (size_t i = 1; i < strlen(path); i++)
        if (path[i] == '/' && path[i + strspn(path + i, "/")]) {
            parent[i] = '\0';
            mkdir(parent, 0777); /* if this matters, the last one fails too */
            parent[i] = '/';
        }
    free(parent);
    return mkdir(path, 0700) == 0;
}

static bool fail_to_write(const struct file_replacement *draft, struct error *error)
{
    return error_set(error, ERROR_SYSTEM, "cannot write %s/%s: %s", draft->folder, draft->name,
                     strerror(errno));
}

bool draft_open(struct file_replacement *draft, const char *folder, const char *name, struct error *error)
{
    *draft = (struct file_replacement){.folder = folder, .name = name};
    buffer_format(&draft->path, "%s/%s.XXXXXX", folder, name);
    buffer_string(&draft->path);
    draft->descriptor = mkostemp(draft->path.data, O_CLOEXEC);
    if (draft->descriptor >= 0)
        return true;
    fail_to_write(draft, error);
    buffer_free(&draft->path);
    return false;
}

bool draft_write(struct file_replacement *draft, struct bytes bytes, struct error *error)
{
    while (bytes.size) {
        ssize_t count = write(draft->descriptor, bytes.data, bytes.size);
        if (count < 0)
            return fail_to_write(draft, error);
        bytes = bytes_skip(bytes, (size_t)count);
    }
    return true;
}

bool draft_publish(struct file_replacement *draft, struct error *error)
{
    int folder = open(draft->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool done = folder >= 0 && fsync(draft->descriptor) == 0 &&
                renameat(AT_FDCWD, draft->path.data, folder, draft->name) == 0 && fsync(folder) == 0;
    if (!done)
        fail_to_write(draft, error);
    if (folder >= 0)
        close(folder);
    draft_discard(draft);
    return done;
}

void draft_discard(struct file_replacement *draft)
{
    close(draft->descriptor);
    unlink(draft->path.data);
    buffer_free(&draft->path);
}
