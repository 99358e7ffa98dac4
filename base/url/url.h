/* One feed can be spelled as many URLs, and its links are often relative. This splits and resolves URLs,
 * and gives each address one canonical spelling. Any thread may call.
 *
 * This is written by hand because canonical URLs are keys in the store, and must not change with a
 * library's version. Also, curl's and libxml2's parsers refuse or respell links that browsers accept. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    URL_MAX_SIZE = 8192,
};

/* Views into the text, without their delimiters (an IPv6 host without its brackets). A part that is absent
 * has NULL data. */
struct url_parts {
    struct bytes scheme, userinfo, host, port, path, query, fragment;
};

/* RFC 3986, appendix B: any text splits. */
struct url_parts url_split(struct bytes url);

/* The scheme alone, which is cheaper. NULL data for a relative reference. */
struct bytes url_scheme(struct bytes url);

/* Whether it starts with http:// or https://, in any case. */
bool url_is_web(struct bytes url);

/* Resolves "." and ".." in the path that `out` ends with, and that begins at `start`. */
void url_remove_dot_segments(struct buffer *out, size_t start);

/* Adds `reference` made absolute against `base`. If it is absolute already, or both are relative,
 * adds the reference as it is. */
void url_resolve(struct buffer *out, struct bytes base, struct bytes reference);

/* An http or https URL that can be fetched. */
struct url_address {
    const char *url;      /* ASCII, without credentials or fragment */
    const char *username; /* decoded; "" if none */
    const char *password;
};

/* The canonical form of what a person typed, or a server sent as a Location: trimmed, `feed:` and `itpc:`
 * unwrapped, scheme and host in lower case, an international name as punycode, a numeric host in its usual
 * notation, no default port or dot segments, "/" for an empty path, and what may not stand in a URL
 * percent-encoded. Fails with ERROR_INVALID, and never repeats a password in the detail. */
bool url_canonical(struct arena *arena, struct bytes text, struct url_address *address, struct error *error);

/* The same for a feed's address as a person gives it, which may lack its scheme: example.com/feed is taken as
 * https, with `*scheme_guessed` set. */
bool url_from_user(struct arena *arena, struct bytes text, struct url_address *address, bool *scheme_guessed,
                   struct error *error);

/* A host name or IP address alone, spelled as url_host() would give it. */
bool url_canonical_host(struct arena *arena, struct bytes text, const char **host, struct error *error);

/* The punycode of an international name depends on libidn2's version, so a command must never ask for it:
 * nodes of a cluster could disagree. Whoever hands a command a URL that is not canonical respells its host
 * beforehand, which leaves any other URL as it is; and the command passes over one that has no ASCII host. */
const char *url_with_ascii_host(struct arena *arena, const char *url);
bool url_has_ascii_host(const char *url);

/* Of a canonical URL: its host without port or brackets. At most 253 bytes. */
struct bytes url_host(const char *url);

/* Of a canonical URL: host and port as they are written there. */
struct bytes url_authority(const char *url);

/* Whether a path has what could be a secret: 16 letters and digits in a row. */
bool url_path_has_token(struct bytes path);

/* Whether two canonical URLs have the same scheme, host and port. */
bool url_same_origin(const char *a, const char *b);

/* Whether a canonical host is an IPv4 or IPv6 address. */
bool url_host_is_address(struct bytes host);

/* Percent-encodes all but the unreserved characters, for a query or a form. */
void url_add_escaped(struct buffer *out, struct bytes text);
void url_add_unescaped(struct buffer *out, struct bytes text);

/* Percent-encodes all but letters, digits and the given punctuation. */
void url_add_encoded(struct buffer *out, struct bytes text, const char *punctuation);
