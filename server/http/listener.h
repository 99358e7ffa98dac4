/* A listening socket, from a setting such as "127.0.0.1:8470". */
#pragma once

#include "base/error.h"

struct listener {
    int descriptor; /* does not block; -1 once closed */
    char address[300];
    bool lacks_address; /* listener_open() failed since the machine does not have it */
};

/* `setting` is the setting's name, for errors. */
bool listener_check(const char *setting, const char *text, struct error *error);
bool listener_open(struct listener *listener, const char *setting, const char *text, const char *scheme,
                   struct error *error);
void listener_close(struct listener *listener);
