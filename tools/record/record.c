#include "tools/record/record.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/progress.h"
#include "tools/formats/event_list.h"
#include "tools/formats/trace.h"
#include "tools/record/agent_settings.h"
#include "tools/record/attach/attachments.h"
#include "tools/record/leftover_processes.h"
#include "tools/record/trace/cpu_quota.h"
#include "tools/record/user_change.h"
#include "tools/target/launch.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <unistd.h>

enum {
    POLL_MILLISECONDS = 250,
    FLUSH_MILLISECONDS = 500,
};

struct session {
    const struct record_options *options;
    struct error *error;
    const char *directory;
    char *logs;
    char **command_line; /* of a running process */
    uint64_t start_time;
    struct launch launch;
    bool is_held; /* the command waits to be released */
    struct attachments attachments;
    struct sampler *sampler;
    struct recording *recording;
    struct windows windows;
    struct cpu_quota quota;
};

enum ending {
    COMMAND_ENDED,
    INTERRUPTED,
    TIME_IS_UP,
    WRITE_FAILED,
};

static bool has_command(const struct record_options *options)
{
    return options->command && options->command[0];
}

static bool open_sampler(struct session *session, struct variables *variables)
{
    const struct record_options *options = session->options;
    const struct attached_process *first = session->attachments.all.items;
    struct sampler_request request = {
        .target = options->whole_machine ? (struct target){TARGET_MACHINE, -1}
                  : options->pid         ? (struct target){TARGET_PROCESS, options->pid}
                                         : (struct target){TARGET_COMMAND, session->launch.pid},
        .options = &options->sampling,
        .runtime = options->pid && first ? first->attachment.runtime : NULL,
        .variables = variables,
        .error = session->error,
    };
    session->sampler = options->sampler->open(&request);
    if (session->sampler)
        session->sampler->error = session->error;
    return session->sampler != NULL;
}

static bool hold_command(struct session *session)
{
    const struct record_options *options = session->options;
    struct variables variables = {0};
    bool is_ready = options->without_agent ||
                    agent_settings_for_launch(&variables, options, session->logs, session->error);
    if (is_ready && options->sampler->lives_in_process)
        is_ready = open_sampler(session, &variables);
    struct changed_command command = command_keeping(options->command, &variables);
    session->is_held = is_ready && launch_prepare(&session->launch, command.words.items,
                                                  variables.entries.items, session->error);
    changed_command_free(&command);
    variables_free(&variables);
    return session->is_held;
}

static bool attach_to_process(struct session *session, pid_t pid)
{
    struct attachment attachment;
    if (!attach_inspect(&attachment, session->options->roots, pid))
        return errno == ENOENT ? error_set(session->error, "there is no process %d", pid)
                               : error_set(session->error, "cannot look into process %d: %s; %s",
                                           pid, strerror(errno),
                                           geteuid() ? "record it as root"
                                                     : "even root needs CAP_SYS_PTRACE for that");
    /* Such a sampler has no way in but through the runtime. */
    while (session->options->sampler->lives_in_process && !attachment.runtime &&
           process_nap_if_new(pid)) {
        attach_stop(&attachment, session->logs, session->error);
        attach_inspect(&attachment, session->options->roots, pid);
    }
    if (!session->command_line)
        session->command_line = process_command_line(pid);
    char *has_events = process_variable(pid, "JITAGENT_EVENTS");
    if (session->options->events && !has_events && attachment.runtime &&
        attachment.runtime->event_groups && !attach_is_possible(&attachment))
        warn("events cannot be turned on in a running %s; start it with JITAGENT_EVENTS=%s",
             attachment.runtime->title, session->options->events);
    free(has_events);
    attachments_add(&session->attachments, attachment);
    return !process_has_ended(pid) || error_set(session->error, "process %d has ended", pid);
}

static void attach_to_all_processes(struct session *session)
{
    struct thread_ids processes = {0};
    process_list_all(&processes);
    size_t closed = 0;
    vector_each (pid, &processes.all) {
        struct attachment attachment;
        enum rules_answer answer = process_rules_judge(&session->options->rules, *pid);
        if (answer == RULES_TAKE && attach_inspect(&attachment, session->options->roots, *pid))
            attachments_add(&session->attachments, attachment);
        else
            closed += answer != RULES_LEAVE && errno == EACCES && !process_has_ended(*pid);
    }
    if (closed)
        warn("cannot look into %zu of the processes, nor attach to them; that needs CAP_SYS_PTRACE "
             "and CAP_DAC_OVERRIDE",
             closed);
    vector_free(&processes.all);
}

/* Only of the usual clock is it known how much its samples should add up to. */
static void open_accounts(struct session *session)
{
    const struct record_options *options = session->options;
    const struct sampling_options *sampling = &options->sampling;
    struct unsampled_time *unsampled = &session->recording->unsampled;
    if (options->whole_machine || sampling->events || sampling->period ||
        sampling->sample_factor > 0 || options->sampler->takes_no_samples)
        return;
    unsampled->period =
        NANOSECONDS_PER_SECOND / (sampling->frequency ? sampling->frequency : DEFAULT_FREQUENCY);
    unsampled->has_chains = sampling->call_graph != CALL_GRAPH_NONE;
    if (!options->pid)
        unsampled_time_add_process(unsampled, (uint32_t)session->launch.pid, false);
    vector_each (known, &session->attachments.all)
        unsampled_time_add_process(unsampled, (uint32_t)known->attachment.pid, true);
    unsampled_time_read_clocks(unsampled, false);
}

static bool begin_recording(struct session *session)
{
    const struct record_options *options = session->options;
    session->start_time = clock_now(CLOCK_MONOTONIC);
    if (!session->sampler && !open_sampler(session, NULL))
        return false;
    static char *const no_command[] = {NULL};
    char *const *command = has_command(options) ? options->command : session->command_line;
    session->recording = recording_create(session->sampler, command ? command : no_command,
                                          session->logs, options->roots, options->whole_machine);
    session->recording->gaps.event_groups =
        options->events && !options->whole_machine ? event_list_groups(options->events) : 0;
    session->recording->gaps.has_kernels_records = options->sampler->uses_perf_event;
    session->recording->without_agent = options->without_agent;
    session->recording->selection.rules = options->rules.all.count ? &options->rules : NULL;
    session->recording->discovery.is_attaching = options->attaches_to_all;
    session->attachments.discovery = &session->recording->discovery;
    session->recording->discovery.services =
        (struct services){.options = options->services,
                          .command = session->recording->command,
                          .is_whole_machine = options->whole_machine};
    const char *chosen = getenv("JITAGENT_DIR");
    if (has_command(options) && chosen && *chosen) {
        char *directory = path_absolute(chosen);
        code_sources_add_log_directory(&session->recording->machine.sources, directory);
        free(directory);
    }
    session->windows =
        (struct windows){.options = &options->windows, .directory = session->directory};
    if (options->windows.length)
        return windows_begin(&session->windows, session->recording, session->start_time);
    struct perf_writer *writer =
        recording_prepare_trace(session->recording, session->directory, session->error);
    if (writer)
        recording_begin_trace(session->recording, session->directory, writer, session->start_time);
    return writer != NULL;
}

/* A runtime that has appeared since we looked is attached to as any later one is, and a preloaded
 * agent makes its log only once there is code. */
static bool names_are_coming(const struct attachment *attachment, const struct runtime *runtime)
{
    if (attachment->library || (!attachment->runtime && runtime->attach_way != ATTACH_NOT_POSSIBLE))
        return true;
    char *preloaded = process_variable(attachment->pid, "LD_PRELOAD");
    bool has_agent = preloaded && strstr(preloaded, AGENT_LIBRARY);
    free(preloaded);
    return has_agent && process_nap_if_new(attachment->pid);
}

static void take_in_running_process(struct session *session, const struct attachment *attachment)
{
    pid_t pid = attachment->pid;
    recording_add_process(session->recording, pid);
    const struct runtime *unnamed =
        discovery_unnamed_runtime(&session->recording->discovery, (uint32_t)pid);
    char *agent =
        unnamed && !names_are_coming(attachment, unnamed) && !session->options->without_agent
            ? find_library(AGENT_LIBRARY, session->error)
            : NULL;
    if (agent)
        warn(
            "the %s code in process %d will have no names; start it as 'LD_PRELOAD=%s COMMAND' and "
            "attach again",
            unnamed->title, pid, agent);
    free(agent);
}

static void announce(const struct session *session)
{
    const struct record_options *options = session->options;
    const char *method = options->tells_method ? session->sampler->method : NULL;
    char *how = method ? format_string(", with %s", method) : copy_string("");
    if (session->is_held && method)
        inform("sampling with %s", method);
    else if (options->sampling.further_pids.count)
        inform("recording %zu processes%s%s", session->attachments.all.count,
               options->duration ? "" : " until they end or you press Ctrl-C", how);
    else if (options->pid)
        inform("recording process %d%s%s", options->pid,
               options->duration ? "" : " until it ends or you press Ctrl-C", how);
    else if (!session->is_held)
        inform("recording the whole machine%s", options->duration ? "" : " until you press Ctrl-C");
    free(how);
}

/* The code comes first and the mappings last, so that no sample lacks either. */
static bool start(struct session *session)
{
    const struct record_options *options = session->options;
    if (!has_command(options))
        launch_nothing(&session->launch);
    else if (!hold_command(session))
        return false;
    session->attachments.log_directory = session->logs;
    session->attachments.is_for_launch = !options->pid && !options->whole_machine;
    if ((!options->whole_machine || options->attaches_to_all) && !options->without_agent)
        session->attachments.settings = agent_settings_for_attach(options);
    if (options->pid && !attach_to_process(session, options->pid))
        return false;
    for (size_t i = 0; i < options->sampling.further_pids.count; i++) {
        if (!attach_to_process(session, options->sampling.further_pids.items[i]))
            return false;
    }
    if (options->attaches_to_all)
        attach_to_all_processes(session);
    if (!begin_recording(session))
        return false;
    if (options->whole_machine)
        recording_add_all_processes(session->recording);
    for (size_t i = 0; options->pid && i < session->attachments.all.count; i++)
        take_in_running_process(session, &session->attachments.all.items[i].attachment);
    if (session->sampler->start)
        session->sampler->start(session->sampler);
    open_accounts(session);
    session->quota.pid = options->pid ? options->pid : session->launch.pid;
    cpu_quota_look(&session->quota, NULL, session->start_time);
    if (options->on_started)
        options->on_started(options->context);
    announce(session);
    bool was_held = session->is_held;
    session->is_held = false;
    return !was_held || launch_release(&session->launch, session->error);
}

static int milliseconds_until(uint64_t time, uint64_t now)
{
    uint64_t left = time > now ? (time - now) / NANOSECONDS_PER_MILLISECOND + 1 : 0;
    return (int)SMALLER(left, POLL_MILLISECONDS);
}

/* A program maps most of its files as it starts, and may delete them, or end, soon after. */
static uint64_t next_look(const struct session *session, uint64_t now)
{
    const uint64_t shortest_pause = 10 * NANOSECONDS_PER_MILLISECOND;
    return session->launch.pid ? now + LARGER(shortest_pause, (now - session->start_time) / 4)
                               : UINT64_MAX;
}

static void show_progress(const struct session *session, uint64_t now)
{
    char limit[32] = "";
    if (session->options->duration)
        snprintf(limit, sizeof limit, " of %g",
                 (double)session->options->duration / NANOSECONDS_PER_SECOND);
    progress_show_apart("recording, %.1f%s s, %llu samples, %llu lost",
                        (double)(now - session->start_time) / NANOSECONDS_PER_SECOND, limit,
                        (unsigned long long)session->recording->samples,
                        (unsigned long long)session->recording->lost);
}

static enum ending sample_until_end(struct session *session)
{
    const struct record_options *options = session->options;
    struct recording *recording = session->recording;
    struct launch *launch = &session->launch;
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    uint64_t deadline = options->duration ? now + options->duration : UINT64_MAX;
    uint64_t flushed = now;
    while (now < deadline) {
        uint64_t turn = session->windows.next_turn > now ? session->windows.next_turn : UINT64_MAX;
        turn = SMALLER(turn, next_look(session, now));
        bool is_live = session->sampler->wait(session->sampler, launch->signals,
                                              milliseconds_until(SMALLER(deadline, turn), now));
        if (launch_take_signals(launch))
            return INTERRUPTED;
        if (launch->pid ? launch->has_ended : !is_live)
            return COMMAND_ENDED;
        now = recording_drain(recording);
        show_progress(session, now);
        attachments_follow(&session->attachments, now);
        if (!session->windows.completer)
            attachments_drop_ended(&session->attachments, &recording->machine);
        /* A last window of a few milliseconds would only push out a whole one. */
        bool has_more = now + options->windows.length / 4 < deadline;
        if (options->windows.length && has_more)
            windows_turn(&session->windows, recording, now);
        if (now - flushed < FLUSH_MILLISECONDS * NANOSECONDS_PER_MILLISECOND)
            continue;
        flushed = now;
        cpu_quota_look(&session->quota, recording->trace, now);
        /* The next window starts afresh. */
        if (!recording_flush(recording) && !options->windows.length)
            return WRITE_FAILED;
    }
    return TIME_IS_UP;
}

/* False if some of it could not be written. */
static bool end_recording(struct session *session)
{
    struct recording *recording = session->recording;
    const struct launch *launch = &session->launch;
    if (launch->has_ended)
        unsampled_time_take_total(&recording->unsampled, (uint32_t)launch->pid, launch->cpu_time);
    cpu_quota_look(&session->quota, recording->trace, clock_now(CLOCK_MONOTONIC));
    recording_close_accounts(recording);
    session->sampler->stop(session->sampler);
    return recording->writer && recording_end_trace(recording, recording_drain(recording));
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

static void let_go(struct session *session)
{
    if (session->is_held)
        launch_cancel(&session->launch);
    if (session->sampler)
        session->sampler->close(session->sampler);
    attachments_stop(&session->attachments);
}

static int run(struct session *session)
{
    const struct record_options *options = session->options;
    session->recording->warnings = (struct warnings){recording_keep_warning, session->recording};
    enum ending ending = sample_until_end(session);
    progress_end();
    bool written = end_recording(session);
    session->recording->warnings = (struct warnings){0};
    /* What was running before the recording is expected to go on. */
    struct leftovers leftovers = {0};
    if (!options->pid && !options->whole_machine)
        leftovers = leftovers_find(&session->recording->machine, (uint32_t)session->launch.pid);
    if (options->on_stopping)
        options->on_stopping(options->context);
    windows_wait(&session->windows);
    let_go(session);
    /* Whoever has told us to stop will not wait long, and the command may take its time. */
    bool is_urgent = ending == INTERRUPTED && options->windows.length;
    session->launch.runs_service = options->windows.length != 0;
    if (is_urgent)
        written &= windows_finish(&session->windows, session->recording);
    int status = session->launch.pid ? see_command_off(&session->launch, ending) : 0;
    leftovers_report(&leftovers);
    if (options->windows.length && !is_urgent)
        written &= windows_finish(&session->windows, session->recording);
    return status ? status : !written;
}

struct record_result record_command(const struct record_options *options, struct error *error)
{
    struct record_result result = {.status = 1};
    struct trace_claim claim;
    bool is_claimed = options->windows.length
                          ? trace_claim_for_windows(&claim, options->output, error)
                          : trace_claim(&claim, options->output, error);
    if (!is_claimed)
        return result;
    struct session session = {.options = options,
                              .error = error,
                              .attachments = {.error = error, .roots = options->roots},
                              .directory = claim.path,
                              .logs = path_join(claim.path, TRACE_LOGS)};
    mkdir(session.logs, 0700);
    result.has_trace = start(&session);
    if (result.has_trace) {
        trace_claim_prolong(&claim);
        trace_claim_keep(&claim, error);
        result.status = run(&session);
    } else {
        let_go(&session);
        if (session.windows.count && session.recording->trace)
            remove_tree(session.recording->trace, error);
        trace_claim_undo(&claim, error);
    }
    if (session.recording)
        recording_free(session.recording);
    cpu_quota_free(&session.quota);
    free(session.command_line);
    free(session.logs);
    free(claim.path);
    return result;
}
