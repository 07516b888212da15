#include "tools/counters/hist.h"

#include "common/text.h"
#include "tools/base/json.h"
#include "tools/base/message.h"
#include "tools/counters/bpf_filter.h"
#include "tools/counters/bpf_histogram.h"
#include "tools/counters/counter.h"
#include "tools/perf_events/open.h"
#include "tools/perf_events/tracefs.h"
#include "tools/perf_events/tracepoint.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct session {
    const struct hist_options *options;
    struct event_list events;
    struct histogram histogram;
    struct watch watch;
    int probe; /* stays open, because closing a tracepoint's last event takes long */
    bool uses_bpf;
    struct bpf_histogram bpf;
    struct counters counters; /* or else: one for each bucket that the field can reach */
    VECTOR(size_t) counted_buckets;
};

static enum event_outcome find_tracepoint(struct session *session, struct error *error)
{
    const char *name = session->options->tracepoint;
    if (!tracefs_require(error))
        return EVENT_UNAVAILABLE;
    if (fields_load(&session->histogram.fields, name) && events_try(&session->events, name)) {
        session->histogram.tracepoint = &session->events.all.items[0];
        return EVENT_FOUND;
    }
    struct suggestions near = {.word = name};
    tracepoints_suggest(&near);
    char *advice = suggestions_finish(&near, "; 'jitagent list tracepoint' shows those there are");
    error_set(error, "unknown tracepoint '%s'%s", name, advice);
    free(advice);
    return EVENT_MISSPELT;
}

static enum event_outcome find_field(struct histogram *histogram, const char *name,
                                     struct error *error)
{
    const char *tracepoint = histogram->tracepoint->name;
    histogram->field = fields_find(&histogram->fields, name);
    if (histogram->field && histogram->field->is_number)
        return EVENT_FOUND;
    char *advice = fields_advice(&histogram->fields, histogram->field ? "" : name);
    if (histogram->field)
        error_set(error, "field '%s' of %s is a string or an array, not a number%s", name,
                  tracepoint, advice);
    else
        error_set(error, "unknown field '%s' of %s%s", name, tracepoint, advice);
    free(advice);
    return EVENT_MISSPELT;
}

/* The kernel judges the filter for both methods, so that both accept the same ones. */
static enum event_outcome check_with_kernel(struct session *session, struct error *error)
{
    const struct histogram *histogram = &session->histogram;
    struct perf_event_attr attributes = histogram->tracepoint->attributes;
    attributes.disabled = 1;
    session->probe = event_open(&attributes, 0, -1);
    if (session->probe < 0) {
        event_explain_refusal(histogram->tracepoint, 0, errno, error);
        return EVENT_UNAVAILABLE;
    }
    if (!histogram->filter)
        return EVENT_FOUND;
    /* Some kernels let a last operator or an open bracket pass, but not in a longer filter. */
    char *enclosed = format_string("(%s)", histogram->filter);
    char *mistake = filter_mistake(&histogram->fields, histogram->filter);
    int second = event_open(&attributes, 0, -1);
    bool is_valid = ioctl(session->probe, PERF_EVENT_IOC_SET_FILTER, histogram->filter) == 0 &&
                    ioctl(second, PERF_EVENT_IOC_SET_FILTER, enclosed) == 0;
    if (!is_valid)
        error_set(error, "bad filter '%s': %s", histogram->filter,
                  mistake ? mistake
                          : "the kernel does not accept it; write it as in 'fd == 3 && count > 0'");
    close(second);
    free(mistake);
    free(enclosed);
    return is_valid ? EVENT_FOUND : EVENT_MISSPELT;
}

/* `obstacle` is why eBPF is not used, or NULL if the user chose so. */
static bool check_counters_can_do(const struct histogram *histogram, const char *obstacle,
                                  struct error *error)
{
    const char *limit = NULL;
    if (starts_with(histogram->tracepoint->name, "sched:sched_stat_"))
        limit = "they add up this tracepoint's nanoseconds instead of counting it";
    else if (strstr(histogram->field->type, "char *"))
        limit = "their filters take this field for a string";
    return !limit || error_set(error, "%s%sfiltered counters cannot make this histogram: %s",
                               obstacle ? obstacle : "", obstacle ? ", and " : "", limit);
}

static bool open_counters(struct session *session, struct error *error)
{
    const struct histogram *histogram = &session->histogram;
    for (size_t bucket = 0; bucket < buckets_count(histogram->buckets); bucket++) {
        char *condition = bucket_condition(histogram->buckets, bucket, histogram->field);
        if (!condition)
            continue;
        counters_add(&session->counters, histogram->tracepoint)->filter =
            histogram->filter ? format_string("(%s) && (%s)", condition, histogram->filter)
                              : copy_string(condition);
        vector_push(&session->counted_buckets, bucket);
        free(condition);
    }
    return counters_open(&session->counters, session->watch.target, error);
}

static bool start_counting(struct session *session, struct error *error)
{
    enum hist_method method = session->options->method;
    char *obstacle = NULL;
    if (method != HIST_COUNTERS) {
        obstacle = bpf_histogram_open(&session->bpf, &session->histogram, session->watch.target);
        session->uses_bpf = !obstacle;
        if (session->uses_bpf)
            return true;
    }
    bool is_counting =
        method == HIST_BPF
            ? error_set(error, "%s; leave out --method to use filtered counters", obstacle)
            : check_counters_can_do(&session->histogram, obstacle, error) &&
                  open_counters(session, error);
    if (is_counting && obstacle)
        inform("using filtered counters, which slow the traced code more: %s", obstacle);
    free(obstacle);
    return is_counting;
}

static bool read_counts(struct session *session, uint64_t *counts, struct error *error)
{
    if (session->uses_bpf)
        return bpf_histogram_read(&session->bpf, counts, buckets_count(session->histogram.buckets),
                                  error);
    counters_stop(&session->counters);
    for (size_t i = 0; i < session->counted_buckets.count; i++)
        counts[session->counted_buckets.items[i]] =
            counter_read(&session->counters.all.items[i]).count;
    return true;
}

static void print_json(const struct session *session, const uint64_t *counts, double seconds,
                       uint64_t missed)
{
    struct json json = {.stream = session->watch.output, .is_spaced = true};
    json_object(&json, NULL);
    buckets_print_json(&json, session->histogram.buckets, counts);
    json_string(&json, "tracepoint", session->options->tracepoint);
    json_string(&json, "field", session->options->field);
    json_string(&json, "method", session->uses_bpf ? "bpf" : "counters");
    json_number(&json, "seconds", "%.6f", seconds);
    json_unsigned(&json, "missed", missed);
    json_end(&json);
}

static bool report(struct session *session, struct error *error)
{
    const struct buckets *buckets = session->histogram.buckets;
    double seconds = (double)watch_elapsed(&session->watch) / NANOSECONDS_PER_SECOND;
    uint64_t *counts = allocate(buckets_count(buckets), sizeof *counts);
    bool is_read = read_counts(session, counts, error);
    uint64_t missed = session->uses_bpf ? bpf_histogram_missed(&session->bpf) : 0;
    if (is_read && session->options->watch.as_json)
        print_json(session, counts, seconds, missed);
    else if (is_read)
        buckets_print(session->watch.output, buckets, counts, session->options->field);
    free(counts);
    bool is_written = is_read && watch_flush(&session->watch, error);
    if (missed)
        warn("%" PRIu64 " events on this machine came while an eBPF program was running and were "
             "not seen; '--method counters' sees those",
             missed);
    return is_written;
}

static void announce(const struct session *session)
{
    const struct watch_options *options = &session->options->watch;
    if (options->command)
        return;
    char *who = options->pid ? format_string("in process %d", session->watch.target.pid)
                             : copy_string("on the whole machine");
    char *time = options->duration
                     ? format_string("for %g s", (double)options->duration / NANOSECONDS_PER_SECOND)
                     : copy_string("until Ctrl-C");
    inform("counting %s %s %s", session->options->tracepoint, who, time);
    free(time);
    free(who);
}

static int count(struct session *session, struct error *error)
{
    struct watch *watch = &session->watch;
    enum watch_ending ending = WATCH_FAILED;
    if (watch_prepare(watch, &session->options->watch, error) && start_counting(session, error) &&
        watch_start(watch, error)) {
        announce(session);
        do
            ending = watch_wait(watch, UINT64_MAX, -1);
        while (ending == WATCH_GOES_ON);
        ending = report(session, error) ? ending : WATCH_FAILED;
    }
    if (session->uses_bpf)
        bpf_histogram_close(&session->bpf);
    counters_close(&session->counters);
    return watch_finish(watch, ending);
}

int hist_run(const struct hist_options *options, struct error *error)
{
    struct session session = {
        .options = options,
        .histogram = {.filter = options->filter, .buckets = &options->buckets},
        .probe = -1,
    };
    enum event_outcome outcome = find_tracepoint(&session, error);
    if (outcome == EVENT_FOUND)
        outcome = find_field(&session.histogram, options->field, error);
    if (outcome == EVENT_FOUND)
        outcome = check_with_kernel(&session, error);
    int status = outcome == EVENT_FOUND ? count(&session, error) : (int)outcome;
    if (session.probe >= 0)
        close(session.probe);
    vector_free(&session.counted_buckets);
    fields_free(&session.histogram.fields);
    events_free(&session.events);
    return status;
}
