/* The serve command: signals, readiness and the exit status around the service. */
#include "base/clock.h"
#include "base/log_queue.h"
#include "base/memory.h"
#include "base/thread.h"
#include "cli/serve/notify.h"
#include "cli/serve/service.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SIGNAL_STARTED SIGRTMIN

/* At boot, the address of a VPN may appear after the service has been started. */
#define ADDRESS_WAIT (30 * SECOND)

enum {
    GIVE_BACK_EVERY_S = 5,
};

/* The store is mapped into memory, so this is how a failing disk or a shortened file shows. A bus error of
 * any other kind is a bug: returning repeats it, this time for a core dump. */
static void explain_bus_error(int number, siginfo_t *about, void *context)
{
    static const char message[] =
        "tidings: cannot read the store: its file was cut short, or the disk failed. "
        "Run 'tidings check', and restore a backup.\n";
    (void)number, (void)context;
    if (about->si_code != BUS_ADRERR)
        return;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(STATUS_FAILED);
}

/* Threads inherit the mask, so these signals reach only a sigwait(). */
static sigset_t take_over_signals(void)
{
    /* A client that has left and a file that may not grow are errors of one write, not of the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigaction(
        SIGBUS,
        &(struct sigaction){.sa_sigaction = explain_bus_error, .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)},
        NULL);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGNAL_STARTED);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static void *exit_if_told_to(void *signals)
{
    for (int received; sigwait(signals, &received) == 0 && received != SIGNAL_STARTED;)
        if (received != SIGHUP)
            _exit(STATUS_OK);
    return NULL;
}

/* Joining a cluster can take long. Nothing has been accepted yet, so a signal may simply end the process. */
static bool start_interruptibly(struct service *service, sigset_t *signals, struct error *error)
{
    pthread_t watcher = thread_start("start", exit_if_told_to, signals);
    bool started = service_start(service, error);
    pthread_kill(watcher, SIGNAL_STARTED);
    pthread_join(watcher, NULL);
    return started;
}

static void announce(const struct service *service)
{
    const struct settings *settings = &service->settings;
    log_info(&settings->log, "started", LOG_TEXT("version", TIDINGS_VERSION),
             LOG_TEXT("listen", server_address(service->server)),
             LOG_TEXT("callback_listen", server_callback_address(service->server)),
             LOG_TEXT("public_url", settings->server.public_url), LOG_TEXT("data", settings->store.folder));
    if (!settings->server.public_url)
        log_warn(&settings->log, "polling only: no public-url is set, so hubs cannot push");
    printf("listening on %s\n", server_address(service->server));
    fflush(stdout);
    clearerr(stdout); /* no one need be reading */
    notify_manager(&settings->log, "READY=1");
}

static void wait_for_stop_signal(struct service *service, const sigset_t *signals)
{
    int received;
    do {
        received = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = GIVE_BACK_EVERY_S});
        if (received == SIGHUP)
            server_reload(service->server);
        memory_give_back();
    } while (received != SIGINT && received != SIGTERM);
    log_info(&service->settings.log, "stopping",
             LOG_TEXT("signal", received == SIGINT ? "SIGINT" : "SIGTERM"));
    notify_manager(&service->settings.log, "STOPPING=1");
}

/* A service manager tries again after STATUS_FAILED. That is no use for a wrong setting, or for a store that
 * belongs to another cluster or a later release. */
static bool may_pass(const struct error *error)
{
    return error->code != ERROR_INVALID && error->code != ERROR_CONFLICT;
}

static enum status run_serve(struct invocation *invocation)
{
    struct service service = {.arena = &invocation->arena};
    if (!settings_load(&service.settings, invocation))
        return STATUS_USAGE;
    struct log *log = &service.settings.log;
    service.settings.server.address_wait = notify_has_manager() ? ADDRESS_WAIT : 0;
    memory_setup();
    sigset_t signals = take_over_signals();
    log->queue = log_queue_start();
    struct error error = {0};
    bool started = start_interruptibly(&service, &signals, &error);
    if (started) {
        announce(&service);
        wait_for_stop_signal(&service, &signals);
    }
    service_stop(&service);
    if (started)
        log_info(log, "stopped");
    else if (log->json)
        log_error(log, "cannot start", LOG_TEXT("error", error.detail));
    else
        invocation->error = error;
    log_queue_stop(log->queue);
    if (started)
        return STATUS_OK;
    return may_pass(&error) ? STATUS_FAILED : STATUS_USAGE;
}

const struct subcommand serve_command = {
    .name = "serve",
    .summary = "Run the server",
    .description =
        "Runs the server. It prints \"listening on URL\" on stdout when it is ready, and logs to stderr. "
        "SIGTERM finishes what was accepted and ends it; SIGHUP reads the TLS certificate again. Each "
        "setting is a flag --name, a variable TIDINGS_NAME and a line in the config file, in that "
        "order of precedence. The admin token is TIDINGS_TOKEN, or else the file admin.token that the "
        "first start writes to the data folder.",
    .examples = "tidings serve\n"
                "tidings serve --public-url https://feeds.example.org --keep-days 90\n"
                "tidings serve --config /etc/tidings/tidings.conf",
    .flags = {config_flags},
    .takes_settings = true,
    .run = run_serve,
};
