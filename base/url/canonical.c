#include "base/url/url.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <arpa/inet.h>
#include <idn2.h>

enum {
    MAX_HOST = 253,
    MAX_LABEL = 63,
    MAX_SHOWN = 80,
};

/* What stays as it is in a path or query. Escapes are never undone or respelled: signed URLs depend on them.
 */
#define PUNCTUATION "-._~!$&'()*+,;=:@/?%[]"

static const char *unescaped(struct arena *arena, struct bytes text)
{
    struct buffer plain = {0};
    url_add_unescaped(&plain, text);
    bool usable = utf8_valid_prefix(buffer_bytes(&plain)) == plain.size;
    for (size_t i = 0; i < plain.size; i++)
        usable = usable && (unsigned char)plain.data[i] >= ' ';
    const char *result = usable ? arena_string(arena, buffer_bytes(&plain)) : NULL;
    buffer_free(&plain);
    return result;
}

/* In lower case and punycode, without the dot of the DNS root; NULL if it has no such spelling. */
static const char *ascii_name(struct arena *arena, const char *name)
{
    bool international = false;
    for (const char *c = name; *c; c++)
        international = international || (*c & 0x80);
    char *encoded = NULL;
    if (international && idn2_to_ascii_8z(name, &encoded, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK &&
        idn2_to_ascii_8z(name, &encoded, IDN2_NFC_INPUT | IDN2_TRANSITIONAL) != IDN2_OK)
        return NULL;

    struct bytes text = bytes_of(encoded ? encoded : name);
    text.size -= bytes_end_with(text, BYTES("."));
    char *lower = ARENA_NEW(arena, char, text.size + 1);
    for (size_t i = 0; i < text.size; i++)
        lower[i] = ascii_lower(text.data[i]);
    idn2_free(encoded);
    return lower;
}

static bool is_valid_name(const char *name)
{
    size_t size = strlen(name);
    if (!size || size > MAX_HOST || name[size - 1] == '.' ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != size)
        return false;
    for (struct bytes rest = bytes_of(name); rest.size;) {
        struct bytes label = bytes_cut(&rest, '.');
        if (!label.size || label.size > MAX_LABEL)
            return false;
    }
    return true;
}

/* No top-level domain is a number, so such a host is an IPv4 address or a mistake. */
static bool ends_in_number(struct bytes name)
{
    size_t start = name.size;
    while (start && ascii_is_digit(name.data[start - 1]))
        start--;
    return start < name.size && (!start || name.data[start - 1] == '.');
}

static const char *address_text(struct arena *arena, int family, const void *address)
{
    return inet_ntop(family, address, arena_allocate(arena, INET6_ADDRSTRLEN), INET6_ADDRSTRLEN);
}

static const char *canonical_host(struct arena *arena, struct bytes text)
{
    if (bytes_start_with(text, BYTES("[")) && bytes_end_with(text, BYTES("]")))
        text = bytes_skip(bytes_take(text, text.size - 1), 1);
    const char *name = unescaped(arena, text);
    struct in6_addr six;
    if (name && inet_pton(AF_INET6, name, &six) == 1)
        return address_text(arena, AF_INET6, &six);

    name = name ? ascii_name(arena, name) : NULL;
    if (!name || !is_valid_name(name))
        return NULL;
    struct in_addr four;
    if (inet_aton(name, &four)) /* knows 2130706433, 0x7f.1 and 0177.0.0.1, as resolvers do */
        return address_text(arena, AF_INET, &four);
    return ends_in_number(bytes_of(name)) ? NULL : name;
}

bool url_canonical_host(struct arena *arena, struct bytes text, const char **host, struct error *error)
{
    const char *canonical = text.size <= URL_MAX_SIZE ? canonical_host(arena, bytes_trim(text)) : NULL;
    if (canonical) {
        *host = canonical;
        return true;
    }
    struct buffer shown = {0};
    utf8_add_printable(&shown, utf8_take(text, MAX_SHOWN));
    error_set(error, ERROR_INVALID, "\"%s\" is neither a host name nor an IP address", buffer_string(&shown));
    buffer_free(&shown);
    return false;
}

bool url_has_ascii_host(const char *url)
{
    struct bytes host = url_split(bytes_of(url)).host;
    for (size_t i = 0; i < host.size; i++)
        if (host.data[i] & 0x80 || host.data[i] == '%')
            return false;
    return true;
}

const char *url_with_ascii_host(struct arena *arena, const char *url)
{
    struct bytes host = url_split(bytes_of(url)).host;
    const char *ascii = url_has_ascii_host(url) ? NULL : canonical_host(arena, host);
    return ascii ? arena_format(arena, "%.*s%s%s", (int)(host.data - url), url, ascii, host.data + host.size)
                 : url;
}

bool url_host_is_address(struct bytes host)
{
    return bytes_find(host, BYTES(":")) || ends_in_number(host);
}

static struct bytes with_prefix(struct arena *arena, const char *prefix, struct bytes text)
{
    char *joined = arena_allocate(arena, strlen(prefix) + text.size + 1);
    memcpy(stpcpy(joined, prefix), text.data, text.size);
    return (struct bytes){joined, strlen(prefix) + text.size};
}

/* Links that are meant to open a feed reader or a podcast app have a scheme of their own in place of http, as
 * in itpc://example.com/, or before the URL, as in feed:https://example.com/. */
static struct bytes unwrap(struct arena *arena, struct bytes text)
{
    static const char *const schemes[] = {"feed:", "itpc:", "pcast:", "podcast:"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (!bytes_start_with_any_case(text, bytes_of(schemes[i])))
            continue;
        text = bytes_skip(text, strlen(schemes[i]));
        if (!bytes_start_with(text, BYTES("//")))
            return text;
        return url_is_web(bytes_skip(text, 2)) ? bytes_skip(text, 2) : with_prefix(arena, "http:", text);
    }
    return text;
}

static const char *spell(struct arena *arena, const struct url_parts *parts, const char *host, uint64_t port)
{
    bool secure = parts->scheme.size == strlen("https");
    struct buffer url = {0};
    buffer_add_string(&url, secure ? "https://" : "http://");
    buffer_format(&url, strchr(host, ':') ? "[%s]" : "%s", host);
    if (port && port != (secure ? 443 : 80))
        buffer_format(&url, ":%u", (unsigned)port);
    size_t path_start = url.size;
    url_add_encoded(&url, parts->path.size ? parts->path : BYTES("/"), PUNCTUATION);
    url_remove_dot_segments(&url, path_start);
    if (parts->query.data) {
        buffer_add_char(&url, '?');
        url_add_encoded(&url, parts->query, PUNCTUATION);
    }
    const char *result = arena_string(arena, buffer_bytes(&url));
    buffer_free(&url);
    return result;
}

static bool refuse_length(struct error *error)
{
    return error_set(error, ERROR_INVALID, "the URL is longer than %d bytes", URL_MAX_SIZE);
}

bool url_canonical(struct arena *arena, struct bytes text, struct url_address *address, struct error *error)
{
    text = bytes_trim(text);
    if (text.size > URL_MAX_SIZE)
        return refuse_length(error);
    text = unwrap(arena, text);
    if (!url_is_web(text))
        return error_set(error, ERROR_INVALID, "the URL must start with http:// or https://");

    struct url_parts parts = url_split(text);
    const char *host = "";
    uint64_t port = 0;
    if (!parts.host.size)
        return error_set(error, ERROR_INVALID, "the URL names no host");
    /* The port is not shown: it may be the start of a password that holds a slash. */
    if (parts.port.size && (!bytes_to_number(parts.port, &port) || !port || port > UINT16_MAX))
        return error_set(error, ERROR_INVALID, "the URL's port is not a number from 1 to 65535");
    if (!url_canonical_host(arena, parts.host, &host, error))
        return false;

    const char *username = unescaped(arena, bytes_cut(&parts.userinfo, ':'));
    const char *password = unescaped(arena, parts.userinfo);
    if (!username || !password)
        return error_set(error, ERROR_INVALID,
                         "the URL's user name or password holds a control character or is not UTF-8");
    *address = (struct url_address){spell(arena, &parts, host, port), username, password};
    return strlen(address->url) <= URL_MAX_SIZE || refuse_length(error);
}

/* A dot or a port tells a host from a stray word. With an @ it might be a mail address, and a password must
 * not go to a scheme that was guessed. */
static bool starts_with_host(struct bytes url)
{
    struct url_parts parts = url_split(url);
    uint64_t port;
    if (parts.userinfo.data)
        return false;
    return parts.port.data ? bytes_to_number(parts.port, &port)
                           : bytes_find(parts.host, BYTES(".")) || bytes_find(parts.host, BYTES(":"));
}

bool url_from_user(struct arena *arena, struct bytes text, struct url_address *address, bool *scheme_guessed,
                   struct error *error)
{
    text = bytes_trim(text);
    struct bytes guess =
        with_prefix(arena, bytes_start_with(text, BYTES("//")) ? "https:" : "https://", text);
    *scheme_guessed = starts_with_host(guess);
    return url_canonical(arena, *scheme_guessed ? guess : text, address, error);
}
