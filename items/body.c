#include "items/body.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

enum packing {
    PACKING_NONE,
    PACKING_ZSTD,
};

enum {
    LEVEL = 1,
    WORTH_PACKING = 200, /* bytes */
};

/* Setting up a zstd context costs more than packing an item, so each thread keeps its own. */
struct contexts {
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
};

static pthread_key_t contexts_key;
static pthread_once_t contexts_once = PTHREAD_ONCE_INIT;

static void free_contexts(void *value)
{
    struct contexts *contexts = value;
    ZSTD_freeCCtx(contexts->packer);
    ZSTD_freeDCtx(contexts->unpacker);
    free(contexts);
}

static void create_key(void)
{
    pthread_key_create(&contexts_key, free_contexts);
}

static struct contexts *own_contexts(void)
{
    pthread_once(&contexts_once, create_key);
    struct contexts *contexts = pthread_getspecific(contexts_key);
    if (!contexts) {
        contexts = memory_zeroed(sizeof *contexts);
        contexts->packer = memory_require(ZSTD_createCCtx());
        contexts->unpacker = memory_require(ZSTD_createDCtx());
        pthread_setspecific(contexts_key, contexts);
    }
    return contexts;
}

struct bytes body_pack(struct arena *arena, struct bytes members)
{
    char *body = arena_allocate(arena, 1 + members.size);
    if (members.size >= WORTH_PACKING) {
        size_t size = ZSTD_compressCCtx(own_contexts()->packer, body + 1, members.size, members.data,
                                        members.size, LEVEL);
        body[0] = PACKING_ZSTD;
        if (!ZSTD_isError(size)) /* the error is that it did not get smaller */
            return (struct bytes){body, 1 + size};
    }
    body[0] = PACKING_NONE;
    memcpy(body + 1, members.data, members.size);
    return (struct bytes){body, 1 + members.size};
}

bool body_unpack(struct buffer *out, struct bytes body, size_t size)
{
    struct bytes data = bytes_skip(body, 1);
    if (body.size && body.data[0] == PACKING_NONE && data.size == size) {
        buffer_add(out, data);
        return true;
    }
    if (!body.size || body.data[0] != PACKING_ZSTD || ZSTD_getFrameContentSize(data.data, data.size) != size)
        return false;
    if (ZSTD_decompressDCtx(own_contexts()->unpacker, buffer_reserve(out, size), size, data.data,
                            data.size) != size)
        return false;
    out->size += size;
    return true;
}
