#include "base/url/url.h"

/* Takes from `rest` all that stands before the first of `delimiters`. */
static struct bytes take_until(struct bytes *rest, struct bytes delimiters)
{
    struct bytes part = *rest;
    for (size_t i = 0; i < delimiters.size && part.size; i++) {
        const char *found = memchr(part.data, delimiters.data[i], part.size);
        if (found)
            part.size = (size_t)(found - part.data);
    }
    *rest = bytes_skip(*rest, part.size);
    return part;
}

static bool take_prefix(struct bytes *rest, struct bytes prefix)
{
    if (!bytes_start_with(*rest, prefix))
        return false;
    *rest = bytes_skip(*rest, prefix.size);
    return true;
}

struct bytes url_scheme(struct bytes url)
{
    for (size_t i = 0; i < url.size; i++) {
        char c = url.data[i];
        if (i && c == ':')
            return bytes_take(url, i);
        if (!ascii_is_letter(c) && !(i && (ascii_is_digit(c) || c == '+' || c == '-' || c == '.')))
            break;
    }
    return (struct bytes){0};
}

static void split_authority(struct bytes authority, struct url_parts *parts)
{
    const char *at = memrchr(authority.data, '@', authority.size);
    if (at) {
        parts->userinfo = bytes_take(authority, (size_t)(at - authority.data));
        authority = bytes_skip(authority, parts->userinfo.size + 1);
    }
    struct bytes rest = authority;
    if (take_prefix(&rest, BYTES("["))) {
        parts->host = take_until(&rest, BYTES("]"));
        if (take_prefix(&rest, BYTES("]")) && (!rest.size || rest.data[0] == ':'))
            authority = rest;
        else
            parts->host = take_until(&authority, BYTES(":"));
    } else {
        parts->host = take_until(&authority, BYTES(":"));
    }
    if (take_prefix(&authority, BYTES(":")))
        parts->port = authority;
}

struct url_parts url_split(struct bytes url)
{
    struct bytes rest = url.data ? url : BYTES("");
    struct url_parts parts = {.scheme = url_scheme(rest)};
    if (parts.scheme.data)
        rest = bytes_skip(rest, parts.scheme.size + 1);
    if (take_prefix(&rest, BYTES("//")))
        split_authority(take_until(&rest, BYTES("/?#")), &parts);
    parts.path = take_until(&rest, BYTES("?#"));
    if (take_prefix(&rest, BYTES("?")))
        parts.query = take_until(&rest, BYTES("#"));
    if (take_prefix(&rest, BYTES("#")))
        parts.fragment = rest;
    return parts;
}

void url_remove_dot_segments(struct buffer *out, size_t start)
{
    if (out->size == start || out->data[start] != '/')
        return;
    struct bytes rest = bytes_skip(buffer_bytes(out), start);
    size_t end = start;
    while (take_prefix(&rest, BYTES("/"))) {
        struct bytes segment = take_until(&rest, BYTES("/"));
        bool up = bytes_equal(segment, BYTES(".."));
        while (up && end > start && out->data[--end] != '/')
            continue;
        if (!up && !bytes_equal(segment, BYTES("."))) {
            memmove(out->data + end, segment.data - 1, segment.size + 1);
            end += segment.size + 1;
        } else if (!rest.size) {
            out->data[end++] = '/';
        }
    }
    out->size = end;
}

/* `url` up to where one of its parts begins, and from there on. */
static struct bytes before(struct bytes url, struct bytes part)
{
    return bytes_take(url, (size_t)(part.data - url.data));
}

static struct bytes after(struct bytes url, struct bytes part)
{
    return bytes_skip(url, before(url, part).size + part.size);
}

void url_resolve(struct buffer *out, struct bytes base, struct bytes reference)
{
    if (url_scheme(reference).data || !url_scheme(base).data) {
        buffer_add(out, reference);
        return;
    }
    reference = reference.data ? reference : BYTES("");
    struct url_parts from = url_split(base), to = url_split(reference);
    if (to.host.data) {
        buffer_add(out, bytes_take(base, from.scheme.size + 1));
        buffer_add(out, before(reference, to.path));
    } else if (to.path.size) {
        buffer_add(out, before(base, from.path));
    } else {
        struct bytes last_kept = to.query.data || !from.query.data ? from.path : from.query;
        buffer_add(out, bytes_take(base, base.size - after(base, last_kept).size));
        buffer_add(out, reference);
        return;
    }
    size_t path_start = out->size;
    if (to.path.size && to.path.data[0] != '/') {
        const char *slash = memrchr(from.path.data, '/', from.path.size);
        if (slash)
            buffer_add(out, bytes_take(from.path, (size_t)(slash - from.path.data)));
        if (slash || from.host.data)
            buffer_add_char(out, '/');
    }
    buffer_add(out, to.path);
    url_remove_dot_segments(out, path_start);
    buffer_add(out, after(reference, to.path));
}

struct bytes url_host(const char *url)
{
    return url_split(bytes_of(url)).host;
}

struct bytes url_authority(const char *url)
{
    struct bytes rest = bytes_of(url);
    take_until(&rest, BYTES("/"));
    take_prefix(&rest, BYTES("//"));
    return take_until(&rest, BYTES("/?#"));
}

bool url_same_origin(const char *a, const char *b)
{
    return bytes_equal(url_scheme(bytes_of(a)), url_scheme(bytes_of(b))) &&
           bytes_equal(url_authority(a), url_authority(b));
}

bool url_is_web(struct bytes url)
{
    return bytes_start_with_any_case(url, BYTES("https://")) ||
           bytes_start_with_any_case(url, BYTES("http://"));
}

void url_add_encoded(struct buffer *out, struct bytes text, const char *punctuation)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (ascii_is_letter(c) || ascii_is_digit(c) || (c && strchr(punctuation, c)))
            buffer_add_char(out, c);
        else
            buffer_add(out, (struct bytes){(char[]){'%', digits[(unsigned char)c >> 4], digits[c & 15]}, 3});
    }
}

void url_add_escaped(struct buffer *out, struct bytes text)
{
    url_add_encoded(out, text, "-._~");
}

void url_add_unescaped(struct buffer *out, struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        bool escape = text.data[i] == '%' && i + 2 < text.size;
        int high = escape ? ascii_hex_value(text.data[i + 1]) : -1;
        int low = escape ? ascii_hex_value(text.data[i + 2]) : -1;
        if (high < 0 || low < 0) {
            buffer_add_char(out, text.data[i]);
        } else {
            buffer_add_char(out, (char)(high << 4 | low));
            i += 2;
        }
    }
}

bool url_path_has_token(struct bytes path)
{
    const size_t shortest = 16;
    size_t run = 0;
    for (size_t i = 0; i < path.size && run < shortest; i++)
        run = ascii_is_letter(path.data[i]) || ascii_is_digit(path.data[i]) ? run + 1 : 0;
    return run == shortest;
}
