#include "base/error.h"

#include "base/buffer.h"
#include "base/utf8.h"

#include <errno.h>
#include <stdio.h>

bool error_set(struct error *error, enum error_code code, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);

    struct bytes detail = utf8_take(buffer_bytes(&text), sizeof error->detail - 1);
    error->code = code;
    snprintf(error->detail, sizeof error->detail, "%.*s", BYTES_FORMAT(detail));
    buffer_free(&text);
    return false;
}

enum error_code error_code_for(int failure)
{
    switch (failure) {
    case EACCES:
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
    case EINVAL:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENODEV:
    case ENOENT:
    case ENOTDIR:
    case EPERM:
    case EROFS:
        return ERROR_INVALID;
    default:
        return ERROR_SYSTEM;
    }
}

const char *error_name(enum error_code code)
{
    static const char *const names[ERROR_CODES] = {
        [ERROR_NONE] = "ok",
        [ERROR_INVALID] = "invalid_request",
        [ERROR_NOT_FOUND] = "not_found",
        [ERROR_CONFLICT] = "conflict",
        [ERROR_GONE] = "gone",
        [ERROR_TOO_LARGE] = "too_large",
        [ERROR_NOT_A_FEED] = "not_a_feed",
        [ERROR_FETCH_FAILED] = "fetch_failed",
        [ERROR_ADDRESS_REFUSED] = "address_refused",
        [ERROR_DOMAIN_BLOCKED] = "domain_blocked",
        [ERROR_TOLD_TO_WAIT] = "told_to_wait",
        [ERROR_OVERLOADED] = "overloaded",
        [ERROR_UNAVAILABLE] = "unavailable",
        [ERROR_SYSTEM] = "internal_error",
        [ERROR_UNAUTHORIZED] = "unauthorized",
        [ERROR_FORBIDDEN] = "forbidden",
        [ERROR_LIMIT_REACHED] = "limit_reached",
    };
    return names[code];
}
