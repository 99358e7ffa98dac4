#include "net/loop/egress.h"

#include "base/url/url.h"

static void add_route(struct arena *arena, struct egress *egress, struct egress_route route)
{
    egress->routes = arena_extend(arena, egress->routes, egress->count, sizeof *egress->routes);
    egress->routes[egress->count++] = route;
}

static bool parse_source_addresses(struct arena *arena, const char *list, struct egress *egress,
                                   struct error *error)
{
    for (struct bytes rest = bytes_trim(bytes_of(list)); rest.size;) {
        struct bytes item = bytes_trim(bytes_cut(&rest, ','));
        struct address address;
        if (!address_parse(item, &address))
            return error_set(error, ERROR_INVALID, "source-address: \"%.*s\" is not an IP address",
                             BYTES_FORMAT(item));
        struct address_text text = address_format(&address);
        add_route(arena, egress,
                  (struct egress_route){.name = arena_format(arena, "from %s", text.text),
                                        .source_address = arena_string(arena, bytes_of(text.text)),
                                        .ipv4 = address_is_ipv4(&address)});
    }
    if (!egress->count)
        add_route(arena, egress, (struct egress_route){.name = "directly"});
    return true;
}

/* As in the variable no_proxy, `example.com`, `.example.com` and `*.example.com` all mean the same. */
static bool add_exemption(struct arena *arena, struct bytes item, struct egress *egress)
{
    struct cidr_list *ranges = &egress->exempt_ranges;
    struct cidr range;
    const char *host;
    if (!cidr_parse(item, &range)) {
        item = bytes_skip(item, bytes_start_with(item, BYTES("*.")) ? 2 : item.data[0] == '.');
        if (!url_canonical_host(arena, item, &host, &(struct error){0}))
            return false;
        if (!cidr_parse(bytes_of(host), &range)) {
            egress->exempt_domains = arena_extend(arena, egress->exempt_domains, egress->exempt_domain_count,
                                                  sizeof *egress->exempt_domains);
            egress->exempt_domains[egress->exempt_domain_count++] = host;
            return true;
        }
    }
    ranges->ranges = arena_extend(arena, ranges->ranges, ranges->count, sizeof *ranges->ranges);
    ranges->ranges[ranges->count++] = range;
    return true;
}

static bool parse_exemptions(struct arena *arena, const char *list, struct egress *egress,
                             struct error *error)
{
    size_t number = 1;
    for (struct bytes rest = bytes_of(list); rest.size; number++) {
        struct bytes item = bytes_trim(bytes_cut(&rest, ','));
        if (bytes_equal(item, BYTES("*")))
            egress->exempts_all = true;
        else if (item.size && !add_exemption(arena, item, egress))
            return error_set(error, ERROR_INVALID,
                             "no-proxy: entry %zu is not a domain, an IP address or a range such as "
                             "10.0.0.0/8; leave out any scheme or port",
                             number);
    }
    return true;
}

static bool must_use_proxy(const struct egress *egress, struct bytes host)
{
    if (!egress->mandatory.proxy || egress->exempts_all)
        return false;
    struct address address;
    if (address_parse(host, &address))
        return !cidr_list_contains(&egress->exempt_ranges, &address);
    for (size_t i = 0; i < egress->exempt_domain_count; i++)
        if (host_is_within(host, bytes_of(egress->exempt_domains[i])))
            return false;
    return true;
}

static bool parse_proxies(struct arena *arena, const char *list, struct egress *egress, struct error *error)
{
    size_t number = 1;
    for (struct bytes rest = bytes_trim(bytes_of(list)); rest.size; number++) {
        const struct proxy *proxy =
            proxy_parse(arena, arena_format(arena, "proxy %zu", number), bytes_trim(bytes_cut(&rest, ',')));
        if (!proxy)
            return error_set(error, ERROR_INVALID, "proxy: entry %zu is not " PROXY_URL_FORM, number);
        if (must_use_proxy(egress, bytes_of(proxy->host)))
            return error_set(error, ERROR_INVALID,
                             "proxy: entry %zu cannot be used through egress-proxy; if it may be reached "
                             "directly, add %s to no-proxy",
                             number, proxy->host);
        add_route(
            arena, egress,
            (struct egress_route){.name = arena_format(arena, "through %s", proxy->name), .proxy = proxy});
    }
    return true;
}

static bool parse_mandatory(struct arena *arena, struct bytes url, struct egress *egress, struct error *error)
{
    if (!url.size)
        return true;
    const struct proxy *proxy = proxy_parse(arena, "egress-proxy", url);
    if (!proxy)
        return error_set(error, ERROR_INVALID, "egress-proxy: it is not " PROXY_URL_FORM);
    struct proxy *tunnelling = ARENA_NEW(arena, struct proxy, 1);
    *tunnelling = *proxy;
    tunnelling->always_tunnels = true;
    egress->mandatory = (struct egress_route){.name = "through egress-proxy", .proxy = proxy};
    egress->probe = (struct egress_route){.name = egress->mandatory.name, .proxy = tunnelling};
    return true;
}

bool egress_parse(struct arena *arena, const struct net_options *options, struct egress *egress,
                  struct error *error)
{
    *egress = (struct egress){0};
    return parse_mandatory(arena, bytes_trim(bytes_of(options->egress_proxy)), egress, error) &&
           parse_exemptions(arena, options->no_proxy, egress, error) &&
           parse_source_addresses(arena, options->source_addresses, egress, error) &&
           parse_proxies(arena, options->proxies, egress, error);
}

const struct egress_route *egress_route_to(const struct egress *egress, size_t index, const char *url)
{
    if (index == EGRESS_PROBE)
        return &egress->probe;
    const struct egress_route *route = &egress->routes[index];
    return !route->proxy && must_use_proxy(egress, url_host(url)) ? &egress->mandatory : route;
}
