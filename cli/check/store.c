/* LMDB trusts its file, so a damaged page can crash whoever reads it. That is just when a check must still
 * give an answer: a child process does the reading, and sends each fault back as a line. */
#include "cli/check/check.h"

#include "base/memory.h"
#include "cli/common/terminal.h"
#include "storage/owner.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FAULTS_SHOWN = 50,
};

static void send_fault(void *stream, const char *fault)
{
    terminal_line(stream, "%s", fault);
    fflush(stream);
}

static _Noreturn void verify_in_child(const struct settings *settings, FILE *faults)
{
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* it must not go on pinning pages for a check that was killed */
    signal(SIGBUS, SIG_DFL);
    signal(SIGSEGV, SIG_DFL);
    struct store_options options = settings->store;
    options.read_only = true;
    struct error error = {0};
    struct store *store = store_open(&options, &error);
    if (store) {
        store_verify(store, send_fault, faults);
        store_close(store);
        search_verify(options.folder, send_fault, faults);
    } else {
        send_fault(faults, error.detail);
    }
    _exit(EXIT_SUCCESS);
}

static size_t relay_faults(struct report *report, FILE *faults)
{
    char *line = NULL;
    size_t capacity = 0, count = 0;
    for (ssize_t length; (length = getline(&line, &capacity, faults)) > 0; count++)
        if (count < FAULTS_SHOWN)
            report_add(report, "store", CHECK_FAILED, "%.*s", (int)length - 1, line);
    free(line);
    if (count > FAULTS_SHOWN)
        report_add(report, "store", CHECK_FAILED, "and %zu more faults", count - FAULTS_SHOWN);
    return count;
}

static void verify(struct report *report, const struct settings *settings, const char *path)
{
    owner_adopt(settings->store.folder); /* not in the child: setfsuid() resets what prctl() has set */
    int ends[2], status = 0;
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        report_add(report, "store", CHECK_FAILED, "cannot start a process to read it: %s", strerror(errno));
        return;
    }
    if (child == 0) {
        close(ends[0]);
        verify_in_child(settings, memory_require(fdopen(ends[1], "w")));
    }
    close(ends[1]);
    FILE *faults = memory_require(fdopen(ends[0], "r"));
    size_t count = relay_faults(report, faults);
    fclose(faults);
    if (waitpid(child, &status, 0) < 0 || status != 0)
        report_add(report, "store", CHECK_FAILED,
                   "%s is damaged or cut short (%s while reading it); restore a backup", path,
                   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a failure");
    else if (!count)
        report_add(report, "store", CHECK_OK, "every index in %s agrees with the records",
                   settings->store.folder);
}

void check_store(struct report *report, const struct settings *settings)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/" STORE_FILE, settings->store.folder);
    if (access(buffer_string(&path), F_OK) != 0 && errno == ENOENT)
        report_add(report, "store", CHECK_WARNING, "there is none in %s yet; the first start makes it",
                   settings->store.folder);
    else
        verify(report, settings, buffer_string(&path));
    buffer_free(&path);
}
