/* Commands read files of unknown size, and write files that a crash must not leave half written. This reads
 * a file up to a limit, and writes one under a temporary name that is renamed once the file is on disk. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Adds the file to `out`; "-" is standard input. Fails with ERROR_NOT_FOUND, ERROR_TOO_LARGE past `limit`
 * bytes, or as error_code_for() says. */
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error);

/* Makes a folder for its owner alone, and the folders above it. False, with errno, if it was not made. */
bool folder_make(const char *path);

/* A temporary file, readable by its owner alone, that is to become `folder`/`name`. */
struct file_replacement {
    int descriptor;
    struct buffer path;
    const char *folder, *name;
};

bool file_replacement_open(struct file_replacement *replacement, const char *folder, const char *name,
                           struct error *error);
bool file_replacement_write(struct file_replacement *replacement, struct bytes bytes, struct error *error);

/* Call one of these to finish: commit syncs the file and gives it its name, and discard deletes it. */
bool file_replacement_commit(struct file_replacement *replacement, struct error *error);
void file_replacement_discard(struct file_replacement *replacement);
