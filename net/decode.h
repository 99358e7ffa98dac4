/* Servers compress bodies, sometimes twice or under a false label, and a small body can expand without bound.
 * This undoes a Content-Encoding up to a size limit. Pure, and too slow for an event loop.
 *
 * libcurl could do it, but on the client's thread and outside its memory bound: a paused transfer keeps all
 * that its last packets expand to. It also fails on a false label, and hides that a stream was cut off. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define DECODE_ACCEPT_HEADER "Accept-Encoding: gzip, br, zstd"

struct decoded {
    struct bytes body; /* the input itself, or what `storage` holds */
    struct buffer storage;
    bool cut_short; /* the stream broke off, and this is its start */
};

/* A body that is not in the encoding that it claims is taken as it is, and gzip is known without its label.
 * Fails with ERROR_TOO_LARGE. Either route the caller frees `decoded->storage`. */
bool decode_body(struct bytes raw, const char *encoding, size_t max_size, struct decoded *decoded,
                 struct error *error);

/* The ERROR_TOO_LARGE of a body that passes `max_size`. Returns false. */
bool decode_refuse_size(struct error *error, size_t max_size);
