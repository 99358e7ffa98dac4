#include "poller/crash_watch.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SLOTS = 256,
};

/* A slot is free while both counts are 0. */
struct crash_slot {
    uint64_t poll;
    uint32_t entered, crashes;
};

#define FILE_SIZE (SLOTS * sizeof(struct crash_slot))

struct crash_watch {
    pthread_mutex_t lock;
    struct crash_slot *slots;
};

struct crash_watch *crash_watch_open(const char *folder)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/" CRASH_WATCH_FILE, folder);
    int file = open(buffer_string(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    buffer_free(&path);
    if (file < 0)
        return NULL;
    void *map = posix_fallocate(file, 0, FILE_SIZE) == 0
                    ? mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
    close(file);
    if (map == MAP_FAILED)
        return NULL;

    struct crash_watch *watch = memory_zeroed(sizeof *watch);
    *watch = (struct crash_watch){PTHREAD_MUTEX_INITIALIZER, map};
    for (struct crash_slot *slot = watch->slots; slot < watch->slots + SLOTS; slot++)
        if (slot->entered)
            *slot = (struct crash_slot){slot->poll, .crashes = slot->crashes + 1};
    return watch;
}

void crash_watch_close(struct crash_watch *watch)
{
    if (watch)
        munmap(watch->slots, FILE_SIZE);
    free(watch);
}

static struct crash_slot *find(struct crash_watch *watch, uint64_t poll)
{
    for (struct crash_slot *slot = watch->slots; slot < watch->slots + SLOTS; slot++)
        if (slot->poll == poll)
            return slot;
    return NULL;
}

/* Takes a free slot, or else the idle one with the fewest crashes. NULL if all are entered. */
static struct crash_slot *claim(struct crash_watch *watch, uint64_t poll)
{
    struct crash_slot *best = NULL;
    for (struct crash_slot *slot = watch->slots; slot < watch->slots + SLOTS && (!best || best->crashes);
         slot++)
        if (!slot->entered && (!best || slot->crashes < best->crashes))
            best = slot;
    if (best)
        *best = (struct crash_slot){.poll = poll};
    return best;
}

void crash_watch_enter(struct crash_watch *watch, uint64_t poll)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    struct crash_slot *slot = find(watch, poll);
    if (slot || (slot = claim(watch, poll)))
        slot->entered++;
    pthread_mutex_unlock(&watch->lock);
}

void crash_watch_leave(struct crash_watch *watch, uint64_t poll)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    struct crash_slot *slot = find(watch, poll);
    if (slot && slot->entered)
        slot->entered--;
    pthread_mutex_unlock(&watch->lock);
}

uint64_t crash_watch_count(struct crash_watch *watch, uint64_t poll)
{
    if (!watch)
        return 0;
    pthread_mutex_lock(&watch->lock);
    const struct crash_slot *slot = find(watch, poll);
    uint64_t crashes = slot ? slot->crashes : 0;
    pthread_mutex_unlock(&watch->lock);
    return crashes;
}

void crash_watch_forgive(struct crash_watch *watch, uint64_t poll, uint64_t most)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    struct crash_slot *slot = find(watch, poll);
    if (slot)
        slot->crashes = (uint32_t)LESSER(slot->crashes, most);
    pthread_mutex_unlock(&watch->lock);
}
