#include "poller/browser.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "net/decode.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE SECOND /* between SIGTERM and SIGKILL, to remove a profile in */

enum {
    CHECK_INTERVAL = 20, /* how often a running program is looked at */
    READ_SIZE = 64 * 1024,
};

struct browser {
    struct arena arena;
    char **arguments; /* with room for the URL */
    size_t argument_count;
    char **environment;
    int64_t timeout;
    size_t max_size;

    pthread_t thread;
    struct wakeup wakeup;
    atomic_bool cancelled;
    pthread_mutex_t lock;
    STAILQ_HEAD(, browser_job) jobs;
};

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The command's words, followed by two NULLs. The path of a program is one word even if it holds spaces. */
static char **split_command(struct arena *arena, const char *command, size_t *count)
{
    char **words = ARENA_NEW(arena, char *, strlen(command) + 2);
    char separator = is_program(command) ? '\0' : ' ';
    *count = 0;
    for (struct bytes rest = bytes_of(command); rest.size;) {
        struct bytes word = bytes_cut(&rest, separator);
        if (word.size)
            words[(*count)++] = (char *)arena_string(arena, word);
    }
    return words;
}

static bool can_run(struct arena *arena, const char *program)
{
    if (strchr(program, '/'))
        return is_program(program);
    const char *path = getenv("PATH");
    for (struct bytes rest = bytes_of(path ? path : "/bin:/usr/bin"); rest.size;) {
        struct bytes folder = bytes_cut(&rest, ':');
        if (is_program(arena_format(arena, "%.*s/%s", BYTES_FORMAT(folder), program)))
            return true;
    }
    return false;
}

bool browser_check(const char *command, struct error *error)
{
    struct arena arena = {0};
    size_t count;
    char **words = split_command(&arena, command, &count);
    const char *program = count ? words[0] : "";
    bool found = can_run(&arena, program);
    if (!found)
        error_set(error, ERROR_INVALID, "browser-command: \"%s\" is not a program that can be run", program);
    arena_free(&arena);
    return found;
}

/* It opens strangers' pages, so it gets none of this server's settings, which may hold secrets. */
static char **clean_environment(struct arena *arena)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = ARENA_NEW(arena, char *, count + 1);
    for (size_t i = 0, next = 0; i < count; i++)
        if (!bytes_start_with(bytes_of(environ[i]), BYTES("TIDINGS_")) &&
            !bytes_start_with(bytes_of(environ[i]), BYTES("NOTIFY_SOCKET=")))
            kept[next++] = environ[i];
    return kept;
}

/* In a process group of its own, with default signals and no descriptor but `output`. Returns 0 or an errno.
 */
static int spawn(struct browser *browser, int output, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int failure = posix_spawnp(child, browser->arguments[0], &files, &attributes, browser->arguments,
                               browser->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Leaves it unreaped, so that its group's id stays its own until the group is killed. */
static bool has_exited(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static bool refuse_time(const struct browser *browser, struct error *error)
{
    struct buffer limit = {0};
    clock_format_duration(&limit, browser->timeout);
    error_set(error, ERROR_FETCH_FAILED, "the browser command timed out after %s", buffer_string(&limit));
    buffer_free(&limit);
    return false;
}

/* Until the program exits: the end of the pipe would not do, since its children may keep that open. */
static bool collect_output(struct browser *browser, pid_t child, int pipe, struct buffer *output,
                           struct error *error)
{
    struct pollfd source = {.fd = pipe, .events = POLLIN};
    for (int64_t deadline = clock_steady() + browser->timeout; clock_steady() < deadline;) {
        if (browser->cancelled)
            return error_set(error, ERROR_UNAVAILABLE, "the server is stopping");
        bool exited = has_exited(child);
        if (poll(&source, 1, exited ? 0 : CHECK_INTERVAL) <= 0) {
            if (exited)
                return true;
            continue;
        }
        ssize_t size = read(pipe, buffer_reserve(output, READ_SIZE), READ_SIZE);
        if (size > 0)
            output->size += (size_t)size;
        else
            source.fd = -1;
        if (output->size > browser->max_size)
            return decode_refuse_size(error, browser->max_size);
    }
    return refuse_time(browser, error);
}

/* Ends it with all that it started, and gives its wait status. */
static int end_program(pid_t child)
{
    kill(-child, SIGTERM);
    for (int64_t deadline = clock_steady() + GRACE; !has_exited(child) && clock_steady() < deadline;)
        poll(NULL, 0, CHECK_INTERVAL);
    kill(-child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

static void watch_program(struct browser *browser, pid_t child, int pipe, struct buffer *output,
                          struct error *error)
{
    bool collected = collect_output(browser, child, pipe, output, error);
    int status = end_program(child);
    if (collected && WIFSIGNALED(status))
        error_set(error, ERROR_FETCH_FAILED, "the browser command was killed by signal %d", WTERMSIG(status));
    else if (collected && WEXITSTATUS(status))
        error_set(error, ERROR_FETCH_FAILED, "the browser command exited with status %d",
                  WEXITSTATUS(status));
}

static void run_program(struct browser *browser, const char *url, struct buffer *output, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, ERROR_FETCH_FAILED, "the browser command cannot be started: %s", strerror(errno));
        return;
    }
    pid_t child;
    browser->arguments[browser->argument_count] = (char *)url;
    int failure = spawn(browser, ends[1], &child);
    close(ends[1]);
    if (failure)
        error_set(error, ERROR_FETCH_FAILED, "the browser command cannot be started: %s", strerror(failure));
    else
        watch_program(browser, child, ends[0], output, error);
    close(ends[0]);
}

static void run_job(struct browser *browser, struct browser_job *job)
{
    struct browser_result result = {0};
    struct buffer output = {0};
    int64_t started = clock_steady();
    if (browser->cancelled)
        error_set(&result.error, ERROR_UNAVAILABLE, "the server is stopping");
    else if (job->begin(job))
        run_program(browser, job->url, &output, &result.error);
    else
        return;
    result.output = buffer_bytes(&output);
    result.duration = clock_steady() - started;
    job->done(job, &result);
    buffer_free(&output);
}

static struct browser_job *next_job(struct browser *browser)
{
    pthread_mutex_lock(&browser->lock);
    struct browser_job *job = STAILQ_FIRST(&browser->jobs);
    if (job)
        STAILQ_REMOVE_HEAD(&browser->jobs, queue);
    pthread_mutex_unlock(&browser->lock);
    return job;
}

static void *run(void *argument)
{
    struct browser *browser = argument;
    while (wakeup_wait(&browser->wakeup, DAY))
        for (struct browser_job *job; (job = next_job(browser));)
            run_job(browser, job);
    return NULL;
}

struct browser *browser_start(const char *command, int64_t timeout, size_t max_size)
{
    struct browser *browser = memory_zeroed(sizeof *browser);
    browser->arguments = split_command(&browser->arena, command, &browser->argument_count);
    browser->environment = clean_environment(&browser->arena);
    browser->timeout = timeout;
    browser->max_size = max_size;
    wakeup_init(&browser->wakeup);
    pthread_mutex_init(&browser->lock, NULL);
    STAILQ_INIT(&browser->jobs);
    browser->thread = thread_start("browser", run, browser);
    return browser;
}

void browser_submit(struct browser *browser, struct browser_job *job)
{
    pthread_mutex_lock(&browser->lock);
    STAILQ_INSERT_TAIL(&browser->jobs, job, queue);
    wakeup_signal(&browser->wakeup);
    pthread_mutex_unlock(&browser->lock);
}

void browser_cancel(struct browser *browser)
{
    browser->cancelled = true;
}

void browser_stop(struct browser *browser)
{
    wakeup_close(&browser->wakeup);
    pthread_join(browser->thread, NULL);
    pthread_mutex_destroy(&browser->lock);
    wakeup_destroy(&browser->wakeup);
    arena_free(&browser->arena);
    free(browser);
}
