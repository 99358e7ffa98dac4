/* Settings are written as text, such as 30s, 64MiB or a list of ranges. A type checks such text, with an
 * error that says what is expected, and stores the value. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct setting;

struct text_list {
    const char **texts;
    size_t count;
};

struct setting_type {
    const char *placeholder; /* what help calls the value */

    /* Checks `text`, which is not empty, and stores its value in `member`. */
    bool (*read)(const struct setting *setting, struct arena *arena, const char *text, void *member,
                 struct error *error);

    /* Repeating the setting adds to it: `read` finds the earlier values in `member`. */
    bool repeats;

    /* For numbers: the suffixes and what each multiplies by, and how to ask for one. */
    const struct unit *units;
    const char *expected;
};

extern const struct setting_type number_type, size_type, duration_type, days_type, rate_type;
extern const struct setting_type switch_type, log_level_type, log_format_type;
extern const struct setting_type text_type, file_type, folder_type, address_type, command_type;
extern const struct setting_type url_type, base_url_type, proxy_type, host_list_type, url_list_type,
    ip_list_type, cidr_list_type;
extern const struct setting_type origin_list_type, hub_rule_type;
