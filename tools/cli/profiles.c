#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/base/escape.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/cli/archives.h"
#include "tools/formats/archive.h"
#include "tools/formats/origins.h"
#include "tools/formats/perf_input.h"
#include "tools/formats/pprof/pprof.h"
#include "tools/formats/trace.h"
#include "tools/report/report.h"
#include "tools/symbols/missing.h"

#include <sys/stat.h>

char *whole_input(const char *given)
{
    char *directory = path_directory(given);
    const char *name = base_name(given);
    if ((strcmp(name, TRACE_SAMPLES) == 0 && trace_is_one(directory)) ||
        (strcmp(name, PERF_DIRECTORY_HEAD) == 0 && path_is_perf_directory(directory)))
        return directory;
    free(directory);
    return copy_string(given);
}

char *default_merge_output(const char *input)
{
    if (ends_with(input, ARCHIVE_SUFFIX) && path_is_archive(input))
        return format_string("%.*s", (int)(strlen(input) - strlen(".zip")), input);
    if (path_is_directory(input) && !path_is_perf_directory(input))
        return copy_string(input);
    int length = (int)strlen(input);
    while (length > 1 && input[length - 1] == '/')
        length--;
    return format_string("%.*s.trace", length, input);
}

void print_notes(const struct profile *profile)
{
    const size_t most = 8;
    for (size_t i = 0; i < SMALLER(profile->notes.count, most); i++)
        warn("%s", profile_string(profile, profile->notes.items[i]));
    if (profile->notes.count > most)
        warn("there are %zu more warnings", profile->notes.count - most);
}

static bool is_merged(const char *input, const char *profile)
{
    struct stat recorded;
    struct stat merged;
    if (stat(input, &recorded) != 0 || stat(profile, &merged) != 0)
        return false;
    return (S_ISDIR(recorded.st_mode) && !path_is_perf_directory(input)) ||
           nanoseconds_of(merged.st_mtim) >= nanoseconds_of(recorded.st_mtim);
}

static bool load_pprof(struct profile *profile, const char *path)
{
    if (!pprof_read(profile, path, printed_errors()))
        return false;
    print_notes(profile);
    origins_assign(profile, NULL);
    return true;
}

bool load_profile(struct profile *profile, const char *given)
{
    if (path_is_profile(given))
        return read_profile_with_notes(profile, given);
    if (path_is_pprof(given))
        return load_pprof(profile, given);
    char *input = whole_input(given);
    char *trace = default_merge_output(input);
    char *path = path_join(trace, TRACE_PROFILE);
    bool loaded;
    if (path_is_archive(input))
        loaded = merge_archive(&(struct merge_options){.input = input}, profile);
    else if (is_merged(input, path))
        loaded = read_profile_with_notes(profile, path);
    else
        loaded = merge(&(struct merge_options){.input = input}, profile, printed_errors());
    free(path);
    free(trace);
    free(input);
    return loaded;
}

bool reload_schedules(struct profile *profile, const char *given)
{
    if (path_is_profile(given))
        return fail("%s has only each thread's totals; for --from and --to name the trace that it "
                    "was made from",
                    given);
    char *input = whole_input(given);
    struct merge_options options = {
        .input = input, .scheduled = {profile->summary.start_time, profile->summary.end_time}};
    profile_free(profile);
    bool merged = path_is_archive(input) ? merge_archive(&options, profile)
                                         : merge(&options, profile, printed_errors());
    free(input);
    return merged;
}

void suggest_symbols(FILE *stream, const struct profile *profile, const char *spelt_trace,
                     const char *asked)
{
    const double least_percent = 5;
    struct missing_symbols missing = find_missing_symbols(profile);
    const char *urls = getenv("DEBUGINFOD_URLS");
    const char *more = missing.maker_server ? " --server "
                       : urls && *urls      ? ""
                                            : "   (with DEBUGINFOD_URLS set, or --server URL)";
    bool could_help = !asked || (missing.maker_server && !strstr(asked, missing.maker_server));
    if (missing.time_percent >= least_percent && could_help)
        fprintf(stream,
                "\n%.0f%% of the time is in native code without symbols. To fetch them:\n"
                "      jitagent symbols %s%s%s\n",
                missing.time_percent, spelt_trace, more,
                missing.maker_server ? missing.maker_server : "");
    vector_free(&missing.modules);
}

char *spell_for_shell(const char *path)
{
    char *safe = escape_for_terminal(path);
    const char *quote = strpbrk(safe, " \"$&()*;<>?[\\`|") ? "'" : "";
    char *spelt = format_string("%s%s%s", quote, safe, quote);
    free(safe);
    return spelt;
}

void print_summary(const struct profile *profile, const char *trace)
{
    print_summary_after(profile, trace, NULL);
}

void print_summary_after(const struct profile *profile, const char *trace, const char *asked)
{
    char *spelt = spell_for_shell(trace);
    fputc('\n', stderr);
    report_summary(profile, spelt, printed_errors());
    suggest_symbols(stderr, profile, spelt, asked);
    fprintf(stderr,
            "\nNext: jitagent report %s --mine   (or --format top, -o profile.html, --help)\n",
            spelt);
    free(spelt);
}
