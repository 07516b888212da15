#include "tools/record/record.h"

#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/record/attach.h"
#include "tools/record/launch.h"
#include "tools/record/recording.h"
#include "tools/record/running_process.h"
#include "tools/record/survivors.h"

#include <sys/stat.h>

enum {
    POLL_MILLISECONDS = 250,
    FLUSH_MILLISECONDS = 500,
    GRACE_MILLISECONDS = 3000,
};

struct session {
    struct launch launch;
    struct attachment attachment;
    struct perf_sampler sampler;
    struct recording *recording;
    struct strings warned;
};

enum ending {
    COMMAND_ENDED,
    INTERRUPTED,
    TIME_IS_UP,
    WRITE_FAILED,
};

/* The terminal is the command's while it runs, so warnings wait in the trace for the summary. */
static void keep_warning(void *context, const char *message)
{
    struct session *session = context;
    if (!strings_find(&session->warned, message))
        trace_add_fact(session->recording->trace, TRACE_FACT_WARNING, message);
    strings_intern(&session->warned, message);
}

static uint64_t drain(struct session *session)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    code_sources_scan(&session->recording->machine.sources);
    rings_drain(&session->sampler.rings, now, recording_take, session->recording);
    return now;
}

static enum ending sample_until_end(struct session *session, uint64_t duration)
{
    VECTOR(struct pollfd) watched = {0};
    vector_push(&watched, (struct pollfd){.fd = session->launch.signals, .events = POLLIN});
    vector_append(&watched, session->sampler.events.items, session->sampler.events.count);
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t deadline = duration ? now + duration : UINT64_MAX;
    uint64_t flushed = now;
    enum ending ending = TIME_IS_UP;
    while (now < deadline) {
        uint64_t left = (deadline - now) / NANOSECONDS_PER_MILLISECOND + 1;
        poll(watched.items, watched.count, (int)SMALLER(left, POLL_MILLISECONDS));
        /* An event hangs up when its thread and all that inherited it have ended. */
        size_t live_events = 0;
        for (size_t i = 1; i < watched.count; i++) {
            if (watched.items[i].revents & POLLHUP)
                watched.items[i].fd = -1;
            live_events += watched.items[i].fd >= 0;
        }
        bool interrupted = watched.items[0].revents && launch_take_signals(&session->launch);
        if (interrupted || session->launch.has_ended || (session->attachment.pid && !live_events)) {
            ending = interrupted ? INTERRUPTED : COMMAND_ENDED;
            break;
        }
        now = drain(session);
        if (now - flushed < FLUSH_MILLISECONDS * NANOSECONDS_PER_MILLISECOND)
            continue;
        flushed = now;
        if (!perf_writer_flush(session->recording->writer)) {
            ending = WRITE_FAILED;
            break;
        }
    }
    vector_free(&watched);
    perf_sampler_stop(&session->sampler);
    drain(session);
    return ending;
}

/* The command is asked to end, but never killed. Returns the status to exit with. */
static int see_command_off(struct launch *launch, enum ending ending)
{
    /* A full disk is our trouble: the command runs on to its own end. */
    while (ending == WRITE_FAILED && !launch_wait(launch, GRACE_MILLISECONDS)) {
    }
    launch_take_signals(launch);
    if (launch_wait(launch, ending == INTERRUPTED ? GRACE_MILLISECONDS : 0))
        return launch->status;
    kill(launch->pid, SIGTERM);
    if (!launch_wait(launch, GRACE_MILLISECONDS))
        warn("%s (pid %d) has not ended on SIGTERM and is left running", launch->name, launch->pid);
    return ending == INTERRUPTED && launch->has_ended ? launch->status : 0;
}

static bool start_command(struct session *session, const struct record_options *options,
                          const char *trace, const char *log_directory)
{
    if (!launch_prepare(&session->launch, options->command,
                        options->without_agent ? NULL : log_directory))
        return false;
    if (perf_sampler_open(&session->sampler, session->launch.pid, false, options->frequency,
                          options->stack_size))
        session->recording =
            recording_begin(trace, log_directory, &session->sampler, options->command);
    if (!session->recording)
        launch_cancel(&session->launch);
    else if (launch_release(&session->launch))
        return true;
    else
        recording_end(session->recording);
    perf_sampler_close(&session->sampler);
    return false;
}

/* The code comes first and the mappings last, so that no sample lacks either. */
static bool start_on_process(struct session *session, const struct record_options *options,
                             const char *trace, const char *own_logs, char **log_directory)
{
    pid_t pid = options->pid;
    launch_nothing(&session->launch);
    if (!attach_inspect(&session->attachment, pid))
        return false;
    *log_directory = attach_start(&session->attachment, own_logs, !options->without_agent);
    char **command = process_command_line(pid);
    if (perf_sampler_open(&session->sampler, pid, true, options->frequency, options->stack_size))
        session->recording = recording_begin(trace, *log_directory ? *log_directory : own_logs,
                                             &session->sampler, command);
    free(command);
    if (!session->recording) {
        perf_sampler_close(&session->sampler);
        return false;
    }
    process_describe(pid, session->sampler.ids.items[0], recording_take, session->recording);
    inform("recording process %d%s", pid,
           options->duration ? "" : " until it ends or you press Ctrl-C");
    return true;
}

struct record_result record_command(const struct record_options *options)
{
    struct record_result result = {.status = 1};
    struct trace_claim claim;
    if (!trace_claim(&claim, options->output))
        return result;
    char *own_logs = path_join(claim.path, TRACE_LOGS);
    mkdir(own_logs, 0700);
    const char *chosen = getenv("JITAGENT_DIR");
    if (chosen && *chosen && !options->pid)
        result.log_directory = path_absolute(chosen);

    struct session session = {0};
    result.has_trace =
        options->pid
            ? start_on_process(&session, options, claim.path, own_logs, &result.log_directory)
            : start_command(&session, options, claim.path,
                            result.log_directory ? result.log_directory : own_logs);
    free(own_logs);
    if (!result.has_trace) {
        attach_stop(&session.attachment);
        trace_claim_undo(&claim);
        return result;
    }
    trace_claim_keep(&claim);
    divert_warnings(keep_warning, &session);
    enum ending ending = sample_until_end(&session, options->duration);
    /* What was running before the recording is expected to go on. */
    struct survivors survivors =
        options->pid ? (struct survivors){0}
                     : survivors_find(&session.recording->machine, (uint32_t)session.launch.pid);
    bool written = recording_end(session.recording);
    divert_warnings(NULL, NULL);
    perf_sampler_close(&session.sampler);
    attach_stop(&session.attachment);
    result.status = options->pid ? 0 : see_command_off(&session.launch, ending);
    survivors_report(&survivors);
    if (!written && result.status == 0)
        result.status = 1;
    strings_free(&session.warned);
    free(claim.path);
    return result;
}
