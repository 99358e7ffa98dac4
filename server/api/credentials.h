/* A private feed's credentials, as a client gives them. No error repeats any part of their values. */
#pragma once

#include "base/url/url.h"
#include "catalog/feed.h"
#include "server/http/request.h"

enum {
    MAX_CREDENTIAL = 8192, /* bytes in a user name, a password or a header's value */
    MAX_CREDENTIAL_HEADERS = 20,
};

/* From the body's `auth`; empty if there is none. */
struct credentials credentials_read(struct request *request);

/* Lines of "Name: value" from a JSON object, which may be absent. `field` names it in errors. */
const char **credentials_read_headers(struct request *request, struct json_t *object, const char *field,
                                      size_t *count);

/* Adds the user name and password that a URL carried, where there are none yet. Fails with ERROR_INVALID. */
bool credentials_take_from_url(struct credentials *credentials, const struct url_address *address,
                               struct error *error);

/* The body's `url` as url_from_user() reads it, with its user name and password moved to `credentials`. NULL
 * if the request has failed. */
const char *credentials_read_url(struct request *request, struct credentials *credentials,
                                 bool *scheme_guessed);
