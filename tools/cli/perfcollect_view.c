/* `view` and `livetrace`. */
#include "tools/cli/perfcollect.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/cli/archives.h"
#include "tools/cli/arguments.h"
#include "tools/perfcollect/program.h"
#include "tools/perfcollect/viewers.h"
#include "tools/record/idle/sampler.h"
#include "tools/record/record.h"
#include "tools/report/filter.h"
#include "tools/report/report.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static bool has_samples_of(const struct profile *profile, size_t event)
{
    vector_each (sample, &profile->samples) {
        if (sample->event == event)
            return true;
    }
    return false;
}

/* perf names a graph after the end that it starts from, and we after what is listed under it. */
static bool report_each_event(const struct perfcollect_options *options,
                              const struct profile *profile, const char *path)
{
    size_t format = parse_choice(NULL, "format", options->starts_at_callers ? "callees" : "callers",
                                 report_formats());
    size_t shown = 0;
    size_t failed = 0;
    for (size_t i = 1; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if ((event->view != VIEW_CPU && event->view != VIEW_OFF_CPU) || !has_samples_of(profile, i))
            continue;
        const struct report_options chosen = {
            .processes = options->processes,
            .view = event->view,
            .event = profile_string(profile, event->name),
            .limit = 50,
            .min_percent = 0.5,
        };
        if (shown)
            putchar('\n');
        *(report(profile, chosen, format, NULL, printed_errors()) ? &shown : &failed) += 1;
    }
    if (!shown && !failed)
        fail("%s has no samples; see its events with -viewer lttng or 'jitagent events'", path);
    return shown > 0;
}

/* Asked first, or each event's report would complain of the same filter. */
static bool has_process(const struct profile *profile, const char *processes)
{
    if (!processes)
        return true;
    bool *threads =
        choose_threads(profile, &(struct report_options){.processes = processes}, printed_errors());
    bool has_some = threads != NULL;
    free(threads);
    return has_some;
}

static bool view_with_own_report(const struct perfcollect_options *options, const char *path)
{
    struct profile profile;
    bool shown = merge_archive(&(struct merge_options){.input = path}, &profile) &&
                 has_process(&profile, options->processes) &&
                 report_each_event(options, &profile, path);
    profile_free(&profile);
    return shown;
}

static bool view_with_other_tool(const struct perfcollect_options *options, const char *path)
{
    struct archive archive;
    bool shown = archive_open(&archive, path, printed_errors());
    if (shown && options->views_lttng)
        shown = view_with_babeltrace(&archive, printed_errors());
    else if (shown)
        shown = view_with_perf(&archive, options->starts_at_callers ? "caller" : "callee",
                               options->processes, options->perf_options, printed_errors());
    archive_close(&archive, printed_errors());
    return shown;
}

int perfcollect_view(const struct perfcollect_options *options)
{
    char *path = perfcollect_archive_path(options->name);
    bool is_named_in_full = !path_exists(path) || path_is_archive(options->name);
    const char *archive = is_named_in_full ? options->name : path;
    bool wants_perf = options->perf_options && !options->views_lttng;
    if (wants_perf && !program_is_installed("perf")) {
        warn("ignoring -perfopt: perf is not installed; run 'jitagent-perfcollect install'");
        wants_perf = false;
    }
    if (options->views_lttng && options->processes)
        warn("-processfilter is for samples; all of LTTng's events are shown");
    bool shown = wants_perf || options->views_lttng ? view_with_other_tool(options, archive)
                                                    : view_with_own_report(options, archive);
    free(path);
    return shown ? 0 : EXIT_FAILED;
}

struct live_view {
    struct lttng_session session;
    atomic_bool is_over;
    bool is_well;
};

static void *print_events(void *context)
{
    struct live_view *view = context;
    view->is_well = view_live(&view->session, &view->is_over, printed_errors());
    if (!view->is_over)
        kill(getpid(), SIGTERM);
    return NULL;
}

static void tell_of_start(void *unused)
{
    (void)unused;
    inform("listening for EventSource events");
}

/* A recording without samples attaches, waits, and leaves the plugins idle again. */
static bool wait_attached(const struct perfcollect_options *options, const char *directory)
{
    char *trace = path_join(directory, "trace");
    struct roots roots = {0};
    const struct record_options recording = {
        .output = trace,
        .pid = options->pid,
        .sampling.further_pids = options->further_pids,
        .whole_machine = !options->pid,
        .attaches_to_all = !options->pid,
        .duration = options->duration,
        .sampler = &idle_sampler_kind,
        .events = "eventsource",
        .agent_outputs = "lttng",
        .roots = &roots,
        .on_started = tell_of_start,
    };
    int status = record_command(&recording, printed_errors()).status;
    roots_free(&roots);
    free(trace);
    return status == 0;
}

static void wait_for_signal(const sigset_t *held, uint64_t duration)
{
    const struct timespec limit = {(time_t)(duration / NANOSECONDS_PER_SECOND),
                                   (long)(duration % NANOSECONDS_PER_SECOND)};
    inform("listening for EventSource events of programs with JITAGENT_OUTPUT=lttng; -pid and "
           "-attach reach others, and Ctrl-C ends");
    while (sigtimedwait(held, NULL, duration ? &limit : NULL) < 0 && errno == EINTR) {
    }
}

static bool print_until_end(const struct perfcollect_options *options, struct live_view *view,
                            const char *directory, const sigset_t *held)
{
    pthread_t printer;
    int result = pthread_create(&printer, NULL, print_events, view);
    if (result != 0)
        return fail("cannot start a thread: %s", strerror(result));
    bool has_waited = true;
    if (options->pid || options->attaches)
        has_waited = wait_attached(options, directory);
    else
        wait_for_signal(held, options->duration);
    view->is_over = true;
    pthread_join(printer, NULL);
    return has_waited && view->is_well;
}

int perfcollect_live(const struct perfcollect_options *options)
{
    struct live_view view = {0};
    struct event_choice events = {0};
    struct scratch scratch = {0};
    sigset_t held;
    perfcollect_hold_signals(&held);
    event_choice_add_tracepoints(&events, "DotNETRuntime:EventSource");
    bool is_well = find_babeltrace(printed_errors()) && scratch_make(&scratch, printed_errors()) &&
                   (lttng_session_start(&view.session, scratch.path, &events, options->pid,
                                        options->further_pids, printed_errors()) ||
                    fail("livetrace needs LTTng, which failed: %s", view.session.problem)) &&
                   print_until_end(options, &view, scratch.path, &held);
    lttng_session_end(&view.session);
    scratch_remove(&scratch, printed_errors());
    strings_free(&events.tracepoints);
    return is_well ? 0 : EXIT_FAILED;
}
