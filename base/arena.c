#include "base/arena.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdlib.h>

enum {
    FIRST_BLOCK = 4000,
    LARGEST_BLOCK = 256 * 1024,
    ALIGNMENT = alignof(max_align_t),
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char data[];
};

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

/* Unused room is poisoned, so that AddressSanitizer sees overruns inside a block too. */
static void start_block(struct arena *arena, struct arena_block *block)
{
    *arena = (struct arena){.blocks = block, .next = block->data, .room = block->size};
    ASAN_POISON_MEMORY_REGION(block->data, block->size);
}

static struct arena_block *new_block(struct arena_block *older, size_t size)
{
    struct arena_block *block = memory_resize(NULL, sizeof *block + size);
    block->older = older;
    block->size = size;
    return block;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena)
{
    if (!arena->blocks)
        return;
    free_blocks(arena->blocks->older);
    arena->blocks->older = NULL;
    start_block(arena, arena->blocks);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size_t padded = (size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->blocks)
        start_block(arena, new_block(NULL, FIRST_BLOCK));
    if (padded > arena->room) {
        size_t grown = LESSER(2 * arena->blocks->size, LARGEST_BLOCK);
        if (padded > grown / 2) { /* a block of its own, behind the one that still has room */
            arena->blocks->older = new_block(arena->blocks->older, size);
            return arena->blocks->older->data;
        }
        start_block(arena, new_block(arena->blocks, grown));
    }
    void *result = arena->next;
    arena->next += padded;
    arena->room -= padded;
    ASAN_UNPOISON_MEMORY_REGION(result, size);
    return result;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        abort();
    return memset(arena_allocate(arena, total), 0, total);
}

void *arena_extend(struct arena *arena, void *array, size_t count, size_t size)
{
    /* The capacity is implied: the count rounded up to a power of two. */
    if ((count & (count - 1)) == 0) {
        void *larger = arena_allocate(arena, (count ? 2 * count : 1) * size);
        array = count ? memcpy(larger, array, count * size) : larger;
    }
    memset((char *)array + count * size, 0, size);
    return array;
}

const char *arena_string(struct arena *arena, struct bytes bytes)
{
    char *copy = arena_allocate(arena, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

struct bytes arena_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){arena_string(arena, bytes), bytes.size};
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    const char *result = arena_string(arena, buffer_bytes(&text));
    buffer_free(&text);
    return result;
}
