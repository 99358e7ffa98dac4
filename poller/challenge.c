#include "poller/challenge.h"

#include "base/memory.h"

#define CLOUDFLARE "a Cloudflare challenge"

enum {
    SEARCHED = 64 * 1024,
    SMALL_PAGE = 8 * 1024,
};

/* Only marks that the challenge itself bears: the same services put other scripts into ordinary pages. */
static const struct {
    const char *mark, *name;
} signs[] = {
    {"_cf_chl_opt", CLOUDFLARE},
    {"cf-browser-verification", CLOUDFLARE},
    {"/cdn-cgi/challenge-platform/h/", CLOUDFLARE},
    {"<title>Just a moment...</title>", CLOUDFLARE},
    {"<title>Attention Required! | Cloudflare</title>", CLOUDFLARE},
    {"anubis_challenge", "an Anubis challenge"},
    {"sucuri_cloudproxy_js", "a Sucuri challenge"},
    {"<title>DDoS-Guard</title>", "a DDoS-Guard challenge"},
    {"/.well-known/sgcaptcha/", "a SiteGround challenge"},
    {"Checking your browser", "a browser challenge"},
};

/* The home-made sort: it sets a cookie by script, and loads the address again. */
static bool is_cookie_test(struct bytes body)
{
    return body.size <= SMALL_PAGE && bytes_find(body, BYTES("document.cookie")) &&
           bytes_find(body, BYTES("location"));
}

const char *challenge_recognise(const char *cf_mitigated, struct bytes body)
{
    if (bytes_equal_any_case(bytes_of(cf_mitigated), BYTES("challenge")))
        return CLOUDFLARE;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (bytes_find(bytes_take(body, SEARCHED), bytes_of(signs[i].mark)))
            return signs[i].name;
    return is_cookie_test(body) ? "a browser challenge" : NULL;
}
