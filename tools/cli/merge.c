#include "tools/cli/commands.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/progress.h"
#include "tools/cli/archives.h"
#include "tools/cli/sampling_arguments.h"
#include "tools/formats/archive.h"
#include "tools/formats/perf_file.h"
#include "tools/formats/trace.h"
#include "tools/merge/names/vmlinux.h"

#include <sys/stat.h>

static bool copy_samples(const char *input, const char *output)
{
    char *source = path_is_directory(input) ? path_join(input, TRACE_SAMPLES) : copy_string(input);
    bool is_copied = perf_file_rewrite(source, output, printed_errors());
    free(source);
    return is_copied;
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
    char **operands = parse_arguments(command, entries, count, arguments, 1, 2);
    if (quiet)
        progress_forbid();
    if (perf_data && (output || vmlinux || operands[1]))
        usage_error(command, "--perf-data only copies samples, so give it nothing but the trace");
    if (perf_data)
        return copy_samples(operands[0], perf_data) ? 0 : EXIT_FAILED;
    struct stat input;
    if (!output && stat(operands[0], &input) == 0 && S_ISFIFO(input.st_mode))
        usage_error(command, "%s is a pipe, so name the trace with -o", operands[0]);
    if (vmlinux && !vmlinux_check(vmlinux, printed_errors()))
        return EXIT_FAILED;
    char *whole = whole_input(operands[0]);
    char *usual_output = default_merge_output(whole);
    struct merge_options options = {.input = whole,
                                    .directory = operands[1],
                                    .output = output ? output : usual_output,
                                    .vmlinux = vmlinux};
    struct profile profile;
    bool merged = path_is_archive(options.input) ? merge_archive(&options, &profile)
                                                 : merge(&options, &profile, printed_errors());
    if (merged && !quiet)
        print_summary(&profile, options.output);
    profile_free(&profile);
    free(usual_output);
    free(whole);
    return merged ? 0 : EXIT_FAILED;
}

const struct command merge_command_entry = {
    .name = "merge",
    .summary = "Join samples and symbols into a self-contained profile",
    .usage = "jitagent-merge TRACE [DIR] [-o OUT]",
    .examples = "  jitagent-merge jitagent.trace\n"
                "  jitagent-merge perf.data /tmp/jitagent-$(id -u) -o app.trace\n"
                "  jitagent-merge app.trace.zip\n",
    .run = run,
};
