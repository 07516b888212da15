#include "tools/counters/stat.h"

#include "tools/base/message.h"
#include "tools/counters/descendants.h"
#include "tools/counters/real_target.h"
#include "tools/counters/stat_output.h"
#include "tools/perf_events/open.h"

struct session {
    const struct stat_options *options;
    struct watch watch;
    struct stat_rows rows;
    struct stat_output output;
    struct real_target real;
    struct descendants descendants;
};

static bool start_counting(struct session *session, struct error *error)
{
    const struct stat_options *options = session->options;
    struct target target = session->watch.target;
    bool is_command = target.kind == TARGET_COMMAND;
    session->real =
        (struct real_target){.name = options->real_target, .counters = &session->rows.counters};
    if (!options->real_target && !counters_open(&session->rows.counters, target, error))
        return false;
    if (options->real_target &&
        !(is_command ? real_target_follow(&session->real, &session->watch.launch, error)
                     : real_target_search(&session->real, target.pid, error)))
        return false;
    if (!options->persists)
        return !is_command || descendants_follow(&session->descendants, target, error);
    /* Processes that were there before us have inherited nothing from the launcher. */
    vector_each (pid, &session->real.found) {
        if (!descendants_follow(&session->descendants, (struct target){TARGET_PROCESS, *pid},
                                error))
            return false;
    }
    return descendants_follow(&session->descendants, target, error);
}

static uint64_t read_rows(struct session *session)
{
    struct stat_rows *rows = &session->rows;
    for (size_t i = 0; i < rows->all.count; i++)
        rows->all.items[i].now = counter_read(&rows->counters.all.items[i]);
    return watch_elapsed(&session->watch);
}

static bool has_something_to_count(const struct session *session)
{
    return !session->real.name || session->real.found.count;
}

static enum watch_ending report_intervals(struct session *session, struct error *error)
{
    struct watch *watch = &session->watch;
    uint64_t interval = session->options->interval;
    for (uint64_t next = interval;;) {
        int last = session->options->persists ? descendants_left(&session->descendants) : -1;
        enum watch_ending ending = watch_wait(watch, next, last);
        if (ending != WATCH_GOES_ON || session->real.has_failed)
            return session->real.has_failed ? WATCH_FAILED : ending;
        if (watch_elapsed(watch) < next)
            continue;
        uint64_t now = read_rows(session);
        next = (now / interval + 1) * interval;
        if (has_something_to_count(session))
            stat_print_interval(&session->output, now);
        if (!watch_flush(watch, error))
            return WATCH_FAILED;
    }
}

static bool report_end(struct session *session, enum watch_ending ending, struct error *error)
{
    bool has_leftovers =
        ending == WATCH_TARGET_ENDED && descendants_left(&session->descendants) >= 0;
    if (!has_something_to_count(session))
        return real_target_explain_absence(
            &session->real,
            has_leftovers ? "; some are still running, and --persist waits for them" : "", error);
    counters_stop(&session->rows.counters);
    uint64_t now = read_rows(session);
    /* In a table, a single interval would only repeat the totals. */
    if (session->output.as_json || session->output.printed_until)
        stat_print_interval(&session->output, now);
    stat_print_totals(&session->output, now);
    if (!watch_flush(&session->watch, error))
        return false;
    if (has_leftovers)
        inform("%s has left processes running; --persist goes on counting them",
               session->watch.launch.name);
    return true;
}

int stat_run(const struct stat_options *options, struct error *error)
{
    struct session session = {.options = options};
    int status = EXIT_FAILURE;
    if (events_check(&options->events, error) &&
        stat_rows_plan(&session.rows, &options->events, options->splits_kernel, error)) {
        enum watch_ending ending = WATCH_FAILED;
        if (watch_prepare(&session.watch, &options->watch, error) &&
            start_counting(&session, error) && watch_start(&session.watch, error)) {
            session.output = (struct stat_output){
                .rows = &session.rows,
                .stream = session.watch.output,
                .as_json = options->watch.as_json,
            };
            ending = report_intervals(&session, error);
        }
        bool is_reported = ending != WATCH_FAILED && report_end(&session, ending, error);
        status = watch_finish(&session.watch, ending);
        status = is_reported ? status : EXIT_FAILURE;
    }
    descendants_close(&session.descendants);
    real_target_free(&session.real);
    stat_rows_free(&session.rows);
    return status;
}
