#include "server/api/credentials.h"

#include "base/memory.h"
#include "server/api/common.h"

#include <jansson.h>

enum {
    MAX_HEADER_NAME = 100,
};

/* They frame the request or carry the poll's own logic. */
static const char *const reserved_headers[] = {
    "Accept-Encoding",
    "Connection",
    "Content-Length",
    "Expect",
    "Host",
    "If-Modified-Since",
    "If-None-Match",
    "Keep-Alive",
    "Proxy-Authorization",
    "Proxy-Connection",
    "Range",
    "TE",
    "Trailer",
    "Transfer-Encoding",
    "Upgrade",
};

static bool check_header_name(struct request *request, const char *field, const char *name)
{
    size_t size = strlen(name);
    for (size_t i = 0; i < size; i++)
        if (!ascii_is_letter(name[i]) && !ascii_is_digit(name[i]) && !strchr("!#$%&'*+-.^_`|~", name[i]))
            size = 0;
    if (!size || size > MAX_HEADER_NAME)
        return request_fail(request, ERROR_INVALID,
                            "a name in \"%s\" is no header's name, such as X-Api-Key, of at most %d bytes",
                            field, MAX_HEADER_NAME);
    for (size_t i = 0; i < COUNT_OF(reserved_headers); i++)
        if (bytes_equal_any_case(bytes_of(name), bytes_of(reserved_headers[i])))
            return request_fail(request, ERROR_INVALID, "\"%s\" cannot set %s", field, reserved_headers[i]);
    return true;
}

const char **credentials_read_headers(struct request *request, json_t *object, const char *field,
                                      size_t *count)
{
    *count = 0;
    if (!object || json_is_null(object))
        return NULL;
    if (!json_is_object(object) || json_object_size(object) > MAX_CREDENTIAL_HEADERS) {
        request_fail(request, ERROR_INVALID, "\"%s\" must be an object of at most %d names and values", field,
                     MAX_CREDENTIAL_HEADERS);
        return NULL;
    }
    const char **headers = ARENA_NEW(&request->arena, const char *, json_object_size(object));
    for (void *each = json_object_iter(object); each; each = json_object_iter_next(object, each)) {
        const char *name = json_object_iter_key(each);
        if (!check_header_name(request, field, name))
            break;
        const char *member = arena_format(&request->arena, "%s.%s", field, name);
        const char *value = value_text(request, json_object_iter_value(each), member, MAX_CREDENTIAL);
        if (!value || !bytes_trim(bytes_of(value)).size || has_control_characters(value))
            request_fail(request, ERROR_INVALID,
                         "\"%s\" must be one line of text, without control characters", member);
        else
            headers[(*count)++] = arena_format(&request->arena, "%s: %s", name, value);
    }
    return headers;
}

static bool check_account(const struct credentials *credentials, struct error *error)
{
    const char *username = bytes_of(credentials->username).data,
               *password = bytes_of(credentials->password).data;
    if (has_control_characters(username) || has_control_characters(password))
        return error_set(error, ERROR_INVALID, "a username or password cannot hold control characters");
    return !strchr(username, ':') ||
           error_set(error, ERROR_INVALID, "a username cannot hold a colon: HTTP Basic ends it there");
}

struct credentials credentials_read(struct request *request)
{
    struct credentials credentials = {0};
    json_t *auth = field_value(request, "auth");
    if (!auth)
        return credentials;
    object_check(request, auth, "\"auth\"", "username password headers");
    credentials.username =
        value_text(request, json_object_get(auth, "username"), "auth.username", MAX_CREDENTIAL);
    credentials.password =
        value_text(request, json_object_get(auth, "password"), "auth.password", MAX_CREDENTIAL);
    credentials.headers = credentials_read_headers(request, json_object_get(auth, "headers"), "auth.headers",
                                                   &credentials.header_count);
    if (!credentials_are_set(&credentials))
        request_fail(request, ERROR_INVALID, "\"auth\" needs a username and password, or headers");
    if (!request->error.code)
        check_account(&credentials, &request->error);
    return credentials;
}

bool credentials_take_from_url(struct credentials *credentials, const struct url_address *address,
                               struct error *error)
{
    if (string_is_empty(credentials->username))
        credentials->username = address->username;
    if (string_is_empty(credentials->password))
        credentials->password = address->password;
    return check_account(credentials, error);
}

const char *credentials_read_url(struct request *request, struct credentials *credentials,
                                 bool *scheme_guessed)
{
    const char *url = field_text(request, "url", URL_MAX_SIZE);
    if (!url)
        request_fail(request, ERROR_INVALID,
                     "\"url\" is missing: send {\"url\": \"https://example.com/feed\"}");
    struct url_address address;
    if (request->error.code ||
        !url_from_user(&request->arena, bytes_of(url), &address, scheme_guessed, &request->error) ||
        !credentials_take_from_url(credentials, &address, &request->error))
        return NULL;
    return address.url;
}
