#include "net/rdns.h"

#include <netdb.h>

/* Each returns 0 or one of the resolver's EAI_ codes. */

static int look_up_name(const char *address, struct host_name *name)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST}, *socket;
    int failure = getaddrinfo(address, NULL, &hints, &socket);
    if (failure)
        return failure;
    failure =
        getnameinfo(socket->ai_addr, socket->ai_addrlen, name->text, sizeof name->text, NULL, 0, NI_NAMEREQD);
    freeaddrinfo(socket);
    return failure;
}

static int look_up_address(const char *name, const struct address *wanted)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *sockets;
    int failure = getaddrinfo(name, NULL, &hints, &sockets);
    if (failure)
        return failure;
    failure = EAI_NONAME;
    for (const struct addrinfo *socket = sockets; socket; socket = socket->ai_next) {
        struct address found;
        if (address_from_socket(socket->ai_addr, &found) && memcmp(&found, wanted, sizeof found) == 0)
            failure = 0;
    }
    freeaddrinfo(sockets);
    return failure;
}

bool rdns_confirm(const struct address *address, struct host_name *name, struct error *error)
{
    struct address_text text = address_format(address);
    int failure = look_up_name(text.text, name);
    if (failure == EAI_NONAME)
        return error_set(error, ERROR_NOT_FOUND,
                         "%s has no reverse DNS name; ask the address's provider for a PTR record",
                         text.text);
    if (failure)
        return error_set(error, ERROR_SYSTEM, "the reverse DNS lookup of %s failed: %s", text.text,
                         gai_strerror(failure));

    failure = look_up_address(name->text, address);
    if (failure == EAI_NONAME || failure == EAI_NODATA)
        return error_set(error, ERROR_NOT_FOUND,
                         "the reverse DNS name of %s is %s, which does not lead back to it; add an %s record",
                         text.text, name->text, address_is_ipv4(address) ? "A" : "AAAA");
    if (failure)
        return error_set(error, ERROR_SYSTEM, "the DNS lookup of %s, the reverse name of %s, failed: %s",
                         name->text, text.text, gai_strerror(failure));
    return true;
}
