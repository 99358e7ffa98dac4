#include "base/arena.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/spill.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    FIRST_BLOCK = 4000,
    LARGEST_BLOCK = 256 * 1024,
    LEAST_TO_SPILL = 32 * 1024, /* a smaller block is not worth a file, and may overdraw the budget */
    LEAST_TO_MAP = 64 * 1024,
    SPILLED_BLOCK = 4 << 20,
    SHARE_BESIDE = 4 << 20,
    SHARE_BESIDE_LARGE = 1 << 20, /* its owner has used most of what a document may take */
    ALIGNMENT = alignof(max_align_t),
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    size_t from_share; /* how much of its size came out of the arena's share */
    bool is_spilled, is_mapped;
    alignas(max_align_t) char data[];
};

static void free_blocks(struct arena *arena, struct arena_block *block)
{
    for (struct arena_block *older; block; block = older) {
        older = block->older;
        if (arena->spill && !block->is_spilled)
            budget_return(&arena->spill->memory, block->size);
        arena->share += block->from_share;
        ASAN_UNPOISON_MEMORY_REGION(block->data, block->size);
        if (block->is_mapped)
            munmap(block, sizeof *block + block->size);
        else
            free(block);
    }
}

/* Unused room is poisoned, so that AddressSanitizer sees overruns inside a block too. */
static void start_block(struct arena *arena, struct arena_block *block)
{
    arena->blocks = block;
    arena->next = block->data;
    arena->room = block->size;
    ASAN_POISON_MEMORY_REGION(block->data, block->size);
}

static void *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory_require(pages == MAP_FAILED ? NULL : pages);
}

/* The block has at least `size` bytes. If it cannot be spilled it overdraws the budget, so that a full disk
 * loses no document. */
static struct arena_block *new_block(struct arena *arena, struct arena_block *older, size_t size)
{
    struct arena_block *block = arena->spill ? NULL : spill_map_scratch(sizeof *block + size);
    if (block) {
        *block = (struct arena_block){older, size, .is_spilled = true, .is_mapped = true};
        return block;
    }
    if (arena->spill && !(size <= arena->share && budget_take(&arena->spill->memory, size))) {
        size_t spilled = GREATER(size, SPILLED_BLOCK);
        if (size >= LEAST_TO_SPILL && (block = spill_map(arena->spill, sizeof *block + spilled))) {
            *block = (struct arena_block){older, spilled, .is_spilled = true, .is_mapped = true};
            return block;
        }
        budget_overdraw(&arena->spill->memory, size);
    }
    bool is_mapped = arena->is_large && size >= LEAST_TO_MAP;
    block = is_mapped ? map_pages(sizeof *block + size) : memory_resize(NULL, sizeof *block + size);
    *block =
        (struct arena_block){older, size, .from_share = LESSER(size, arena->share), .is_mapped = is_mapped};
    arena->share -= block->from_share;
    return block;
}

struct arena arena_beside(const struct arena *owner)
{
    if (!owner)
        return (struct arena){0};
    return (struct arena){.spill = owner->spill,
                          .share = owner->is_large ? SHARE_BESIDE_LARGE : SHARE_BESIDE,
                          .is_large = owner->is_large};
}

void arena_free(struct arena *arena)
{
    free_blocks(arena, arena->blocks);
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena)
{
    if (!arena->blocks)
        return;
    free_blocks(arena, arena->blocks->older);
    arena->blocks->older = NULL;
    start_block(arena, arena->blocks);
}

static size_t padded_size(size_t size)
{
    return (size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size_t padded = padded_size(size);
    if (!arena->blocks)
        start_block(arena, new_block(arena, NULL, FIRST_BLOCK));
    if (padded > arena->room) {
        size_t grown = LESSER(2 * arena->blocks->size, LARGEST_BLOCK);
        struct arena_block *block = new_block(arena, arena->blocks, padded > grown / 2 ? size : grown);
        if (block->size < 2 * padded) { /* a block of its own, behind the one that still has room */
            block->older = arena->blocks->older;
            arena->blocks->older = block;
            return block->data;
        }
        start_block(arena, block);
    }
    void *result = arena->next;
    arena->next += padded;
    arena->room -= padded;
    ASAN_UNPOISON_MEMORY_REGION(result, size);
    return result;
}

void arena_trim(struct arena *arena, void *latest, size_t size, size_t used)
{
    if ((uintptr_t)latest + padded_size(size) != (uintptr_t)arena->next)
        return; /* it has a block of its own */
    size_t spare = padded_size(size) - padded_size(used);
    arena->next -= spare;
    arena->room += spare;
    ASAN_POISON_MEMORY_REGION((char *)latest + used, size - used);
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
