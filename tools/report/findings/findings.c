#include "tools/report/findings/findings.h"

#include "tools/report/findings/evidence.h"
#include "tools/report/terminal/names.h"

/* docs/man/about/ tells users of these. */
#define GC_PERCENT 15.0
#define BASELINE_PERCENT 30.0
#define WORK_PERCENT 10.0 /* of the CPU time, for throwing or for spinning on a lock */
#define EXCEPTIONS_A_SECOND 500.0
#define LOCK_WAIT_PERCENT 25.0
#define THROTTLED_PERCENT 5.0
#define LEAST_SECONDS 0.1 /* of whatever is found */
#define LEAST_RUN_SECONDS 1.0

enum {
    LEAST_SAMPLES = 10,
    LEAST_EXCEPTIONS = 500,
    LEAST_THROTTLED_PERIODS = 3,
};

struct search {
    struct findings *findings;
    const struct view *view;
    const struct profile *profile;
    const char *trace;
    double seconds, cpu_seconds;
    uint64_t samples;
    uint64_t gc;                  /* this and the rest are weights */
    uint64_t late, late_baseline; /* in the second half of the time */
    uint64_t middle;
};

static void survey(struct search *search)
{
    const struct profile *profile = search->profile;
    uint64_t span = profile_duration(profile);
    uint64_t cpu_time = 0;
    search->middle = profile->summary.start_time + span / 2;
    vector_each (sample, &profile->samples) {
        if (!view_has_sample(search->view, sample))
            continue;
        uint64_t weight = profile_weight(profile, sample);
        search->samples++;
        cpu_time += sample->period;
        search->gc += sample->origin == ORIGIN_GC ? weight : 0;
        weight = sample->time >= search->middle ? weight : 0;
        search->late += weight;
        search->late_baseline += sample->kind == CODE_BASELINE ? weight : 0;
    }
    search->seconds = (double)span / 1e9;
    search->cpu_seconds = (double)cpu_time / 1e9;
}

static bool is_much(const struct search *search, uint64_t weight, uint64_t whole,
                    double least_percent)
{
    double share = percent(weight, search->view->total) / 100;
    return percent(weight, whole) >= least_percent &&
           share * search->cpu_seconds >= LEAST_SECONDS &&
           share * (double)search->samples >= LEAST_SAMPLES;
}

/* It takes the texts. `blame` may be NULL, and otherwise follows `subject` in a second line. */
static void add(struct search *search, const char *title, char *measure, const char *subject,
                char *blame, char *command)
{
    struct finding finding = {copy_string(title),
                              blame ? format_string("%s\n%s: %s", measure, subject, blame)
                                    : copy_string(measure),
                              command};
    vector_push(&search->findings->list, finding);
    free(measure);
    free(blame);
}

static char *report_command(const struct search *search, const char *options)
{
    const char *from = search->view->options->from;
    return format_string("jitagent report %s%s%s %s", search->trace, from ? " --from " : "",
                         from ? from : "", options);
}

static char *record_command(const char *options)
{
    return format_string("jitagent record %s ...", options);
}

/* Who made the objects, and of which type most are. */
static char *blame_with_type(const struct profile *profile, struct evidence *evidence)
{
    char *type = evidence_type(profile, evidence);
    char *method = evidence_blame(profile, evidence);
    if (!type || !method)
        return type ? type : method;
    char *both = format_string("%s; %s", method, type);
    free(method);
    free(type);
    return both;
}

static void find_gc(struct search *search)
{
    const struct profile *profile = search->profile;
    if (!is_much(search, search->gc, search->view->total, GC_PERCENT))
        return;
    const char *title = "Much time in GC";
    double share = percent(search->gc, search->view->total);
    struct evidence made = evidence_of_view(search->view, VIEW_ALLOC);
    if (made.weight) {
        char *measure = format_string("%.0f%% of the CPU time, for %.0f MB allocated a second",
                                      share, (double)made.weight / 1e6 / search->seconds);
        add(search, title, measure, "Allocated", blame_with_type(profile, &made),
            report_command(search, "--view alloc"));
        return;
    }
    evidence_free(&made);
    /* A collection that an allocation sets off on its own thread has that on its stack. */
    struct evidence spent = {search->gc, allocate(profile->stacks.nodes.count, sizeof(uint64_t))};
    vector_each (sample, &profile->samples) {
        if (view_has_sample(search->view, sample) && sample->origin == ORIGIN_GC)
            spent.by_stack[sample->stack] += profile_weight(profile, sample);
    }
    char *blame = evidence_blame(profile, &spent);
    add(search, title, format_string("%.0f%% of the CPU time", share), "Set off", blame,
        blame ? report_command(search, "--mine --lines") : record_command("--events alloc"));
}

static const struct profile_code *hottest_late_baseline(const struct search *search)
{
    const struct profile *profile = search->profile;
    uint64_t *weights = allocate(profile->codes.count, sizeof *weights);
    uint32_t best = 0;
    vector_each (sample, &profile->samples) {
        if (!view_has_sample(search->view, sample) || sample->kind != CODE_BASELINE ||
            sample->time < search->middle)
            continue;
        uint32_t code =
            profile->frames.items[profile->stacks.nodes.items[sample->stack].label].code;
        if ((weights[code] += profile_weight(profile, sample)) > weights[best])
            best = code;
    }
    free(weights);
    return &profile->codes.items[best];
}

/* Every program begins there, so only the second half counts. */
static void find_baseline(struct search *search)
{
    if (search->seconds < LEAST_RUN_SECONDS ||
        !is_much(search, search->late_baseline, search->late, BASELINE_PERCENT))
        return;
    const struct profile *profile = search->profile;
    const struct profile_code *code = hottest_late_baseline(search);
    char *command = format_string("jitagent report %s --tiers --from %.1f", search->trace,
                                  (double)profile->skipped_time / 1e9 + search->seconds / 2);
    add(search, "Code still at Tier0",
        format_string("%.0f%% of the second half's CPU time is in code that is not optimised",
                      percent(search->late_baseline, search->late)),
        "Hottest",
        format_string("%s [%s]", profile_string(profile, code->name),
                      code->tier ? profile_string(profile, code->tier) : "Tier0"),
        command);
}

static void find_exceptions(struct search *search)
{
    const char *title = "A storm of exceptions";
    struct evidence thrown = evidence_of_view(search->view, VIEW_EXCEPTIONS);
    struct evidence spent = evidence_of_work(search->view, VIEW_CPU, WORK_THROWING);
    bool is_costly = is_much(search, spent.weight, search->view->total, WORK_PERCENT);
    double rate = search->seconds > 0 ? (double)thrown.weight / search->seconds : 0;
    if (thrown.weight >= LEAST_EXCEPTIONS && (rate >= EXCEPTIONS_A_SECOND || is_costly))
        add(search, title, format_string("%.0f a second", rate), "Thrown",
            blame_with_type(search->profile, &thrown), report_command(search, "--view exceptions"));
    else if (is_costly && !thrown.weight)
        add(search, title,
            format_string("%.0f%% of the CPU time goes to throwing them",
                          percent(spent.weight, search->view->total)),
            "Thrown", evidence_blame(search->profile, &spent),
            report_command(search, "--mine --lines"));
    evidence_free(&thrown);
    evidence_free(&spent);
}

/* Among many busy threads some always wait, so the waits must also matter beside their work. */
static bool add_if_long(struct search *search, const char *title, struct evidence waits,
                        const char *options)
{
    double seconds = (double)waits.weight / 1e6;
    bool is_long =
        seconds >= LEAST_SECONDS &&
        100 * seconds >= LOCK_WAIT_PERCENT * LARGER(search->seconds, search->cpu_seconds);
    if (is_long)
        add(search, title,
            format_string("threads waited for %.1f s in all, and ran for %.1f s", seconds,
                          search->cpu_seconds),
            "Waited", evidence_blame(search->profile, &waits), report_command(search, options));
    evidence_free(&waits);
    return is_long;
}

static void find_locks(struct search *search)
{
    const char *title = "A contended lock";
    const struct view *view = search->view;
    if (add_if_long(search, title, evidence_of_view(view, VIEW_LOCKS), "--view locks") ||
        add_if_long(search, title, evidence_of_work(view, VIEW_OFF_CPU, WORK_CONTENDING),
                    "--view off-cpu"))
        return;
    struct evidence spent = evidence_of_work(view, VIEW_CPU, WORK_CONTENDING);
    if (is_much(search, spent.weight, view->total, WORK_PERCENT))
        add(search, title,
            format_string("%.0f%% of the CPU time goes to getting one that is held",
                          percent(spent.weight, view->total)),
            "Spent", evidence_blame(search->profile, &spent), record_command("--off-cpu"));
    evidence_free(&spent);
}

static void find_throttling(struct search *search)
{
    struct profile_throttling sum = {0};
    vector_each (part, &search->profile->throttlings) {
        sum.periods += part->periods;
        sum.duration += part->duration;
        sum.quota = part->quota;
        sum.period = part->period;
    }
    double periods = sum.period ? search->seconds * 1e9 / (double)sum.period : 0;
    if (!sum.period || sum.periods < LEAST_THROTTLED_PERIODS ||
        100 * (double)sum.periods < THROTTLED_PERCENT * periods)
        return;
    add(search, "Throttled by a CPU quota",
        format_string("its cgroup may use %.3g CPUs, and was stopped in %llu of %.0f periods",
                      (double)sum.quota / (double)sum.period, (unsigned long long)sum.periods,
                      LARGER(periods, (double)sum.periods)),
        "Stopped",
        format_string("%.1f s over all CPUs; raise the limit, or use less",
                      (double)sum.duration / 1e9),
        report_command(search, "--by thread"));
}

void findings_find(struct findings *findings, const struct view *view)
{
    *findings = (struct findings){0};
    const struct profile *profile = view->profile;
    if (view_kind(view) != VIEW_CPU ||
        !event_is_clock(profile_string(profile, profile->events.items[view->event].name)))
        return;
    struct search search = {.findings = findings,
                            .view = view,
                            .profile = profile,
                            .trace = view->options->trace ? view->options->trace : "TRACE"};
    survey(&search);
    find_throttling(&search);
    find_gc(&search);
    find_exceptions(&search);
    find_locks(&search);
    find_baseline(&search);
}

void findings_free(struct findings *findings)
{
    vector_each (finding, &findings->list) {
        free(finding->title);
        free(finding->evidence);
        free(finding->command);
    }
    vector_free(&findings->list);
}
