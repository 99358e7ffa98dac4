#include "items/body.h"

#include "base/memory.h"

#include <lz4.h>
#include <pthread.h>
#include <zstd.h>

/* zstd makes an article a third smaller than LZ4 does, but takes eight times as long to unpack it. */
enum packing {
    PACKING_NONE,
    PACKING_ZSTD, /* only read: store format 1 has it, and packing every item again would rewrite the store */
    PACKING_LZ4,
};

/* Setting up a zstd context costs more than unpacking an item, so each thread keeps its own. */
static pthread_key_t zstd_key;
static pthread_once_t zstd_once = PTHREAD_ONCE_INIT;

static void free_zstd_context(void *context)
{
    ZSTD_freeDCtx(context);
}

static void create_zstd_key(void)
{
    pthread_key_create(&zstd_key, free_zstd_context);
}

static ZSTD_DCtx *own_zstd_context(void)
{
    pthread_once(&zstd_once, create_zstd_key);
    if (!pthread_getspecific(zstd_key))
        pthread_setspecific(zstd_key, memory_require(ZSTD_createDCtx()));
    return pthread_getspecific(zstd_key);
}

struct bytes body_pack(struct arena *arena, struct bytes members)
{
    char *body = arena_allocate(arena, 1 + members.size);
    int limit = members.size <= LZ4_MAX_INPUT_SIZE ? (int)members.size : 0;
    int size = LZ4_compress_default(members.data, body + 1, limit, limit); /* 0 if it would grow */
    body[0] = size ? PACKING_LZ4 : PACKING_NONE;
    if (!size)
        memcpy(body + 1, members.data, members.size);
    else
        arena_trim(arena, body, 1 + members.size, 1 + (size_t)size);
    return (struct bytes){body, 1 + (size ? (size_t)size : members.size)};
}

bool body_unpack(char *out, size_t size, struct bytes body)
{
    struct bytes data = bytes_skip(body, 1);
    switch (body.size ? body.data[0] : -1) {
    case PACKING_NONE:
        return data.size == size && memcpy(out, data.data, size);
    case PACKING_ZSTD:
        return ZSTD_decompressDCtx(own_zstd_context(), out, size, data.data, data.size) == size;
    case PACKING_LZ4:
        return data.size <= size && size <= LZ4_MAX_INPUT_SIZE &&
               LZ4_decompress_safe(data.data, out, (int)data.size, (int)size) == (int)size;
    default:
        return false;
    }
}
