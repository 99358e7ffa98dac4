#include "base/url/redirector.h"

#include "base/memory.h"
#include "base/url/url.h"

#define URL_PUNCTUATION "-._~:/?#[]@!$&'()*+,;=%"

enum {
    MOST_LAYERS = 4,
};

static const struct redirector {
    const char *site, *path, *parameter;
} redirectors[] = {
    {"google", "/url", "url"},
    {"google", "/url", "q"},
    {"google", "/news/url", "url"},
    {"google", "/scholar_url", "url"},
    {"bing", "/news/apiclick.aspx", "url"},
};

/* "google" is the site of google.com, news.google.de and www.google.co.uk. */
static bool is_of_site(struct bytes host, const char *site)
{
    while (host.size && !bytes_equal_any_case(bytes_cut(&host, '.'), bytes_of(site)))
        continue;
    if (bytes_start_with_any_case(host, BYTES("co.")) || bytes_start_with_any_case(host, BYTES("com.")))
        bytes_cut(&host, '.');
    return bytes_equal_any_case(host, BYTES("com")) || host.size == 2;
}

static struct bytes parameter_of(struct bytes query, const char *name)
{
    while (query.size) {
        struct bytes value = bytes_cut(&query, '&');
        if (bytes_equal_any_case(bytes_cut(&value, '='), bytes_of(name)))
            return value;
    }
    return BYTES("");
}

/* Replaces `target`, which `link` must not point into. */
static bool decode_target(struct buffer *target, struct bytes link)
{
    struct url_parts parts = url_split(link);
    for (const struct redirector *each = redirectors; each < redirectors + COUNT_OF(redirectors); each++) {
        if (!bytes_equal_any_case(parts.path, bytes_of(each->path)) || !is_of_site(parts.host, each->site))
            continue;
        target->size = 0;
        url_add_unescaped(target, parameter_of(parts.query, each->parameter));
        if (url_is_web(buffer_bytes(target)) && url_split(buffer_bytes(target)).host.size)
            return true;
    }
    return false;
}

bool redirector_add_target(struct buffer *out, struct bytes link)
{
    struct buffer target = {0};
    size_t start = out->size;
    for (size_t layer = 0; layer < MOST_LAYERS && decode_target(&target, link); layer++) {
        out->size = start;
        url_add_encoded(out, buffer_bytes(&target), URL_PUNCTUATION);
        link = bytes_skip(buffer_bytes(out), start);
    }
    buffer_free(&target);
    return out->size > start;
}
