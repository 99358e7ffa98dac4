#include "cli/serve/notify.h"

#include "base/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool notify_has_manager(void)
{
    return !string_is_empty(getenv("NOTIFY_SOCKET"));
}

void notify_manager(const struct log *log, const char *state)
{
    struct bytes name = bytes_of(getenv("NOTIFY_SOCKET"));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name.size || name.size >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, name.data, name.size);
    if (address.sun_path[0] == '@') /* the abstract namespace */
        address.sun_path[0] = '\0';
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + name.size);

    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0 || sendto(sender, state, strlen(state), 0, (struct sockaddr *)&address, size) < 0)
        log_warn(log, "cannot notify the service manager", LOG_TEXT("error", strerror(errno)));
    if (sender >= 0)
        close(sender);
}
