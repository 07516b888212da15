#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/progress.h"
#include "tools/cli/archives.h"
#include "tools/cli/sampling_arguments.h"
#include "tools/formats/archive.h"
#include "tools/formats/perf_file.h"
#include "tools/formats/perf_input.h"
#include "tools/formats/trace.h"
#include "tools/merge/names/vmlinux.h"
#include "tools/space/code_stream.h"

#include <dirent.h>
#include <sys/stat.h>

static bool copy_samples(const char *input, const char *output)
{
    char *source = path_is_directory(input) && !path_is_perf_directory(input)
                       ? path_join(input, TRACE_SAMPLES)
                       : copy_string(input);
    bool is_copied = perf_file_rewrite(source, output, printed_errors());
    free(source);
    return is_copied;
}

static bool names_code(const char *name)
{
    uint32_t pid;
    return source_format_of(name, &pid) != SOURCE_NONE;
}

/* Whether an operand after the first is more to merge, and not meant as the directory of logs. */
static bool is_recording(const char *path)
{
    return path_is_directory(path) ? trace_is_one(path) || path_is_perf_directory(path)
                                   : path_exists(path) && !names_code(base_name(path));
}

static void warn_if_without_logs(const char *directory)
{
    DIR *entries = opendir(directory);
    if (!entries)
        return;
    const struct dirent *entry = readdir(entries);
    while (entry && !names_code(entry->d_name))
        entry = readdir(entries);
    if (!entry)
        warn("%s has no code log, perf map or jitdump, and is not a trace", directory);
    closedir(entries);
}

static bool merge_one(struct merge_options options, const char *input, bool quiet)
{
    char *whole = whole_input(input);
    char *usual_output = default_merge_output(whole);
    options.input = whole;
    options.output = options.output ? options.output : usual_output;
    struct profile profile;
    bool merged = path_is_archive(options.input) ? merge_archive(&options, &profile)
                                                 : merge(&options, &profile, printed_errors());
    if (merged && !quiet)
        print_summary(&profile, options.output);
    profile_free(&profile);
    free(usual_output);
    free(whole);
    return merged;
}

static int run(const struct command *command, int count, char **arguments)
{
    const char *output = NULL;
    const char *vmlinux = NULL;
    const char *perf_data = NULL;
    bool quiet = false;
    const struct option_entry entries[] = {
        {"output", 'o', "OUT", "the trace directory to write (TRACE, or FILE.trace for a file)",
         .text = &output},
        VMLINUX_OPTION(vmlinux),
        {"perf-data", 0, "FILE", "only copy the samples, in the form that 'perf sched' reads",
         .text = &perf_data},
        {"quiet", 'q', NULL, "print no progress and no summary", .flag = &quiet},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 1, SIZE_MAX);
    if (quiet)
        progress_forbid();
    if (perf_data && (output || vmlinux || operands[1]))
        usage_error(command, "--perf-data only copies samples, so give it nothing but the trace");
    if (perf_data)
        return copy_samples(operands[0], perf_data) ? 0 : EXIT_FAILED;
    size_t inputs = 1;
    while (operands[inputs])
        inputs++;
    const char *directory =
        inputs > 1 && !is_recording(operands[inputs - 1]) ? operands[--inputs] : NULL;
    if (output && inputs > 1)
        usage_error(command, "each of several traces is merged in its own place, so leave out -o");
    for (size_t i = 0; !output && i < inputs; i++) {
        struct stat input;
        if (stat(operands[i], &input) == 0 && S_ISFIFO(input.st_mode))
            usage_error(command, "%s is a pipe, so name the trace with -o", operands[i]);
    }
    if (vmlinux && !vmlinux_check(vmlinux, printed_errors()))
        return EXIT_FAILED;
    if (directory)
        warn_if_without_logs(directory);
    struct merge_options options = {.directory = directory, .output = output, .vmlinux = vmlinux};
    bool merged = true;
    for (size_t i = 0; i < inputs; i++)
        merged &= merge_one(options, operands[i], quiet);
    return merged ? 0 : EXIT_FAILED;
}

const struct command merge_command_entry = {
    .name = "merge",
    .summary = "Join samples and symbols into a self-contained profile",
    .usage = "jitagent-merge TRACE... [DIR] [-o OUT]",
    .examples = "  jitagent-merge jitagent.trace\n"
                "  jitagent-merge perf.data /tmp/jitagent-$(id -u) -o app.trace\n"
                "  jitagent-merge app.trace.zip\n",
    .run = run,
};
