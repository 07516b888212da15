#include "tools/counters/watch.h"

#include "tools/base/message.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often to look for a process on kernels that cannot tell of its end. */
#define LONGEST_WAIT (NANOSECONDS_PER_SECOND / 4)

bool watch_prepare(struct watch *watch, const struct watch_options *options, struct error *error)
{
    *watch = (struct watch){.options = options, .process = -1};
    if (options->command) {
        watch->is_held = launch_prepare(&watch->launch, options->command, NULL, error);
        watch->target = (struct target){TARGET_COMMAND, watch->launch.pid};
        return watch->is_held;
    }
    launch_nothing(&watch->launch);
    watch->target = (struct target){TARGET_MACHINE, -1};
    if (!options->pid)
        return true;
    if (process_has_ended(options->pid))
        return error_set(error, "there is no process %d", options->pid);
    watch->target = (struct target){TARGET_PROCESS, target_process_of(options->pid)};
    watch->process = (int)syscall(SYS_pidfd_open, watch->target.pid, 0);
    return true;
}

bool watch_start(struct watch *watch, struct error *error)
{
    /* Only now, so that an earlier error leaves the file as it was. */
    const char *path = watch->options->output;
    watch->output = path && strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
    if (!watch->output)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    watch->start = clock_now(CLOCK_MONOTONIC);
    if (!watch->is_held)
        return true;
    watch->is_held = false;
    const char *privilege = launch_privilege(&watch->launch);
    if (privilege)
        warn("%s %s, so the kernel stops its counters as it starts; count it as root, with -p",
             watch->launch.name, privilege);
    if (launch_release(&watch->launch, error))
        return true;
    watch->launch.has_ended = true;
    return false;
}

uint64_t watch_elapsed(const struct watch *watch)
{
    return clock_now(CLOCK_MONOTONIC) - watch->start;
}

static bool is_ready(int descriptor)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) > 0;
}

static bool has_target_ended(const struct watch *watch)
{
    if (watch->target.kind != TARGET_PROCESS)
        return watch->launch.has_ended;
    return watch->process >= 0 ? is_ready(watch->process) : kill(watch->target.pid, 0) != 0;
}

enum watch_ending watch_wait(struct watch *watch, uint64_t until, int last)
{
    if (watch->has_no_reader && !watch->options->command)
        return WATCH_TIME_IS_UP;
    uint64_t limit = watch->options->duration ? watch->options->duration : UINT64_MAX;
    uint64_t now = watch_elapsed(watch);
    uint64_t deadline = SMALLER(until, limit);
    uint64_t left = deadline > now ? SMALLER(deadline - now, LONGEST_WAIT) : 0;
    bool had_ended = has_target_ended(watch);
    struct pollfd watched[] = {
        {.fd = watch->launch.signals, .events = POLLIN},
        {.fd = had_ended ? last : watch->process, .events = POLLIN},
    };
    if (!had_ended || last >= 0)
        ppoll(watched, COUNT_OF(watched), &(struct timespec){.tv_nsec = (long)left}, NULL);
    if (watched[0].revents && launch_take_signals(&watch->launch)) {
        if (isatty(fileno(watch->output)))
            fputc('\n', watch->output); /* after the terminal's "^C" */
        return WATCH_INTERRUPTED;
    }
    if (last < 0 && has_target_ended(watch))
        return WATCH_TARGET_ENDED;
    return watch_elapsed(watch) >= limit ? WATCH_TIME_IS_UP : WATCH_GOES_ON;
}

bool watch_flush(struct watch *watch, struct error *error)
{
    bool is_written = fflush(watch->output) == 0 && !ferror(watch->output);
    watch->has_no_reader |= !is_written && errno == EPIPE;
    return is_written || watch->has_no_reader ||
           error_set(error, "cannot write %s: %s",
                     watch->output == stdout ? "the output" : watch->options->output,
                     strerror(errno));
}

int watch_finish(struct watch *watch, enum watch_ending ending)
{
    struct launch *launch = &watch->launch;
    if (watch->output && watch->output != stdout)
        fclose(watch->output);
    if (watch->process >= 0)
        close(watch->process);
    if (watch->is_held) {
        launch_cancel(launch);
        return EXIT_FAILURE;
    }
    /* A failure is our trouble: the command runs on to its own end. */
    while (ending == WATCH_FAILED && launch->pid > 0 &&
           !launch_wait(launch, LAUNCH_GRACE_MILLISECONDS)) {
    }
    if (ending == WATCH_FAILED)
        return EXIT_FAILURE;
    bool had_ended = launch->has_ended;
    launch_ask_to_end(launch, ending == WATCH_INTERRUPTED ? LAUNCH_GRACE_MILLISECONDS : 0);
    return ending == WATCH_TIME_IS_UP && !had_ended ? 0 : launch->status;
}
