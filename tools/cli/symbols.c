#include "tools/cli/commands.h"

#include "common/procfs.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/cli/archives.h"
#include "tools/formats/archive.h"
#include "tools/formats/trace.h"
#include "tools/merge/names/cached_names.h"
#include "tools/symbols/fetch.h"

static bool merge_if_never_done(const char *input, const char *trace, const char *path)
{
    if (path_exists(path))
        return true;
    struct profile profile;
    const struct merge_options options = {.input = input, .output = trace};
    bool merged = path_is_archive(input) ? merge_archive(&options, &profile)
                                         : merge(&options, &profile, printed_errors());
    profile_free(&profile);
    return merged;
}

/* Elsewhere a merge would find none of the binaries, and add nothing. */
static bool can_merge_again(const char *trace)
{
    char this_boot[BOOT_ID_SIZE];
    procfs_boot_id(this_boot);
    char *boot = trace_entry(trace, MANIFEST_BOOT);
    char *samples = path_join(trace, TRACE_SAMPLES);
    bool can = boot && strcmp(boot, this_boot) == 0 && path_exists(samples);
    free(samples);
    free(boot);
    return can;
}

static bool apply_cache(struct profile *profile, const char *trace, const char *path)
{
    if (!name_from_cache(profile))
        return true;
    if (!can_merge_again(trace))
        return profile_write(profile, path, printed_errors());
    profile_free(profile);
    return merge(&(struct merge_options){.input = trace, .output = trace}, profile,
                 printed_errors());
}

static bool complete_profile(const char *trace, const char *path,
                             const struct fetch_options *options)
{
    struct profile profile;
    if (!profile_read(&profile, path, printed_errors())) {
        profile_free(&profile);
        return false;
    }
    struct missing_symbols missing = find_missing_symbols(&profile);
    bool has_server = options->servers || options->debuginfod;
    bool is_done = true;
    if (!missing.modules.count) {
        inform("%s has no unnamed frames in files with a build id", trace);
    } else if (has_server) {
        is_done = fetch_symbols(&missing, options, printed_errors()) &&
                  apply_cache(&profile, trace, path);
    } else if (apply_cache(&profile, trace, path)) {
        vector_free(&missing.modules);
        missing = find_missing_symbols(&profile);
        is_done = !missing.modules.count ||
                  fail("no server is named; set DEBUGINFOD_URLS, or give --server %s",
                       missing.maker_server ? missing.maker_server : "URL");
    } else {
        is_done = false;
    }
    if (is_done)
        print_summary_after(&profile, trace, options->servers ? options->servers : "");
    vector_free(&missing.modules);
    profile_free(&profile);
    return is_done;
}

static int run(const struct command *command, int count, char **arguments)
{
    struct fetch_options options = {0};
    const char *timeout = NULL;
    const struct option_entry entries[] = {
        {"server", 0, "URL", "a debuginfod server, or a symbol server of Microsoft's kind",
         .text = &options.servers, .list = true},
        {"timeout", 0, "SECONDS", "give up on a server that sends nothing for this long (15)",
         .text = &timeout},
        {0},
    };
    const char *given = parse_arguments(command, entries, count, arguments, 0, 1)[0];
    const char *usual_timeout = getenv("DEBUGINFOD_TIMEOUT");
    long fallback = usual_timeout ? strtol(usual_timeout, NULL, 10) : 0;
    options.timeout = (unsigned)parse_count(command, "--timeout", timeout,
                                            fallback > 0 ? (uint64_t)fallback : 15, 1, 86400);
    if (options.servers && !strstr(options.servers, "://"))
        usage_error(command, "--server takes a URL, such as https://%s", options.servers);
    const char *urls = getenv("DEBUGINFOD_URLS");
    options.debuginfod = urls && strstr(urls, "://") ? urls : NULL;

    char *input = whole_input(given ? given : DEFAULT_TRACE);
    bool is_alone = path_is_profile(input);
    char *trace = is_alone ? copy_string(input) : default_merge_output(input);
    char *path = is_alone ? copy_string(input) : path_join(trace, TRACE_PROFILE);
    bool is_done =
        merge_if_never_done(input, trace, path) && complete_profile(trace, path, &options);
    free(path);
    free(trace);
    free(input);
    return is_done ? 0 : EXIT_FAILED;
}

const struct command symbols_command_entry = {
    .name = "symbols",
    .summary = "Fetch missing native symbols from servers, and name their frames",
    .usage = "jitagent symbols [TRACE] [--server URL]",
    .examples =
        "  jitagent symbols               # from the servers in DEBUGINFOD_URLS\n"
        "  jitagent symbols app.trace --server https://msdl.microsoft.com/download/symbols\n",
    .run = run,
};
