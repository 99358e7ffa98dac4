/* A request, document or transaction makes many small allocations that all end together. An arena owns
 * them and frees them at once. A zeroed arena is empty and ready. One thread at a time. */
#pragma once

#include "base/bytes.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
    /* With a `spill`, its blocks come out of that budget while `share` lasts, and are spilled after that. */
    struct spill *spill;
    size_t share;
    /* Its blocks come straight from the system. From malloc(), each thread that had filled such an arena
     * would keep a heap of that size, which counts against a memory cap even when it is free. */
    bool is_large;
};

/* An empty arena for scratch data, which draws on the same budget as `owner`. That may be NULL. */
struct arena arena_beside(const struct arena *owner);

void arena_free(struct arena *arena);

/* Forgets all that was allocated, but keeps one block for what comes next. */
void arena_reset(struct arena *arena);

/* Both align for any type. arena_allocate() does not clear the memory. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_zeroed(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* Gives back the end of the latest allocation, of which only `used` bytes were needed. */
void arena_trim(struct arena *arena, void *latest, size_t size, size_t used);

/* Makes room for element number `count` of an array that only this function has grown, and clears it:
 *     list = arena_extend(arena, list, count, sizeof *list);
 *     list[count++] = element;
 */
__attribute__((returns_nonnull)) void *arena_extend(struct arena *arena, void *array, size_t count,
                                                    size_t size);

/* Each copy ends in a NUL, which a view's size does not count. */
struct bytes arena_bytes(struct arena *arena, struct bytes bytes);
__attribute__((returns_nonnull)) const char *arena_string(struct arena *arena, struct bytes bytes);
__attribute__((returns_nonnull, format(printf, 2, 3))) const char *arena_format(struct arena *arena,
                                                                                const char *format, ...);
