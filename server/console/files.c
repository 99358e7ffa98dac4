#include "server/console/console.h"

#include "base/memory.h"
#include "server/console/assets.h"
#include "server/http/request.h"

#include <inttypes.h>

/* Nothing inline and nothing from another origin. With Trusted Types required and no policy allowed, the
 * browser also refuses to parse any string as markup, so feed text stays text even if a script slips. */
static const char content_security_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static const struct asset *find_asset(const char *name)
{
    for (size_t i = 0; i < console_asset_count; i++)
        if (string_equal(console_assets[i].name, name))
            return &console_assets[i];
    return NULL;
}

static const char *content_type(const struct asset *asset)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".css", "text/css; charset=utf-8"},
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bytes_end_with(bytes_of(asset->name), bytes_of(types[i].suffix)))
            return types[i].type;
    return "application/octet-stream";
}

void console_get_file(struct request *request)
{
    struct bytes below = bytes_skip(bytes_of(request->path), strlen("/console/"));
    const struct asset *asset = find_asset(below.size ? below.data : "index.html");
    if (!asset) {
        reply_problem(request, ERROR_NOT_FOUND, "the console has no such file");
        return;
    }

    /* Browsers ask again each time, so that an upgrade never mixes old modules with new. */
    const char *etag = arena_format(&request->arena, "\"%016" PRIx64 "\"", bytes_hash(asset->content, 0));
    reply_header(request, "ETag", etag);
    reply_header(request, "Cache-Control", "no-cache");
    reply_header(request, "Content-Security-Policy", content_security_policy);
    reply_header(request, "Referrer-Policy", "no-referrer");

    const char *known = request_header(request, "If-None-Match");
    if (known && strstr(known, etag))
        reply_empty(request, 304);
    else
        reply_bytes(request, 200, content_type(asset), asset->content);
}
