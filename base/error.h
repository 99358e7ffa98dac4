/* A failure must reach both programs and people. An error holds a stable code, and a sentence that names
 * the cause and the way out. The caller owns the struct; nothing is allocated. */
#pragma once

#include <stdbool.h>

/* The store keeps these numbers: add at the end. */
enum error_code {
    ERROR_NONE,
    ERROR_INVALID,         /* a request or setting that makes no sense */
    ERROR_NOT_FOUND,       /* no such record */
    ERROR_CONFLICT,        /* not in the state that the record is in */
    ERROR_GONE,            /* a cursor or callback that is no longer honoured */
    ERROR_TOO_LARGE,       /* past a limit of size, nesting or expansion */
    ERROR_NOT_A_FEED,      /* bytes that hold no feed */
    ERROR_FETCH_FAILED,    /* the network, or an HTTP status */
    ERROR_ADDRESS_REFUSED, /* the address guard */
    ERROR_DOMAIN_BLOCKED,  /* an admin blocked the domain */
    ERROR_TOLD_TO_WAIT,    /* a Retry-After is still running */
    ERROR_OVERLOADED,      /* a queue or budget is full: try again */
    ERROR_UNAVAILABLE,     /* the store cannot write, or the cluster has no quorum: try again */
    ERROR_SYSTEM,          /* a file, socket or library failed */
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_LIMIT_REACHED, /* a subscriber has all that an admin allows it */
    ERROR_CODES,
};

struct error {
    enum error_code code;
    char detail[508];
};

/* Always returns false, for `return error_set(...)`. The arguments may include `error->detail`. A long
 * detail is cut between characters. */
__attribute__((format(printf, 3, 4))) bool error_set(struct error *error, enum error_code code,
                                                     const char *format, ...);

/* ERROR_INVALID for an errno that says a path, an address or a permission is wrong, which trying again cannot
 * help. Otherwise ERROR_SYSTEM. */
enum error_code error_code_for(int failure);

/* The stable `code` of a problem reply, such as "not_a_feed". */
const char *error_name(enum error_code code);
