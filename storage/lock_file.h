/* LMDB writes its lock file through a map, where a full disk would be a signal and not an error. */
#pragma once

/* Gives the file all its blocks, and returns 0 or an errno. Closing the file drops this process's locks on
 * it, so call this only while its environment is not open. */
int lock_file_reserve(const char *path);
