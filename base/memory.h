/* Allocation that cannot fail. Every input is bounded and the store survives a crash, so running out of
 * memory ends the process with a message instead of taking a path that no test reaches. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* The caller frees each result with free(). */
__attribute__((returns_nonnull)) void *memory_zeroed(size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t size);
__attribute__((returns_nonnull)) char *memory_string(const char *string);

/* Passes on what a library allocated, or ends the process if it is NULL. */
__attribute__((returns_nonnull)) void *memory_require(void *block);

/* These keep a long-running process small. After memory_setup(), freeing a large block returns it to the
 * system. memory_give_back() also returns the free pages that a burst of small blocks left. */
void memory_setup(void);
void memory_give_back(void);
