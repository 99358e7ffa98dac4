/* A server and the commands on its machine must agree on the admin token without any setup. It is
 * TIDINGS_TOKEN if that is set, and otherwise the file admin.token in the data folder. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define ADMIN_TOKEN_FILE "admin.token"

/* Fails with ERROR_NOT_FOUND if neither the variable nor the file exists. */
bool admin_token_find(struct arena *arena, const char *data, const char **token, struct error *error);

/* Writes the file with a new token. The caller holds the data folder's lock. */
bool admin_token_create(struct arena *arena, const char *data, const char **token, struct error *error);
