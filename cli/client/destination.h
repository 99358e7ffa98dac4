/* An export names an article's feed as the other reader knew it. This finds the followed feed that it means,
 * though that may have moved or merged since, or be one of several private feeds at one address. */
#pragma once

#include "cli/client/remote.h"
#include "parser/export/article.h"

/* The strings last as long as the invocation. */
struct destination {
    const char *feed; /* its id, or NULL if there is none or several */
    const char *name; /* for a report. It has no secret in it */
    bool is_ambiguous;
};

/* Heeds the flag --subscriber. False, with the invocation's error set, if the server could not be asked. */
bool destination_find(struct remote *remote, const struct export_article *article,
                      struct destination *destination);
