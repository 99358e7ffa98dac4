#include "net/address.h"

#include <arpa/inet.h>
#include <stdio.h>

enum {
    ALL_BITS = 128,
    MAPPED_BITS = 96, /* before an IPv4 address */
    MAPPED_SIZE = MAPPED_BITS / 8,
};

static const unsigned char mapped_prefix[MAPPED_SIZE] = {[10] = 0xff, [11] = 0xff};

struct address address_from_ipv4(const void *four_bytes)
{
    struct address address;
    memcpy(address.bytes, mapped_prefix, MAPPED_SIZE);
    memcpy(address.bytes + MAPPED_SIZE, four_bytes, sizeof(struct in_addr));
    return address;
}

bool address_parse(struct bytes text, struct address *address)
{
    char string[INET6_ADDRSTRLEN];
    if (!text.size || text.size >= sizeof string)
        return false;
    memcpy(string, text.data, text.size);
    string[text.size] = '\0';

    struct in_addr four;
    if (inet_pton(AF_INET, string, &four) != 1)
        return inet_pton(AF_INET6, string, address->bytes) == 1;
    *address = address_from_ipv4(&four);
    return true;
}

bool address_from_socket(const struct sockaddr *socket, struct address *address)
{
    const char *start = (const char *)socket;
    if (socket->sa_family == AF_INET)
        *address = address_from_ipv4(start + offsetof(struct sockaddr_in, sin_addr));
    else if (socket->sa_family == AF_INET6)
        memcpy(address->bytes, start + offsetof(struct sockaddr_in6, sin6_addr), sizeof address->bytes);
    else
        return false;
    return true;
}

bool address_is_ipv4(const struct address *address)
{
    return memcmp(address->bytes, mapped_prefix, MAPPED_SIZE) == 0;
}

struct address_text address_format(const struct address *address)
{
    struct address_text out = {0};
    if (address_is_ipv4(address))
        inet_ntop(AF_INET, address->bytes + MAPPED_SIZE, out.text, sizeof out.text);
    else
        inet_ntop(AF_INET6, address->bytes, out.text, sizeof out.text);
    return out;
}

static struct address first_of_range(struct address address, unsigned bits)
{
    if (bits % 8)
        address.bytes[bits / 8] &= (unsigned char)(0xff << (8 - bits % 8));
    for (size_t i = (bits + 7) / 8; i < sizeof address.bytes; i++)
        address.bytes[i] = 0;
    return address;
}

bool cidr_parse(struct bytes text, struct cidr *range)
{
    bool has_length = bytes_find(text, BYTES("/"));
    struct bytes start = bytes_cut(&text, '/');
    unsigned implied = bytes_find(start, BYTES(":")) ? 0 : MAPPED_BITS;
    uint64_t length = ALL_BITS - implied;
    if (!address_parse(start, &range->first) || (has_length && !bytes_to_number(text, &length)) ||
        length > ALL_BITS - implied)
        return false;
    range->bits = implied + (unsigned)length;
    range->first = first_of_range(range->first, range->bits);
    return true;
}

bool cidr_list_parse(struct arena *arena, const char *text, struct cidr_list *list, struct error *error)
{
    *list = (struct cidr_list){0};
    for (struct bytes rest = bytes_of(text); rest.size;) {
        struct bytes item = bytes_trim(bytes_cut(&rest, ','));
        if (!item.size)
            continue;
        list->ranges = arena_extend(arena, list->ranges, list->count, sizeof *list->ranges);
        if (!cidr_parse(item, &list->ranges[list->count++]))
            return error_set(error, ERROR_INVALID,
                             "\"%.*s\" is neither an IP address nor a range such as 10.0.0.0/8",
                             BYTES_FORMAT(item));
    }
    return true;
}

bool cidr_contains(const struct cidr *range, const struct address *address)
{
    struct address first = first_of_range(*address, range->bits);
    return address_is_ipv4(address) == address_is_ipv4(&range->first) &&
           memcmp(first.bytes, range->first.bytes, sizeof first.bytes) == 0;
}

bool cidr_list_contains(const struct cidr_list *list, const struct address *address)
{
    for (size_t i = 0; i < list->count; i++)
        if (cidr_contains(&list->ranges[i], address))
            return true;
    return false;
}

struct address_text cidr_format(const struct cidr *range)
{
    struct address_text out = address_format(&range->first);
    size_t size = strlen(out.text);
    snprintf(out.text + size, sizeof out.text - size, "/%u",
             range->bits - (address_is_ipv4(&range->first) ? MAPPED_BITS : 0));
    return out;
}

bool host_is_within(struct bytes host, struct bytes domain)
{
    host.size -= bytes_end_with(host, BYTES("."));
    domain.size -= bytes_end_with(domain, BYTES("."));
    return bytes_end_with(host, domain) &&
           (host.size == domain.size || host.data[host.size - domain.size - 1] == '.');
}
