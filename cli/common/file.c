#include "cli/common/file.h"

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
            return error_set(error, error_code_for(errno), "cannot read %s: %s", path, strerror(errno));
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
        return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : error_code_for(errno),
                         "cannot read %s: %s", path, strerror(errno));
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

static bool fail_to_write(const struct file_replacement *replacement, struct error *error)
{
    return error_set(error, error_code_for(errno), "cannot write %s/%s: %s", replacement->folder,
                     replacement->name, strerror(errno));
}

bool file_replacement_open(struct file_replacement *replacement, const char *folder, const char *name,
                           struct error *error)
{
    *replacement = (struct file_replacement){.folder = folder, .name = name};
    buffer_format(&replacement->path, "%s/%s.XXXXXX", folder, name);
    buffer_string(&replacement->path);
    replacement->descriptor = mkostemp(replacement->path.data, O_CLOEXEC);
    if (replacement->descriptor >= 0)
        return true;
    fail_to_write(replacement, error);
    buffer_free(&replacement->path);
    return false;
}

bool file_replacement_write(struct file_replacement *replacement, struct bytes bytes, struct error *error)
{
    while (bytes.size) {
        ssize_t count = write(replacement->descriptor, bytes.data, bytes.size);
        if (count < 0)
            return fail_to_write(replacement, error);
        bytes = bytes_skip(bytes, (size_t)count);
    }
    return true;
}

bool file_replacement_commit(struct file_replacement *replacement, struct error *error)
{
    int folder = open(replacement->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool done = folder >= 0 && fsync(replacement->descriptor) == 0 &&
                renameat(AT_FDCWD, replacement->path.data, folder, replacement->name) == 0 &&
                fsync(folder) == 0;
    if (!done)
        fail_to_write(replacement, error);
    if (folder >= 0)
        close(folder);
    file_replacement_discard(replacement);
    return done;
}

void file_replacement_discard(struct file_replacement *replacement)
{
    close(replacement->descriptor);
    unlink(replacement->path.data);
    buffer_free(&replacement->path);
}
