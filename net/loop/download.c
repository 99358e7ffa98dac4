#include "net/loop/body.h"

#include "base/memory.h"
#include "net/client.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    SPOOL_STEP = 256 * 1024, /* the spool's budget is taken, and the disk looked at, in these steps */
    DISK_KEPT_FREE = 64 << 20,
};

static bool may_overdraw(struct body *body)
{
    struct body *holder = NULL;
    return atomic_compare_exchange_strong(&body->budgets->overdrawer, &holder, body) || holder == body;
}

static bool fits(const struct budget *budget, size_t size, size_t eighths)
{
    return budget->used + size <= budget->limit / 8 * eighths;
}

static void take_memory(struct body *body, size_t size)
{
    budget_overdraw(&body->budgets->memory, size);
    body->memory_taken += size;
}

static void return_memory(struct body *body)
{
    buffer_free(&body->buffer);
    budget_return(&body->budgets->memory, body->memory_taken);
    body->memory_taken = 0;
}

/* The store shares the disk, so the spool takes less than half of what would be free without it. */
static bool disk_has_room(const struct body_budgets *budgets)
{
    struct statvfs disk;
    return statvfs(budgets->spool_folder, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize > budgets->spool.used + DISK_KEPT_FREE;
}

static bool write_all(int file, struct bytes data)
{
    for (ssize_t written; data.size; data = bytes_skip(data, (size_t)written))
        if ((written = write(file, data.data, data.size)) < 0)
            return false;
    return true;
}

static enum body_result refuse_spool(struct error *error, int cause)
{
    error_set(error, ERROR_FETCH_FAILED, "this server has no memory for the feed, and cannot spool it: %s",
              strerror(cause));
    return BODY_FAILED;
}

/* Moves what has come so far from memory to a new file. On false, nothing has changed. */
static bool begin_spooling(struct body *body)
{
    struct body_budgets *budgets = body->budgets;
    size_t size = body->size + SPOOL_STEP;
    if (!budgets->spool_folder || !fits(&budgets->spool, size, 4) || !disk_has_room(budgets))
        return false;
    body->file = open(budgets->spool_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (body->file < 0)
        return false;
    if (!write_all(body->file, buffer_bytes(&body->buffer))) {
        close(body->file);
        return false;
    }
    budget_overdraw(&budgets->spool, size);
    body->spool_taken = size;
    body->spooled = true;
    return_memory(body);
    return true;
}

static enum body_result add_to_spool(struct body *body, struct bytes data, struct error *error)
{
    struct budget *spool = &body->budgets->spool;
    if (body->size + data.size > body->spool_taken) {
        size_t step = GREATER(data.size, SPOOL_STEP);
        if (!fits(spool, step, 8) && !may_overdraw(body))
            return BODY_MUST_WAIT;
        if (!disk_has_room(body->budgets))
            return refuse_spool(error, ENOSPC);
        budget_overdraw(spool, step);
        body->spool_taken += step;
    }
    if (!write_all(body->file, data))
        return refuse_spool(error, errno);
    body->size += data.size;
    return BODY_ADDED;
}

enum body_result body_add(struct body *body, struct bytes data, struct error *error)
{
    /* Half of the memory is left for complete bodies, and the last eighth for small ones. */
    const struct budget *memory = &body->budgets->memory;
    bool has_memory = body->size + data.size <= NET_SMALL_BODY || fits(memory, data.size, 4);
    if (body->spooled || (!has_memory && begin_spooling(body)))
        return add_to_spool(body, data, error);
    if (!has_memory && !fits(memory, data.size, 7) && !may_overdraw(body))
        return BODY_MUST_WAIT;
    take_memory(body, data.size);
    buffer_add_piece(&body->buffer, data, body->announced_size);
    body->size += data.size;
    return BODY_ADDED;
}

bool body_complete(struct body *body, struct bytes *bytes, struct error *error)
{
    if (!body->spooled) {
        *bytes = buffer_bytes(&body->buffer);
        return true;
    }
    void *map = mmap(NULL, body->size, PROT_READ, MAP_PRIVATE, body->file, 0);
    if (map == MAP_FAILED) {
        refuse_spool(error, errno);
        return false;
    }
    close(body->file);
    body->map = map;
    *bytes = (struct bytes){map, body->size};
    return true;
}

bool body_admit(struct body *body)
{
    if (!body->map)
        return true;
    if (body->budgets->admitted && !fits(&body->budgets->memory, body->size, 7))
        return false;
    body->budgets->admitted++;
    take_memory(body, body->size);
    return true;
}

void body_free(struct body *body)
{
    struct body_budgets *budgets = body->budgets;
    if (body->map)
        munmap(body->map, body->size);
    else if (body->spooled)
        close(body->file);
    if (body->spooled && body->memory_taken)
        budgets->admitted--;
    return_memory(body);
    budget_return(&budgets->spool, body->spool_taken);
    if (body->spooled || body->size > NET_SMALL_BODY) {
        atomic_compare_exchange_strong(&budgets->overdrawer, &(struct body *){body}, NULL);
        budgets->freed(budgets);
    }
}
