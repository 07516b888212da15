#include "tools/record/record.h"

#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/record/attach.h"
#include "tools/record/made_records.h"
#include "tools/record/perf_sampler.h"
#include "tools/record/recording.h"
#include "tools/record/survivors.h"
#include "tools/target/launch.h"
#include "tools/target/libraries.h"
#include "tools/target/running_process.h"

#include <sys/stat.h>

enum {
    POLL_MILLISECONDS = 250,
    FLUSH_MILLISECONDS = 500,
};

struct session {
    struct launch launch;
    struct attachment attachment;
    struct sampler *sampler;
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
    session->sampler->drain(session->sampler, now, recording_take, session->recording);
    return now;
}

static enum ending sample_until_end(struct session *session, uint64_t duration)
{
    struct sampler *sampler = session->sampler;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t deadline = duration ? now + duration : UINT64_MAX;
    uint64_t flushed = now;
    enum ending ending = TIME_IS_UP;
    while (now < deadline) {
        uint64_t left = (deadline - now) / NANOSECONDS_PER_MILLISECOND + 1;
        bool is_live =
            sampler->wait(sampler, session->launch.signals, (int)SMALLER(left, POLL_MILLISECONDS));
        bool interrupted = launch_take_signals(&session->launch);
        if (interrupted || session->launch.has_ended || (!session->launch.pid && !is_live)) {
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
    sampler->stop(sampler);
    drain(session);
    return ending;
}

/* The command is asked to end, but never killed. Returns the status to exit with. */
static int see_command_off(struct launch *launch, enum ending ending)
{
    /* A full disk is our trouble: the command runs on to its own end. */
    while (ending == WRITE_FAILED && !launch_wait(launch, LAUNCH_GRACE_MILLISECONDS)) {
    }
    launch_take_signals(launch);
    bool was_in_time = launch->has_ended;
    launch_ask_to_end(launch, ending == INTERRUPTED ? LAUNCH_GRACE_MILLISECONDS : 0);
    return was_in_time || (ending == INTERRUPTED && launch->has_ended) ? launch->status : 0;
}

static bool preload_agent(struct variables *variables, const char *log_directory)
{
    variables_set(variables, "JITAGENT_DIR", log_directory);
    /* The trace has all it needs, so nothing is left in /tmp unless the user asks for it. */
    if (!getenv("JITAGENT_OUTPUT"))
        variables_set(variables, "JITAGENT_OUTPUT", "none");
    if (!getenv("JITAGENT_LINES"))
        variables_set(variables, "JITAGENT_LINES", "1");
    return variables_preload(variables, AGENT_LIBRARY);
}

static bool start_command(struct session *session, const struct record_options *options,
                          const char *trace, const char *log_directory)
{
    struct variables variables = {0};
    bool is_held = (options->without_agent || preload_agent(&variables, log_directory)) &&
                   launch_prepare(&session->launch, options->command, variables.entries.items);
    variables_free(&variables);
    if (!is_held)
        return false;
    session->sampler =
        perf_sampler_open((struct target){TARGET_COMMAND, session->launch.pid}, &options->sampling);
    if (session->sampler)
        session->recording =
            recording_begin(trace, log_directory, session->sampler, options->command);
    if (!session->recording)
        launch_cancel(&session->launch);
    else if (launch_release(&session->launch))
        return true;
    else
        recording_end(session->recording);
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
    session->sampler = perf_sampler_open((struct target){TARGET_PROCESS, pid}, &options->sampling);
    if (session->sampler)
        session->recording = recording_begin(trace, *log_directory ? *log_directory : own_logs,
                                             session->sampler, command);
    free(command);
    if (!session->recording)
        return false;
    make_process_records(
        &(struct record_maker){recording_take, session->recording, session->sampler->id, 0}, pid);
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
        if (session.sampler)
            session.sampler->close(session.sampler);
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
    session.sampler->close(session.sampler);
    attach_stop(&session.attachment);
    result.status = options->pid ? 0 : see_command_off(&session.launch, ending);
    survivors_report(&survivors);
    if (!written && result.status == 0)
        result.status = 1;
    strings_free(&session.warned);
    free(claim.path);
    return result;
}
