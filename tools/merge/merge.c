#include "tools/merge/merge.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/origins.h"
#include "tools/formats/perf_reader.h"
#include "tools/formats/trace.h"
#include "tools/merge/earlier_names.h"
#include "tools/merge/kept_logs.h"
#include "tools/merge/names/cached_names.h"
#include "tools/merge/names/scopes.h"
#include "tools/merge/origin.h"
#include "tools/merge/package_lists.h"
#include "tools/merge/script_samples.h"
#include "tools/space/manifest.h"

#include <errno.h>
#include <unistd.h>

enum {
    MOST_WARNINGS = 50
};

static void keep_warning(void *context, const char *message)
{
    struct profile *profile = context;
    if (profile->notes.count == MOST_WARNINGS)
        message = "there are more warnings, which are left out";
    if (profile->notes.count > MOST_WARNINGS || strings_find(&profile->strings, message))
        return;
    uint32_t note = profile_intern(profile, message);
    vector_push(&profile->notes, note);
    inform("warning: %s", message);
}

static void keep_throttling(void *context, const char *numbers)
{
    struct profile *profile = context;
    uint64_t values[5];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        char *end;
        values[i] = strtoull(numbers, &end, 10);
        if (end == numbers)
            return;
        numbers = end;
    }
    vector_push(&profile->throttlings,
                (struct profile_throttling){values[0], values[1], values[2], values[3], values[4]});
}

/* A window that was never merged has no logs of its own, and its directory may have been moved. */
static void add_logs_around_window(struct code_sources *sources, const char *trace)
{
    char *around = path_join(trace, "..");
    char *logs = path_join(around, TRACE_LOGS);
    char *profile = path_join(trace, TRACE_PROFILE);
    char *real = realpath(logs, NULL);
    if (real && !path_exists(profile) && trace_is_one(around))
        code_sources_add_log_directory(sources, real);
    free(real);
    free(profile);
    free(logs);
    free(around);
}

/* Returns the kernel's symbols for the trace, to be freed; or NULL. */
static char *take_surroundings(struct sample_merger *merger, const char *trace)
{
    struct machine *machine = &merger->machine;
    merger->trace = trace;
    char *logs = path_join(trace, TRACE_LOGS);
    code_sources_add_directory(&machine->sources, logs);
    free(logs);
    machine->modules.vdso_path = path_join(trace, TRACE_VDSO);
    glue_notes_read(&merger->symbolizer.glue, trace);
    merger->blocker = trace_entry(trace, MANIFEST_BLOCKER);
    merger->without_agent = trace_number(trace, MANIFEST_NO_AGENT);
    trace_each_entry(trace, MANIFEST_WARNING, keep_warning, merger->profile);
    trace_each_entry(trace, MANIFEST_THROTTLED, keep_throttling, merger->profile);
    char *lost = trace_entry(trace, MANIFEST_LOST_MAPPINGS);
    if (lost)
        warn_to(&merger->warnings,
                "%s records of mappings and threads were lost, so some frames may be unknown",
                lost);
    free(lost);

    char *boot = trace_entry(trace, MANIFEST_BOOT);
    snprintf(machine->sources.boot_id, BOOT_ID_SIZE, "%s", boot ? boot : "");
    free(boot);
    manifest_apply(trace, machine);
    char *architecture = trace_entry(trace, MANIFEST_ARCHITECTURE);
    machine->modules.is_from_elsewhere =
        architecture && strcmp(architecture, arch_of_host()->name) != 0;
    free(architecture);
    add_logs_around_window(&machine->sources, trace);
    machine->end_time = trace_number(trace, MANIFEST_END);
    sample_merger_note_time(merger, trace_number(trace, MANIFEST_START));
    sample_merger_note_time(merger, machine->end_time);
    char *kept = path_join(trace, TRACE_KERNEL_SYMBOLS);
    if (path_exists(kept))
        return kept;
    free(kept);
    char this_boot[BOOT_ID_SIZE];
    procfs_boot_id(this_boot);
    return strcmp(this_boot, machine->sources.boot_id) == 0 ? copy_string(LIVE_KERNEL_SYMBOLS)
                                                            : NULL;
}

struct reading {
    struct sample_merger *merger;
    struct perf_input input;
    struct error *error;
    size_t released;
    const char *unassessed; /* the path of a recording that is not part of a trace */
};

/* A large recording is read once, so its pages need not pile up. */
static void take_record(void *context, const struct perf_record *record)
{
    const size_t step = (size_t)32 << 20;
    struct reading *reading = context;
    if (reading->unassessed)
        assess_origin(reading->merger, reading->unassessed,
                      nanoseconds_of(reading->input.file.status.st_mtim));
    reading->unassessed = NULL;
    sample_merger_take(reading->merger, record, reading->error);
    size_t offset = (uintptr_t)record->bytes.data - (uintptr_t)reading->input.file.data;
    if (offset < reading->input.file.size && offset > reading->released + step) {
        mapped_file_release(&reading->input.file, offset);
        reading->released = offset;
    }
}

/* The names of roots mean nothing to those who read the profile. */
static void drop_root_names(struct profile *profile, const struct roots *roots)
{
    profile->module_roots.count = 0;
    vector_each (module, &profile->modules) {
        struct rooted_path whole = path_split(roots, profile_string(profile, module->path));
        vector_push(&profile->module_roots, whole.root);
        char *path = copy_string(whole.inside);
        module->path = profile_intern(profile, path);
        free(path);
    }
}

static bool read_samples(struct sample_merger *merger, const char *path, bool is_in_trace,
                         struct error *error)
{
    struct reading reading = {
        .merger = merger, .error = error, .unassessed = is_in_trace ? NULL : path};
    if (is_in_trace && !mapped_file_open(&reading.input.file, path))
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (!is_in_trace && !perf_input_open(&reading.input, path, &merger->warnings, error))
        return false;
    code_sources_scan(&merger->machine.sources);
    struct cursor bytes = mapped_file_cursor(&reading.input.file);
    merger->deferred.recording = bytes;
    merger->deferred.parts = &reading.input.parts;
    bool was_read = is_in_trace || perf_data_has_magic(bytes)
                        ? perf_data_read(path, bytes, &reading.input.parts, &merger->header,
                                         take_record, &reading, &merger->warnings, error)
                        : merge_script(merger, path, bytes, error);
    perf_input_close(&reading.input);
    if (was_read)
        sample_merger_finish(merger, error);
    drop_root_names(merger->profile, merger->machine.modules.roots);
    read_package_lists(merger->profile);
    read_scopes(merger->profile);
    struct profile_summary *summary = &merger->profile->summary;
    if (merger->header.wall_clock_offset && summary->start_time)
        summary->wall_start_time = summary->start_time + (uint64_t)merger->header.wall_clock_offset;
    return was_read;
}

/* Only a trace of ours says which events belong to it. */
static bool keep_logs_of(const struct sample_merger *merger, const char *trace, struct error *error)
{
    const struct machine *machine = &merger->machine;
    bool has_span = machine->end_time && !machine->is_timeless;
    return keep_logs(&machine->sources, trace, has_span ? merger->profile->summary.start_time : 0,
                     has_span ? machine->end_time : UINT64_MAX, error);
}

static bool write_results(const struct sample_merger *merger, const char *trace,
                          struct error *error)
{
    const struct symbolizer *symbolizer = &merger->symbolizer;
    char *symbols = path_join(trace, TRACE_KERNEL_SYMBOLS);
    char *profile = path_join(trace, TRACE_PROFILE);
    char *previous = format_string("%s.old", profile);
    unlink(previous);
    if (link(profile, previous) != 0)
        copy_into(trace, TRACE_PROFILE ".old", (struct rooted_path){NULL, profile}, error);
    /* The profile comes last, so that a trace that has one needs nothing from outside. */
    bool written = keep_logs_of(merger, trace, error) &&
                   (!symbolizer->kernel_symbols.sorted.count || path_exists(symbols) ||
                    kernel_symbols_save_used(&symbolizer->kernel_symbols, symbols, error)) &&
                   profile_write(merger->profile, profile, error);
    free(previous);
    free(profile);
    free(symbols);
    return written;
}

/* A trace that is merged to another place can be merged again there. */
static bool keep_recording(const struct sample_merger *merger, const char *input, const char *trace,
                           struct error *error)
{
    static const char *const names[] = {TRACE_SAMPLES, TRACE_VDSO, TRACE_GLUE, TRACE_SURVIVORS};
    bool kept = true;
    for (size_t i = 0; kept && trace_is_one(input) && i < COUNT_OF(names); i++) {
        char *source = path_join(input, names[i]);
        kept = copy_into(trace, names[i], (struct rooted_path){NULL, source}, error);
        free(source);
    }
    trace_add_entry(trace, MANIFEST_BOOT, merger->machine.sources.boot_id);
    pointer_map_each (const struct file_stamp, stamp, &merger->machine.modules.recorded_stamps)
        manifest_add_stamp(trace, stamp);
    if (merger->header.architecture && arch_of(&merger->header))
        trace_add_entry(trace, MANIFEST_ARCHITECTURE, merger->header.architecture);
    return kept;
}

static bool write_trace(const struct sample_merger *merger, const struct merge_options *options,
                        struct error *error)
{
    if (is_same_file(options->input, options->output))
        return write_results(merger, options->output, error);
    struct trace_claim claim;
    if (!trace_claim(&claim, options->output, error))
        return false;
    if (!keep_recording(merger, options->input, claim.path, error) ||
        !write_results(merger, claim.path, error)) {
        trace_claim_undo(&claim, error);
        return false;
    }
    trace_claim_keep(&claim, error);
    free(claim.path);
    return true;
}

static bool check_inputs(const struct merge_options *options, struct error *error)
{
    if (options->directory && !path_is_directory(options->directory))
        return error_set(
            error, "%s is not a directory; DIR is where the agent wrote its logs (JITAGENT_DIR)",
            options->directory);
    if (!path_is_directory(options->input) || path_is_perf_directory(options->input))
        return true;
    char *samples = path_join(options->input, TRACE_SAMPLES);
    bool has_samples = path_exists(samples);
    free(samples);
    if (!has_samples && trace_is_one(options->input))
        return error_set(error,
                         "%s has no " TRACE_SAMPLES
                         " of its own; if it was recorded with --every, name one of its windows",
                         options->input);
    if (!has_samples)
        return error_set(error, "%s has no " TRACE_SAMPLES "; make a trace with 'jitagent record'",
                         options->input);
    return trace_check_version(options->input, error);
}

static void keep_names_of(struct sample_merger *merger, const char *trace)
{
    char *path = path_join(trace, TRACE_PROFILE);
    struct profile earlier;
    if (path_is_profile(path)) {
        bool was_read = profile_read(&earlier, path, &(struct error){0});
        if (was_read)
            name_from_cache(&earlier);
        if (was_read && keep_earlier_names(merger->profile, &earlier))
            warn_to(
                &merger->warnings,
                "names and lines that could not be read again are kept from the earlier profile");
        profile_free(&earlier);
    }
    free(path);
}

bool merge(const struct merge_options *options, struct profile *profile, struct error *error)
{
    profile_init(profile);
    if (!check_inputs(options, error))
        return false;
    struct sample_merger *merger = allocate(1, sizeof *merger);
    sample_merger_init(merger, profile);
    struct roots own_roots = {0};
    struct roots *roots = options->roots ? options->roots : &own_roots;
    machine_use_roots(&merger->machine, roots);
    merger->machine.modules.read_before = options->recorded_files;
    merger->symbolizer.lines.managed_lines.roots = roots;
    merger->warnings = (struct warnings){keep_warning, profile};
    bool is_trace = path_is_directory(options->input) && !path_is_perf_directory(options->input);
    char *samples =
        is_trace ? path_join(options->input, TRACE_SAMPLES) : copy_string(options->input);
    char *kernel_symbols = is_trace && trace_is_one(options->input)
                               ? take_surroundings(merger, options->input)
                               : copy_string(LIVE_KERNEL_SYMBOLS);
    merger->symbolizer.kernel_symbols_path = kernel_symbols;
    if (kernel_symbols && strcmp(kernel_symbols, LIVE_KERNEL_SYMBOLS) == 0)
        merger->symbolizer.read_before = options->running_kernel;
    merger->vmlinux = options->vmlinux;
    merger->scheduled = options->scheduled;
    if (options->directory)
        code_sources_add_directory(&merger->machine.sources, options->directory);

    bool merged = read_samples(merger, samples, is_trace && trace_is_one(options->input), error);
    if (merged && is_trace)
        keep_names_of(merger, options->input);
    if (merged && options->output && !is_same_file(options->input, options->output))
        keep_names_of(merger, options->output);
    merger->warnings = (struct warnings){0};
    origins_assign(profile, NULL);
    merged = merged && (!options->output || write_trace(merger, options, error));
    sample_merger_free(merger);
    if (!options->roots)
        vector_free(&profile->module_roots);
    roots_free(&own_roots);
    free(merger);
    free(kernel_symbols);
    free(samples);
    return merged;
}
