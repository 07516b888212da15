#include "tools/record/trace/cpu_quota.h"

#include "common/procfs.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/formats/trace.h"

#include <inttypes.h>

#define VERSION_2_ROOT "/sys/fs/cgroup"
#define VERSION_1_ROOT "/sys/fs/cgroup/cpu"

enum {
    FILE_SIZE = 8192
};

static bool read_file(const char *group, const char *name, char text[FILE_SIZE])
{
    char *path = path_join(group, name);
    bool was_read = procfs_read(path, text, FILE_SIZE) > 0;
    free(path);
    return was_read;
}

static bool has_cpu_controller(char *controllers)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    }
    return false;
}

/* NULL once the process has ended. The lines are "ID:CONTROLLERS:PATH". */
static char *group_of(pid_t pid, size_t *root_length)
{
    char text[FILE_SIZE];
    char *found = NULL;
    char *lines = procfs_read(PROCESS_PATH(pid, "cgroup"), text, sizeof text) ? text : NULL;
    while (lines) {
        char *path = strsep(&lines, "\n");
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool is_unified = path && !*controllers;
        if (!path || (is_unified ? found != NULL : !has_cpu_controller(controllers)))
            continue;
        const char *root = is_unified ? VERSION_2_ROOT : VERSION_1_ROOT;
        free(found);
        found = format_string("%s%s", root, strcmp(path, "/") == 0 ? "" : path);
        *root_length = strlen(root);
    }
    return found;
}

/* In microseconds; false without a quota, which reads "max" or -1. */
static bool read_quota(const char *group, int64_t *quota, int64_t *period)
{
    char text[FILE_SIZE];
    char *rest = text;
    bool is_unified = read_file(group, "cpu.max", text);
    if (!is_unified && !read_file(group, "cpu.cfs_quota_us", text))
        return false;
    *quota = strtoll(text, &rest, 10);
    if (!is_unified)
        rest = read_file(group, "cpu.cfs_period_us", text) ? text : NULL;
    *period = rest ? strtoll(rest, NULL, 10) : 0;
    return *quota > 0 && *period > 0;
}

/* The quota may be that of a pod or a slice further up. Going up also finds a container's own
 * cgroup where that is mounted as the root, and the path is the host's. */
static char *find_tightest(struct cpu_quota *watch, char *group, size_t root_length)
{
    char *tightest = NULL;
    for (;; *strrchr(group, '/') = '\0') {
        int64_t quota;
        int64_t period;
        if (read_quota(group, &quota, &period) &&
            (!tightest ||
             (double)quota / (double)period < (double)watch->quota / (double)watch->period)) {
            free(tightest);
            tightest = copy_string(group);
            watch->quota = (uint64_t)quota * 1000;
            watch->period = (uint64_t)period * 1000;
        }
        if (strlen(group) <= root_length)
            return tightest;
    }
}

static uint64_t counter(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/* `trace` is NULL at the first reading of a group. */
static void read_counters(struct cpu_quota *watch, const char *trace, uint64_t now)
{
    char text[FILE_SIZE];
    if (!watch->group || !read_file(watch->group, "cpu.stat", text))
        return;
    uint64_t periods = counter(text, "\nnr_throttled ");
    uint64_t time = counter(text, "\nthrottled_time ") + 1000 * counter(text, "\nthrottled_usec ");
    if (trace && periods > watch->throttled_periods && time >= watch->throttled_time)
        trace_print_entry(trace, MANIFEST_THROTTLED,
                          "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, now,
                          periods - watch->throttled_periods, time - watch->throttled_time,
                          watch->quota, watch->period);
    watch->throttled_periods = periods;
    watch->throttled_time = time;
}

/* A command may move itself into its cgroup after it has started. */
void cpu_quota_look(struct cpu_quota *watch, const char *trace, uint64_t now)
{
    read_counters(watch, trace, now);
    size_t root_length = 0;
    char *own = watch->pid ? group_of(watch->pid, &root_length) : NULL;
    char *tightest = own ? find_tightest(watch, own, root_length) : NULL;
    free(own);
    if (!tightest)
        return;
    bool is_new = !watch->group || strcmp(tightest, watch->group) != 0;
    free(watch->group);
    watch->group = tightest;
    if (is_new)
        read_counters(watch, NULL, now);
}

void cpu_quota_free(struct cpu_quota *watch)
{
    free(watch->group);
    watch->group = NULL;
}
