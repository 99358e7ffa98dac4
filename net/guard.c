/* The address guard. It refuses multicast, and the ranges that IANA's special-purpose registries call not
 * globally reachable. */
#include "net/address.h"

#include "base/memory.h"

/* Each takes the leading bytes of the range. */
#define IPV4(length, ...)                                                                                    \
    {                                                                                                        \
        {{[10] = 0xff, 0xff, __VA_ARGS__}}, 96 + (length)                                                    \
    }
#define IPV6(length, ...)                                                                                    \
    {                                                                                                        \
        {{__VA_ARGS__}}, length                                                                              \
    }

static const struct special_range {
    struct cidr range;
    const char *kind;
} special_ranges[] = {
    {IPV4(8, 0), "an unspecified"},
    {IPV4(8, 10), "a private"},
    {IPV4(10, 100, 64), "a private (carrier-grade NAT)"},
    {IPV4(8, 127), "a loopback"},
    {IPV4(16, 169, 254), "a link-local"},
    {IPV4(12, 172, 16), "a private"},
    {IPV4(24, 192, 0, 0), "a reserved"},
    {IPV4(24, 192, 0, 2), "a documentation"},
    {IPV4(24, 192, 88, 99), "a reserved"},
    {IPV4(16, 192, 168), "a private"},
    {IPV4(15, 198, 18), "a benchmarking"},
    {IPV4(24, 198, 51, 100), "a documentation"},
    {IPV4(24, 203, 0, 113), "a documentation"},
    {IPV4(4, 224), "a multicast"},
    {IPV4(4, 240), "a reserved"},

    {IPV6(128, 0), "an unspecified"},
    {IPV6(128, [15] = 1), "a loopback"},
    {IPV6(48, 0x00, 0x64, 0xff, 0x9b, 0x00, 0x01), "a private (local NAT64)"},
    {IPV6(32, 0x20, 0x01, 0x00, 0x00), "a Teredo tunnel"},
    {IPV6(23, 0x20, 0x01), "a reserved"},
    {IPV6(32, 0x20, 0x01, 0x0d, 0xb8), "a documentation"},
    {IPV6(20, 0x3f, 0xff), "a documentation"},
    {IPV6(7, 0xfc), "a private"},
    {IPV6(10, 0xfe, 0x80), "a link-local"},
    {IPV6(10, 0xfe, 0xc0), "a private (site-local)"},
    {IPV6(8, 0xff), "a multicast"},
    /* All else outside 2000::/3, the one block that is handed out. */
    {IPV6(3, 0x00), "a reserved"},
    {IPV6(2, 0x40), "a reserved"},
    {IPV6(1, 0x80), "a reserved"},
};

/* IPv6 ranges whose packets end up at the IPv4 address that stands at `offset`. */
static const struct {
    struct cidr range;
    size_t offset;
} ipv4_tunnels[] = {
    {IPV6(96, 0x00, 0x64, 0xff, 0x9b), 12}, /* NAT64 */
    {IPV6(16, 0x20, 0x02), 2},              /* 6to4 */
};

static struct address unwrap(const struct address *address)
{
    for (size_t i = 0; i < COUNT_OF(ipv4_tunnels); i++)
        if (cidr_contains(&ipv4_tunnels[i].range, address))
            return address_from_ipv4(address->bytes + ipv4_tunnels[i].offset);
    return *address;
}

static const struct special_range *special_range_of(const struct address *address)
{
    for (size_t i = 0; i < COUNT_OF(special_ranges); i++)
        if (cidr_contains(&special_ranges[i].range, address))
            return &special_ranges[i];
    return NULL;
}

bool address_guard(const struct allowed_ranges *allowed, struct bytes host, const struct address *address,
                   struct error *error)
{
    struct address real = unwrap(address);
    const struct special_range *special = special_range_of(&real);
    if (!special || cidr_list_contains(&allowed->list, &real))
        return true;

    struct address_text text = address_format(&real), range = cidr_format(&special->range);
    if (bytes_equal(host, bytes_of(text.text)))
        return error_set(error, ERROR_ADDRESS_REFUSED, "%s is %s address; start with --%s %s to fetch it",
                         text.text, special->kind, allowed->setting, range.text);
    return error_set(error, ERROR_ADDRESS_REFUSED,
                     "%.*s resolves to %s, %s address; start with --%s %s to fetch it", BYTES_FORMAT(host),
                     text.text, special->kind, allowed->setting, range.text);
}
