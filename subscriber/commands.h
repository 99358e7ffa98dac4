/* The commands that change leases or bring pushed items. Any thread may submit them; the writer applies them.
 */
#pragma once

#include "items/ingest.h"
#include "storage/command.h"
#include "subscriber/lease.h"

/* A hub's reply, verification or denial, or a timer. ERROR_NOT_FOUND if the lease is gone, or the event does
 * not fit it. */
struct lease_command {
    uint64_t lease;
    struct lease_event event;
};
extern const struct command_type lease_command_type;

/* A push's items, or why it was refused. ERROR_GONE if the lease has been given up. */
struct push_command {
    uint64_t lease;
    enum history_outcome outcome; /* one of PUSHED_ */
    const char *detail;
    struct ingest ingest;
};
extern const struct command_type push_command_type;

/* The outcome's `number` if the push must offer its entries again (see `struct ingest_result`). */
#define PUSH_OUTDATED 1
