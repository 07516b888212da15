/* `collect`, `start` and `stop`: record and merge in a scratch directory, beside an LTTng session,
 * then add what other tools read and pack it all. */
#include "tools/cli/perfcollect.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/cli/commands.h"
#include "tools/formats/archive.h"
#include "tools/formats/trace.h"
#include "tools/merge/merge.h"
#include "tools/perf_events/tracefs.h"
#include "tools/perfcollect/background.h"
#include "tools/perfcollect/contents.h"
#include "tools/perfcollect/lttng_session.h"
#include "tools/record/idle/sampler.h"
#include "tools/record/record.h"
#include "tools/record/samplers.h"
#include "tools/report/report.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    FREQUENCY = 1000 /* PerfView takes a sample for a millisecond */
};

struct collection {
    const struct perfcollect_options *options;
    struct background *background; /* or NULL */
    struct scratch scratch;
    struct roots roots;
    char *folder; /* in the scratch directory: what will be packed */
    FILE *log;
    struct lttng_session session;
    bool has_lttng;
};

static bool can_write(const char *archive)
{
    char *directory = path_directory(archive);
    bool is_writable = access(directory, W_OK | X_OK) == 0 ||
                       fail("cannot write %s: %s; choose another NAME", archive, strerror(errno));
    free(directory);
    return is_writable &&
           (!path_is_directory(archive) || fail("%s is a directory; choose another NAME", archive));
}

static void open_log(struct collection *collection)
{
    char *path = path_join(collection->scratch.path, ARCHIVE_LOG);
    collection->log = fopen(path, "wxe");
    free(path);
    copy_messages_to(collection->log);
    struct utsname system = {0};
    uname(&system);
    add_to_log("jitagent " JITAGENT_VERSION " on %s %s %s, as user %u; times are UTC",
               system.sysname, system.release, system.machine, geteuid());
    char buffer[4096];
    struct text line = text_over(buffer, sizeof buffer);
    for (char **word = collection->options->arguments; *word; word++) {
        text_add_char(&line, ' ');
        text_add(&line, *word);
    }
    add_to_log("$%s", line.data);
}

static void start_lttng(struct collection *collection)
{
    const struct perfcollect_options *options = collection->options;
    char *parent = path_join(collection->scratch.path, ARCHIVE_LTTNG);
    collection->has_lttng =
        lttng_session_start(&collection->session, parent, &options->events, options->pid,
                            options->further_pids, printed_errors());
    if (!collection->has_lttng)
        warn("there will be no " ARCHIVE_LTTNG "/, since LTTng failed: %s",
             collection->session.problem);
    free(parent);
}

/* Without the scheduler's tracepoints our own view still has the kernel's switch records. */
static bool can_trace_switches(const struct perfcollect_options *options)
{
    if (options->without_samples || (!options->thread_time && !options->off_cpu))
        return false;
    const char *problem = tracefs_problem();
    if (problem)
        warn(ARCHIVE_SCRIPT " will have no sched:sched_switch for PerfView's thread time: %s",
             problem);
    return !problem;
}

static char *sampled_events(const struct perfcollect_options *options)
{
    bool has_switches = can_trace_switches(options);
    char *list =
        format_string("%s%s%s%s", has_switches && !options->thread_time ? "" : ",cpu-clock",
                      has_switches ? ",sched:sched_switch" : "",
                      options->hardware_events ? ",cycles,instructions,branches,cache-misses" : "",
                      options->page_faults ? ",major-faults,minor-faults" : "");
    memmove(list, list + 1, strlen(list));
    return list;
}

static void on_started(void *context)
{
    const struct collection *collection = context;
    if (!collection->background) {
        inform("collection started");
        return;
    }
    inform("collection started; end it with 'jitagent-perfcollect stop %s'",
           collection->options->name);
    background_has_started(collection->background);
}

static struct record_result record_into_folder(struct collection *collection)
{
    const struct perfcollect_options *options = collection->options;
    char *sampled = sampled_events(options);
    char *groups = event_choice_groups(&options->events);
    bool is_plain = strcmp(sampled, "cpu-clock") == 0;
    struct record_options recording = {
        .output = collection->folder,
        .pid = options->pid,
        .whole_machine = !options->pid,
        .attaches_to_all = options->attaches && !options->pid,
        .duration = options->duration,
        .sampling = {.frequency = FREQUENCY,
                     .stack_size = LARGEST_STACK_COPY,
                     .events = is_plain ? NULL : sampled,
                     .skips_missing = true,
                     .off_cpu = options->thread_time || options->off_cpu,
                     .buffer_megabytes = options->buffer_megabytes,
                     .further_pids = options->further_pids},
        .events = groups,
        .agent_outputs = collection->has_lttng ? "lttng" : NULL,
        .roots = &collection->roots,
        .on_started = on_started,
        .context = collection,
    };
    const char *needs_perf = !options->pid                 ? "the whole machine"
                             : options->further_pids.count ? "several processes"
                             : recording.sampling.off_cpu  ? "blocked time"
                                                           : recording.sampling.events;
    struct record_result result = {.status = EXIT_FAILED};
    recording.sampler = options->without_samples ? &idle_sampler_kind
                                                 : sampler_choose(needs_perf, printed_errors());
    if (recording.sampler)
        result = record_command(&recording, printed_errors());
    free(groups);
    free(sampled);
    return result;
}

static void move_into_folder(const struct collection *collection, const char *name)
{
    char *from = path_join(collection->scratch.path, name);
    char *to = path_join(collection->folder, name);
    if (rename(from, to) != 0 && errno != ENOENT)
        warn("%s is left out: %s", name, strerror(errno));
    free(to);
    free(from);
}

static const char *advice_for_events(const struct perfcollect_options *options)
{
    return options->pid || options->attaches
               ? "Mono and other runtimes that cannot be attached to must be started with the agent"
               : "use -pid or -attach, or start the programs with the agent";
}

static void add_lttng_trace(const struct collection *collection)
{
    move_into_folder(collection, ARCHIVE_LTTNG);
    char *path = path_join(collection->folder, ARCHIVE_LTTNG);
    if (collection->has_lttng && !lttng_trace_has_events(path))
        warn(ARCHIVE_LTTNG "/ is empty: no program sent LTTng an event; %s and "
                           "JITAGENT_OUTPUT=lttng%s",
             advice_for_events(collection->options),
             geteuid() ? ", and each needs the HOME or LTTNG_HOME that we have" : "");
    free(path);
}

static size_t count_samples(const struct profile *profile)
{
    size_t count = 0;
    vector_each (sample, &profile->samples) {
        unsigned view = profile->events.items[sample->event].view;
        count += view == VIEW_CPU || view == VIEW_OFF_CPU;
    }
    return count;
}

static bool add_derived_files(const struct collection *collection, const struct profile *profile)
{
    const struct perfcollect_options *options = collection->options;
    size_t samples = count_samples(profile);
    char *script = path_join(collection->folder, ARCHIVE_SCRIPT);
    bool written = !samples || report(profile, (struct report_options){0},
                                      report_format_for(script, NULL), script, printed_errors());
    free(script);
    size_t maps = write_perf_maps(profile, collection->folder, printed_errors());
    size_t debug_files =
        write_debug_info(profile, &collection->roots, collection->folder, printed_errors());
    if (!options->without_samples && !samples)
        warn(TRACE_SAMPLES " is empty and there is no " ARCHIVE_SCRIPT
                           ": no sample was taken during the collection");
    if (samples && !maps)
        warn("there are no perf maps: no JIT code with a name was sampled");
    if (samples && !debug_files)
        warn("there is no " ARCHIVE_DEBUG_INFO "/: no sampled file has a build id");
    size_t events = profile->runtime_events.count - (profile->runtime_events.count > 0);
    if (options->events.groups && !events)
        warn("the profile has no runtime events: there were none, or no agent saw them; %s and "
             "JITAGENT_EVENTS",
             advice_for_events(options));
    inform("%zu samples, %llu lost, and %zu runtime events", samples,
           (unsigned long long)profile->summary.lost_samples, events);
    return written;
}

/* Whoever ran sudo is who will open the archive. */
static void hand_over(const char *archive)
{
    const char *user = getenv("SUDO_UID");
    const char *group = getenv("SUDO_GID");
    if (geteuid() == 0 && user && group &&
        lchown(archive, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10)) != 0)
        warn("%s stays root's: %s", archive, strerror(errno));
}

static bool pack(struct collection *collection, const char *archive)
{
    copy_messages_to(NULL);
    move_into_folder(collection, ARCHIVE_LOG);
    const char *name = base_name(archive);
    char *top = format_string("%.*s", (int)(strlen(name) - strlen(".zip")), name);
    char *old = format_string("%s.old", archive);
    bool has_earlier = rename(archive, old) == 0;
    bool packed = zip_pack(archive, collection->folder, top, printed_errors());
    if (packed) {
        hand_over(archive);
        inform("trace saved to %s", archive);
        inform("next: jitagent-perfcollect view %s, or jitagent report and jitagent events",
               archive);
    } else {
        if (has_earlier)
            rename(old, archive);
        inform("what was collected stays in %s, which jitagent report opens", collection->folder);
        cleanup_guard_cancel(&collection->scratch.cleanup_guard);
        free(collection->scratch.path);
        collection->scratch.path = NULL;
    }
    free(old);
    free(top);
    return packed;
}

/* Whatever else fails, what was recorded is packed. */
static bool complete(struct collection *collection, const char *archive)
{
    inform("collection stopped; naming the frames and packing");
    struct profile profile;
    const struct merge_options merging = {
        .input = collection->folder, .output = collection->folder, .roots = &collection->roots};
    bool is_whole =
        merge(&merging, &profile, printed_errors()) && add_derived_files(collection, &profile);
    profile_free(&profile);
    add_lttng_trace(collection);
    char *wanted =
        collection->background ? background_wanted_archive(collection->background) : NULL;
    is_whole &= pack(collection, wanted ? wanted : archive);
    free(wanted);
    return is_whole;
}

/* In the guard of a collector that was killed. */
static void rescue(const void *context)
{
    struct collection collection = *(const struct collection *)context;
    collection.background = NULL;
    char *archive = perfcollect_archive_path(collection.options->name);
    char *samples = path_join(collection.folder, TRACE_SAMPLES);
    if (path_exists(samples))
        complete(&collection, archive);
    scratch_remove(&collection.scratch, printed_errors());
    free(samples);
    free(archive);
}

static bool make_folder(struct collection *collection)
{
    if (!scratch_make(&collection->scratch, printed_errors()))
        return false;
    collection->folder = path_join(collection->scratch.path, "trace");
    cleanup_guard_cancel(&collection->scratch.cleanup_guard);
    return cleanup_guard_start(&collection->scratch.cleanup_guard, rescue, collection,
                               printed_errors());
}

static int collect(void *context, struct background *background)
{
    const struct perfcollect_options *options = context;
    struct collection collection = {.options = options, .background = background};
    sigset_t held;
    perfcollect_hold_signals(&held);
    char *archive = perfcollect_archive_path(options->name);
    int status = EXIT_FAILED;
    if (options->pid && kill(options->pid, 0) != 0 && errno == ESRCH) {
        fail("there is no process %d", options->pid);
    } else if (can_write(archive) && make_folder(&collection)) {
        open_log(&collection);
        if (!options->without_lttng)
            start_lttng(&collection);
        struct record_result result = record_into_folder(&collection);
        lttng_session_end(&collection.session);
        if (result.has_trace && complete(&collection, archive))
            status = result.status;
        else if (!result.has_trace && !options->pid && geteuid() != 0)
            inform("without root, collect from a process of yours with -pid");
    }
    copy_messages_to(NULL);
    if (collection.log)
        fclose(collection.log);
    scratch_remove(&collection.scratch, printed_errors());
    roots_free(&collection.roots);
    free(collection.folder);
    free(archive);
    return status;
}

int perfcollect_collect(const struct perfcollect_options *options)
{
    return collect((void *)options, NULL);
}

int perfcollect_start(const struct perfcollect_options *options)
{
    return background_start(collect, (void *)options, printed_errors());
}

int perfcollect_stop(const struct perfcollect_options *options)
{
    char *given = perfcollect_archive_path(options->name);
    char *archive = path_absolute(given);
    int status = can_write(archive) ? background_stop(archive, printed_errors()) : EXIT_FAILED;
    free(archive);
    free(given);
    return status;
}
