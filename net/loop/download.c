#include "net/loop/download.h"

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

static bool may_overdraw(struct download *download)
{
    struct download *holder = NULL;
    return atomic_compare_exchange_strong(&download->budgets->overdrawer, &holder, download) ||
           holder == download;
}

static bool fits(const struct budget *budget, size_t size, size_t eighths)
{
    return budget->used + size <= budget->limit / 8 * eighths;
}

static void take_memory(struct download *download, size_t size)
{
    budget_overdraw(&download->budgets->memory, size);
    download->memory_taken += size;
}

static void return_memory(struct download *download)
{
    buffer_free(&download->buffer);
    budget_return(&download->budgets->memory, download->memory_taken);
    download->memory_taken = 0;
}

/* The store shares the disk, so the spool takes less than half of what would be free without it. */
static bool disk_has_room(const struct download_budgets *budgets)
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

static enum download_result refuse_spool(struct error *error, int cause)
{
    error_set(error, ERROR_FETCH_FAILED, "this server has no memory for the feed, and cannot spool it: %s",
              strerror(cause));
    return DOWNLOAD_FAILED;
}

/* Moves what has come so far from memory to a new file. On false, nothing has changed. */
static bool begin_spooling(struct download *download)
{
    struct download_budgets *budgets = download->budgets;
    size_t size = download->size + SPOOL_STEP;
    if (!budgets->spool_folder || !fits(&budgets->spool, size, 4) || !disk_has_room(budgets))
        return false;
    download->file = open(budgets->spool_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (download->file < 0)
        return false;
    if (!write_all(download->file, buffer_bytes(&download->buffer))) {
        close(download->file);
        return false;
    }
    budget_overdraw(&budgets->spool, size);
    download->spool_taken = size;
    download->spooled = true;
    return_memory(download);
    return true;
}

static enum download_result add_to_spool(struct download *download, struct bytes data, struct error *error)
{
    struct budget *spool = &download->budgets->spool;
    if (download->size + data.size > download->spool_taken) {
        size_t step = GREATER(data.size, SPOOL_STEP);
        if (!fits(spool, step, 8) && !may_overdraw(download))
            return DOWNLOAD_MUST_WAIT;
        if (!disk_has_room(download->budgets))
            return refuse_spool(error, ENOSPC);
        budget_overdraw(spool, step);
        download->spool_taken += step;
    }
    if (!write_all(download->file, data))
        return refuse_spool(error, errno);
    download->size += data.size;
    return DOWNLOAD_ADDED;
}

enum download_result download_add(struct download *download, struct bytes data, struct error *error)
{
    /* Half of the memory is left for complete bodies, and the last eighth for small ones. */
    const struct budget *memory = &download->budgets->memory;
    bool has_memory = download->size + data.size <= NET_SMALL_BODY || fits(memory, data.size, 4);
    if (download->spooled || (!has_memory && begin_spooling(download)))
        return add_to_spool(download, data, error);
    if (!has_memory && !fits(memory, data.size, 7) && !may_overdraw(download))
        return DOWNLOAD_MUST_WAIT;
    take_memory(download, data.size);
    buffer_add_piece(&download->buffer, data, download->announced_size);
    download->size += data.size;
    return DOWNLOAD_ADDED;
}

bool download_complete(struct download *download, struct bytes *bytes, struct error *error)
{
    if (!download->spooled) {
        *bytes = buffer_bytes(&download->buffer);
        return true;
    }
    void *map = mmap(NULL, download->size, PROT_READ, MAP_PRIVATE, download->file, 0);
    if (map == MAP_FAILED) {
        refuse_spool(error, errno);
        return false;
    }
    close(download->file);
    download->map = map;
    *bytes = (struct bytes){map, download->size};
    return true;
}

bool download_admit(struct download *download)
{
    if (!download->map)
        return true;
    if (download->budgets->admitted && !fits(&download->budgets->memory, download->size, 7))
        return false;
    download->budgets->admitted++;
    take_memory(download, download->size);
    return true;
}

void download_free(struct download *download)
{
    struct download_budgets *budgets = download->budgets;
    if (download->map)
        munmap(download->map, download->size);
    else if (download->spooled)
        close(download->file);
    if (download->spooled && download->memory_taken)
        budgets->admitted--;
    return_memory(download);
    budget_return(&budgets->spool, download->spool_taken);
    if (download->spooled || download->size > NET_SMALL_BODY) {
        atomic_compare_exchange_strong(&budgets->overdrawer, &(struct download *){download}, NULL);
        budgets->freed(budgets);
    }
}
