#include "server/http/listener.h"

#include "base/bytes.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

struct endpoint {
    char host[256]; /* "": every address */
    char port[8];
};

static bool split(const char *setting, const char *text, struct endpoint *endpoint, struct error *error)
{
    const char *colon = strrchr(text, ':');
    struct bytes host = {text, colon ? (size_t)(colon - text) : 0};
    bool bracketed = bytes_start_with(host, BYTES("[")) && bytes_end_with(host, BYTES("]"));
    if (bracketed)
        host = bytes_skip(bytes_take(host, host.size - 1), 1);

    uint64_t port = 0;
    if (!colon || !bytes_to_number(bytes_of(colon + 1), &port) || port > UINT16_MAX ||
        host.size >= sizeof endpoint->host || (!bracketed && bytes_find(host, BYTES(":"))))
        return error_set(error, ERROR_INVALID,
                         "%s: \"%s\" is not an address and port, such as 127.0.0.1:8470 or [::]:8470",
                         setting, text);
    snprintf(endpoint->host, sizeof endpoint->host, "%.*s", BYTES_FORMAT(host));
    snprintf(endpoint->port, sizeof endpoint->port, "%u", (unsigned)port);
    return true;
}

static struct addrinfo *resolve(const char *setting, const char *text, struct endpoint *endpoint,
                                struct error *error)
{
    *endpoint = (struct endpoint){0};
    if (!split(setting, text, endpoint, error))
        return NULL;
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(*endpoint->host ? endpoint->host : NULL, endpoint->port, &hints, &found);
    if (failure)
        error_set(error, failure == EAI_AGAIN ? ERROR_UNAVAILABLE : ERROR_INVALID,
                  "%s: cannot resolve %s: %s", setting, text, gai_strerror(failure));
    return failure ? NULL : found;
}

bool listener_check(const char *setting, const char *text, struct error *error)
{
    struct endpoint endpoint;
    struct addrinfo *found = resolve(setting, text, &endpoint, error);
    if (!found)
        return false;
    freeaddrinfo(found);
    return true;
}

/* Of a name with both kinds, such as localhost, the IPv4 address: every client tries that one. */
static const struct addrinfo *choose(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        if (each->ai_family == AF_INET)
            return each;
    return found;
}

static int bind_to(const struct addrinfo *address)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int failure = errno;
    close(descriptor);
    errno = failure;
    return -1;
}

static void describe(struct listener *listener, const char *scheme)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    struct endpoint endpoint = {0};
    getsockname(listener->descriptor, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, endpoint.host, sizeof endpoint.host, endpoint.port,
                sizeof endpoint.port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->address, sizeof listener->address,
             bound.ss_family == AF_INET6 ? "%s://[%s]:%s" : "%s://%s:%s", scheme, endpoint.host,
             endpoint.port);
}

static const char *advice(int failure)
{
    switch (failure) {
    case EADDRINUSE:
        return "stop the program that has the port, or choose another";
    case EACCES:
        return "a port below 1024 needs CAP_NET_BIND_SERVICE; grant that, or choose another";
    default:
        return "choose an address of this machine";
    }
}

bool listener_open(struct listener *listener, const char *setting, const char *text, const char *scheme,
                   struct error *error)
{
    struct endpoint endpoint;
    struct addrinfo *found = resolve(setting, text, &endpoint, error);
    *listener = (struct listener){.descriptor = -1};
    if (!found)
        return false;
    listener->descriptor = bind_to(choose(found));
    int failure = errno;
    freeaddrinfo(found);
    listener->lacks_address = listener->descriptor < 0 && failure == EADDRNOTAVAIL;
    if (listener->descriptor < 0)
        return error_set(error, error_code_for(failure), "cannot listen on %s: %s; %s with --%s", text,
                         strerror(failure), advice(failure), setting);
    describe(listener, scheme);
    return true;
}

void listener_close(struct listener *listener)
{
    if (listener->descriptor >= 0)
        close(listener->descriptor);
    listener->descriptor = -1;
}
