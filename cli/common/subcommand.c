#include "cli/common/subcommand.h"

const char *invocation_flag(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->flag_count; i-- > 0;)
        if (string_equal(invocation->flags[i].name, name))
            return invocation->flags[i].value;
    return NULL;
}
