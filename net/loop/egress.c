#include "net/loop/egress.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "net/address.h"

static void add_route(struct arena *arena, struct egress_routes *routes, struct egress_route route)
{
    routes->list = arena_extend(arena, routes->list, routes->count, sizeof *routes->list);
    routes->list[routes->count++] = route;
}

static bool is_proxy_url(struct bytes url)
{
    static const char *const schemes[] = {"http", "https", "socks4", "socks4a", "socks5", "socks5h"};
    struct url_parts parts = url_split(url);
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (bytes_equal_any_case(parts.scheme, bytes_of(schemes[i])))
            return parts.host.size > 0;
    return false;
}

bool egress_parse(struct arena *arena, const char *source_addresses, const char *proxies,
                  struct egress_routes *routes, struct error *error)
{
    *routes = (struct egress_routes){0};
    for (struct bytes rest = bytes_trim(bytes_of(source_addresses)); rest.size;) {
        struct bytes item = bytes_trim(bytes_cut(&rest, ','));
        struct address address;
        if (!address_parse(item, &address))
            return error_set(error, ERROR_INVALID, "source-address: \"%.*s\" is not an IP address",
                             BYTES_FORMAT(item));
        struct address_text text = address_format(&address);
        add_route(arena, routes,
                  (struct egress_route){.name = arena_format(arena, "from %s", text.text),
                                        .source_address = arena_string(arena, bytes_of(text.text)),
                                        .ipv4 = address_is_ipv4(&address)});
    }
    if (!routes->count)
        add_route(arena, routes, (struct egress_route){.name = "directly"});

    size_t number = 1;
    for (struct bytes rest = bytes_trim(bytes_of(proxies)); rest.size; number++) {
        struct bytes item = bytes_trim(bytes_cut(&rest, ','));
        if (!is_proxy_url(item))
            return error_set(error, ERROR_INVALID,
                             "proxy: entry %zu is not a URL such as http://HOST:PORT or socks5h://HOST:PORT",
                             number);
        add_route(arena, routes,
                  (struct egress_route){.name = arena_format(arena, "through proxy %zu", number),
                                        .proxy = arena_string(arena, item)});
    }
    return true;
}
