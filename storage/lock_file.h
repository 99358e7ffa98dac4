/* LMDB writes its lock file through a memory map, so on a full disk the process would die of SIGBUS instead
 * of getting an error. Reserving the file's blocks beforehand prevents that. */
#pragma once

/* Gives the file all its blocks, and returns 0 or an errno. Closing the file drops this process's locks on
 * it, so call this only while its environment is not open. */
int lock_file_reserve(const char *path);
