#include "tools/perfcollect/install.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/message.h"
#include "tools/perfcollect/program.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_WORDS = 12
};

/* The first whose program is installed counts. No repository is ever added. */
static const struct manager {
    const char *distribution; /* an ID of os-release, or NULL for any */
    const char *command[4];
    const char *packages[5];
} managers[] = {
    {"ubuntu",
     {"apt-get", "install", "-y"},
     {"lttng-tools", "liblttng-ust1", "babeltrace2", "linux-tools-generic"}},
    {NULL,
     {"apt-get", "install", "-y"},
     {"lttng-tools", "liblttng-ust1", "babeltrace2", "linux-perf"}},
    {NULL, {"tdnf", "install", "-y"}, {"lttng-tools", "lttng-ust", "babeltrace2", "kernel-tools"}},
    {NULL, {"dnf", "install", "-y"}, {"lttng-tools", "lttng-ust", "babeltrace2", "perf"}},
    {NULL, {"yum", "install", "-y"}, {"lttng-tools", "lttng-ust", "babeltrace2", "perf"}},
    {NULL, {"zypper", "install", "-y"}, {"lttng-tools", "liblttng-ust1", "babeltrace2", "perf"}},
    {NULL, {"apk", "add"}, {"lttng-tools", "lttng-ust", "babeltrace", "perf"}},
};

static bool distribution_is(const char *id)
{
    char release[4096];
    char line[64];
    snprintf(line, sizeof line, "\nID=%s\n", id);
    return procfs_read("/etc/os-release", release, sizeof release) && strstr(release, line);
}

static const struct manager *find_manager(void)
{
    for (const struct manager *manager = managers; manager < managers + COUNT_OF(managers);
         manager++) {
        if ((!manager->distribution || distribution_is(manager->distribution)) &&
            program_is_installed(manager->command[0]))
            return manager;
    }
    return NULL;
}

static bool user_agrees(void)
{
    char answer[16] = "";
    fputs("Go ahead? [y/N] ", stderr);
    if (!fgets(answer, sizeof answer, stdin))
        fputc('\n', stderr);
    return answer[0] == 'y' || answer[0] == 'Y';
}

bool install_packages(bool is_forced, struct error *error)
{
    inform("collecting needs no package. Optional are LTTng for lttngTrace/ and livetrace, "
           "babeltrace2 to print its events, and perf for view's -perfopt");
    const struct manager *manager = find_manager();
    if (!manager)
        return error_set(
            error, "found none of apt-get, tdnf, dnf, yum, zypper and apk; install lttng-tools, "
                   "LTTng-UST 2.13 or later, babeltrace2 and perf yourself");
    const char *words[MOST_WORDS] = {0};
    size_t count = 0;
    if (geteuid() != 0 && program_is_installed("sudo"))
        words[count++] = "sudo";
    for (const char *const *word = manager->command; *word; word++)
        words[count++] = *word;
    for (const char *const *word = manager->packages; *word; word++)
        words[count++] = *word;
    char buffer[256];
    struct text line = text_over(buffer, sizeof buffer);
    for (size_t i = 0; i < count; i++) {
        text_add_char(&line, ' ');
        text_add(&line, words[i]);
    }
    inform("this will run:%s", line.data);
    if (!is_forced && !user_agrees())
        return error_set(error, "nothing was installed; -force does not ask");
    return program_run(words, false, error) == 0 ||
           error_set(error, "%s has failed; it needs root, and package lists that are up to date",
                     manager->command[0]);
}
