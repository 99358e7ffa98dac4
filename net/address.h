/* A stranger's URL must not lead the server into a private network. This module has IP addresses, ranges of
 * them, and the guard that decides which may be connected to. Pure. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <netinet/in.h>

/* An IPv4 address is kept in its IPv4-mapped form, so one comparison serves both families. */
struct address {
    unsigned char bytes[16];
};

struct cidr {
    struct address first;
    unsigned bits; /* of all 128 */
};

struct cidr_list {
    struct cidr *ranges;
    size_t count;
};

struct address_text {
    char text[INET6_ADDRSTRLEN + sizeof "/128"];
};

struct address address_from_ipv4(const void *four_bytes);
bool address_parse(struct bytes text, struct address *address);
bool address_from_socket(const struct sockaddr *socket, struct address *address);
bool address_is_ipv4(const struct address *address);
struct address_text address_format(const struct address *address);

/* A bare address is a range of one. */
bool cidr_parse(struct bytes text, struct cidr *range);

/* Comma-separated CIDRs. NULL is the empty list. Fails with ERROR_INVALID. */
bool cidr_list_parse(struct arena *arena, const char *text, struct cidr_list *list, struct error *error);
bool cidr_contains(const struct cidr *range, const struct address *address);
bool cidr_list_contains(const struct cidr_list *list, const struct address *address);
struct address_text cidr_format(const struct cidr *range);

/* Whether a canonical host is that domain, or below it. A dot at the end of either makes no difference. */
bool host_is_within(struct bytes host, struct bytes domain);

/* The private ranges that the guard lets through, and the name of the setting that lists them. */
struct allowed_ranges {
    const char *setting;
    struct cidr_list list;
};

/* Whether `host` may be reached at `address`: it is public, or within `allowed`. An IPv6 address that stands
 * for an IPv4 one is judged as that. Fails with ERROR_ADDRESS_REFUSED, naming the way out. */
bool address_guard(const struct allowed_ranges *allowed, struct bytes host, const struct address *address,
                   struct error *error);
