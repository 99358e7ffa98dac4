/* Finds items by word, date or link without reading them all. A thread of its own derives the index from
 * the log, into a file of its own, so it never delays a push. A file that is missing, damaged, of another
 * version or of another log is built again. Answers never depend on the index, only their speed does: what it
 * has not reached is read directly. */
#pragma once

#include "storage/store.h"

struct search;

struct search_options {
    const char *folder; /* the store's */
    const struct log *log;
    size_t memory; /* for the newest items' words, before they are written in bulk */
};

/* After store_start(). It cannot fail: trouble with the file is logged, and tried again. */
struct search *search_open(struct store *store, const struct search_options *options);

/* All queries must have ended. NULL is fine. */
void search_close(struct search *search);

/* For a server that keeps no index: deletes the one that an earlier run left. */
void search_remove(const char *folder);

struct search_status {
    uint64_t lag; /* events that are not indexed yet */
    uint64_t file_size;
    bool failing; /* it cannot write */
};

/* Any thread may call. */
void search_status(struct search *search, struct search_status *status);

/* Reads the whole file against its checksums, also beside a running server. Returns the number of faults. A
 * file that is missing or out of date has none, since a server builds it again unasked. */
size_t search_verify(const char *folder, void (*report)(void *context, const char *fault), void *context);
