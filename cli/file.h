/* Reading a whole file, and writing one so that it appears whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Adds the file to `out`; "-" is standard input. Fails with ERROR_NOT_FOUND, ERROR_TOO_LARGE past `limit`
 * bytes, or ERROR_SYSTEM. */
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error);

/* Makes a folder for its owner alone, and the folders above it. False, with errno, if it was not made. */
bool folder_make(const char *path);

/* A file in the making, which only its owner may read. */
struct file_replacement {
    int descriptor;
    struct buffer path;
    const char *folder, *name;
};

bool draft_open(struct file_replacement *draft, const char *folder, const char *name, struct error *error);
bool draft_write(struct file_replacement *draft, struct bytes bytes, struct error *error);

/* Each ends the draft. The first puts it on disk under its name. */
bool draft_publish(struct file_replacement *draft, struct error *error);
void draft_discard(struct file_replacement *draft);
