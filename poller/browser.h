/* Some sites serve their feed only to a real browser. This runs the operator's browser command for them:
 * one at a time, without a shell, within a time limit. Any thread may call; a job belongs to whoever
 * submits it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <sys/queue.h>

struct browser;

struct browser_result {
    struct error error; /* ERROR_FETCH_FAILED, ERROR_TOO_LARGE, or ERROR_UNAVAILABLE if it was cancelled */
    struct bytes output;
    int64_t duration;
};

/* Both functions run on the browser's thread, and the next job waits for them. */
struct browser_job {
    const char *url;
    /* Called when the job's turn comes, perhaps much later. If it returns false, the job ends there. */
    bool (*begin)(struct browser_job *job);
    void (*done)(struct browser_job *job, const struct browser_result *result);
    STAILQ_ENTRY(browser_job) queue;
};

/* Fails with ERROR_INVALID if the command's program cannot be run. */
bool browser_check(const char *command, struct error *error);

struct browser *browser_start(const char *command, int64_t timeout, size_t max_size);
void browser_submit(struct browser *browser, struct browser_job *job);

/* Ends the running program, and fails all jobs from now on. */
void browser_cancel(struct browser *browser);

/* All jobs must be over. */
void browser_stop(struct browser *browser);
