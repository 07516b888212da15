/* The runtimes on PATH with their plugins, and LTTng. */
#include "tools/doctor/checks.h"

#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/scan.h"
#include "tools/target/running_process.h"

#include <unistd.h>

#define LTTNG_PROVIDER "libjitagent-lttng.so"

/* What one of our fixed commands prints, with its lines joined by commas; to be freed. */
static char *output_of(const char *command)
{
    char buffer[1024];
    struct text output = text_over(buffer, sizeof buffer);
    char *quiet = format_string("unset LD_PRELOAD; { %s; } </dev/null 2>/dev/null", command);
    FILE *lines = popen(quiet, "re"); // NOLINT(cert-env33-c): no outside text is in it
    for (char line[256]; lines && fgets(line, sizeof line, lines);) {
        text_add_item(&output, ", ", trim_line(line, false));
    }
    if (lines)
        pclose(lines);
    free(quiet);
    return copy_string(buffer);
}

bool check_blockers(struct findings *findings, const struct runtime *runtime, pid_t pid)
{
    bool is_free = true;
    for (size_t i = 0; i < COUNT_OF(runtime->blockers) && runtime->blockers[i]; i++) {
        const char *blocker = runtime->blockers[i];
        char *name = format_string("%.*s", (int)strcspn(blocker, "="), blocker);
        char *value = process_variable(pid ? pid : getpid(), name);
        if (value && strcmp(value, blocker + strlen(name) + 1) == 0) {
            finding(findings, BROKEN, "%s keeps the %s plugin out, so its code would have no names",
                    blocker, runtime->title);
            remedy(pid ? "start it again without %s" : "unset %s", name);
            is_free = false;
        }
        free(value);
        free(name);
    }
    return is_free;
}

static bool has_library(const char *name)
{
    char *path = own_library_path(name);
    bool is_there = access(path, R_OK) == 0;
    free(path);
    return is_there;
}

static void check_runtime(struct findings *findings, const struct runtime *runtime)
{
    char *versions = output_of(runtime->version_command);
    const char *package = runtime->build_package;
    if (runtime->library && !has_library(runtime->library)) {
        finding(findings, *versions ? BROKEN : LIMITED, "%s%s%s: its plugin, %s, is missing",
                runtime->title, *versions ? " " : "", versions, runtime->library);
        if (package)
            remedy("sudo apt-get install %s, then build and install jitagent again", package);
        else
            remedy("build and install jitagent again");
    } else if (!*versions) {
        finding(findings, FINE, "%s is not on PATH; its plugin is ready", runtime->title);
    } else if (runtime->oldest_version && strverscmp(versions, runtime->oldest_version) < 0) {
        finding(findings, LIMITED, "%s %s: versions before %s are not supported", runtime->title,
                versions, runtime->oldest_version);
        remedy("run the program on %s %s or later", runtime->title, runtime->oldest_version);
    } else {
        finding(findings, FINE, "%s %s", runtime->title, versions);
    }
    free(versions);
}

void check_runtimes(struct findings *findings)
{
    heading(findings, "Runtimes");
    for (const struct runtime *runtime = runtimes; runtime < runtimes + runtime_count; runtime++) {
        if (runtime->version_command)
            check_runtime(findings, runtime);
        check_blockers(findings, runtime, 0);
    }
}

/* Loading the provider would have it register with a session daemon, so ldd is asked instead. */
static void check_provider(struct findings *findings)
{
    char *path = own_library_path(LTTNG_PROVIDER);
    setenv("JITAGENT_DOCTOR_FILE", path, 1);
    char *missing = output_of("ldd \"$JITAGENT_DOCTOR_FILE\" | awk '/not found/ { print $1 }'");
    if (!has_library(LTTNG_PROVIDER)) {
        finding(findings, LIMITED,
                "JITAGENT_OUTPUT=lttng does nothing: " LTTNG_PROVIDER " was not built");
        remedy("sudo apt-get install liblttng-ust-dev, then build and install jitagent again");
    } else if (*missing) {
        finding(findings, LIMITED, "JITAGENT_OUTPUT=lttng does nothing: its provider lacks %s",
                missing);
        remedy("sudo apt-get install liblttng-ust1");
    } else {
        finding(findings, FINE, "the tracepoint provider, for JITAGENT_OUTPUT=lttng");
    }
    free(missing);
    free(path);
}

static void check_program(struct findings *findings, const char *name, const char *purpose,
                          const char *package)
{
    char *command = format_string("command -v %s", name);
    char *path = output_of(command);
    finding(findings, *path ? FINE : LIMITED, "%s%s, %s", *path ? "" : "no ", *path ? path : name,
            purpose);
    if (!*path)
        remedy("sudo apt-get install %s", package);
    free(path);
    free(command);
}

void check_lttng(struct findings *findings)
{
    heading(findings, "LTTng (optional)");
    check_provider(findings);
    check_program(findings, "lttng", "to make sessions", "lttng-tools");
    check_program(findings, "lttng-sessiond", "to hold them", "lttng-tools");
    check_program(findings, "babeltrace2", "to read their traces", "babeltrace2");
}
