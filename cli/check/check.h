/* `tidings check` finds what would stop a server or keep pushes from it, before the operator depends on it.
 * Each check adds its findings to a report. As text they are printed at once; as JSON, at the end. */
#pragma once

#include "cli/settings/settings.h"

enum check_result {
    CHECK_OK,
    CHECK_WARNING, /* worth knowing, but tidings works */
    CHECK_FAILED,
};

struct report {
    bool json;
    bool failed;
    struct buffer findings; /* as JSON */
};

__attribute__((format(printf, 4, 5))) void report_add(struct report *report, const char *subject,
                                                      enum check_result result, const char *format, ...);

/* Whether the data folder's owner can open the files in it, and those that the settings name. */
void check_files(struct report *report, const struct settings *settings, struct arena *arena);

/* It forks, so no other thread may be running yet. */
void check_store(struct report *report, const struct settings *settings);

/* Whether egress-proxy can be used, or seems to be missing. */
void check_egress_proxy(struct report *report, const struct settings *settings, struct net *net);

/* Whether a request to public-url arrives at the server of this data folder. */
void check_public_url(struct report *report, const struct settings *settings, struct net *net);
