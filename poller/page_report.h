/* What became of one older page of a feed (catalog/feed_archive.h). Its last entries are stored in the same
 * command that moves the walk on, so after a crash the page is read again and nothing is skipped. */
#pragma once

#include "catalog/feed_archive.h"
#include "items/ingest.h"

/* Never refused: a report that its walk no longer waits for is dropped. */
struct page_report_command {
    uint64_t feed;
    uint64_t turn; /* the walk's, when the fetch started */

    /* As in struct poll_report_command. */
    bool postponed;
    int64_t status;
    enum error_code code;
    const char *detail;
    int64_t retry_at;
    const char *held_host;

    /* Of a page that was read. */
    struct archive_marks marks;
    const char *next_url;
    bool cut_short;
    struct ingest ingest;
};
extern const struct command_type page_report_command_type;
