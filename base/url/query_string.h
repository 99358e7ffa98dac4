/* Reads a parameter of a URL's query or of a form, which are written alike. Any thread may call. */
#pragma once

#include "base/bytes.h"

/* The first value of that name, still escaped. NULL data if there is none. */
static inline struct bytes url_query_value(struct bytes query, const char *name)
{
    while (query.size) {
        struct bytes pair = bytes_cut(&query, '&');
        if (bytes_equal(bytes_cut(&pair, '='), bytes_of(name)))
            return pair;
    }
    return (struct bytes){0};
}
