/* The parts of `tidings check`. Each adds its findings to the report, which fingerprints them as they come.
 */
#pragma once

#include "cli/settings/settings.h"

enum check_result {
    VERDICT_OK,
    VERDICT_WARNING, /* worth knowing, but tidings works */
    VERDICT_FAILED,
};

struct report {
    bool json;
    bool failed;
    struct buffer findings; /* as JSON */
};

__attribute__((format(printf, 4, 5))) void report_add(struct report *report, const char *subject,
                                                      enum check_result verdict, const char *format, ...);

/* It forks, so no other thread may be running yet. */
void check_store(struct report *report, const struct settings *settings);

/* Whether a request to public-url arrives at the server of this data folder. */
void check_public_url(struct report *report, const struct settings *settings, struct net *net);
