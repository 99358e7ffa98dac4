#include "cli/check/check.h"

void check_egress_proxy(struct report *report, const struct settings *settings, struct net *net)
{
    struct error error = {0};
    const char *variable = net_ignored_proxy_variable();
    if (string_is_empty(settings->net.egress_proxy)) {
        if (variable)
            report_add(report, "egress-proxy", CHECK_WARNING,
                       "none is set and %s is ignored, so requests go out directly", variable);
    } else if (!net_probe_egress_proxy(net, &error)) {
        report_add(report, "egress-proxy", CHECK_FAILED, "%s", error.detail);
    } else if (settings->poller.browser_command && !strstr(settings->poller.browser_command, "proxy")) {
        report_add(report, "egress-proxy", CHECK_WARNING,
                   "it answers, but browser-command does not use it: add --proxy-server=URL to that command");
    } else {
        report_add(report, "egress-proxy", CHECK_OK, "it answers, and asks for no other credentials");
    }
}
