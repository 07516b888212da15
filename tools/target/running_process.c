#include "tools/target/running_process.h"

#include "common/procfs.h"
#include "tools/base/scan.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

static void list_numbers(const char *path, struct thread_ids *ids)
{
    DIR *entries = opendir(path);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (isdigit((unsigned char)entry->d_name[0]))
            vector_push(&ids->all, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    if (entries)
        closedir(entries);
}

void process_list_threads(pid_t pid, struct thread_ids *threads)
{
    list_numbers(PROCESS_PATH(pid, "task"), threads);
}

void process_list_all(struct thread_ids *processes)
{
    list_numbers("/proc", processes);
}

void process_thread_name(pid_t pid, pid_t tid, char *name, size_t capacity)
{
    size_t length = procfs_read(THREAD_PATH(pid, tid, "comm"), name, capacity);
    name[length - (length > 0)] = '\0';
}

uint32_t process_namespace(pid_t pid, const char *kind)
{
    char entry[16];
    struct stat status;
    snprintf(entry, sizeof entry, "ns/%s", kind);
    return stat(PROCESS_PATH(pid, entry), &status) == 0 ? (uint32_t)status.st_ino : 0;
}

uint32_t process_pid_namespace(pid_t pid)
{
    return process_namespace(pid, "pid");
}

/* Of a line of numbers, the one at `index`, or else the last. */
static unsigned long number_in(const char *line, size_t index)
{
    unsigned long number = 0;
    for (char *end; index-- != SIZE_MAX && line[strspn(line, " \t")] != '\n' && *line; line = end) {
        number = strtoul(line, &end, 10);
        if (end == line)
            break;
    }
    return number;
}

bool process_read_ids(pid_t pid, struct process_ids *ids)
{
    FILE *status = fopen(PROCESS_PATH(pid, "status"), "re");
    *ids = (struct process_ids){.uid = (uid_t)-1, .inner_pid = pid};
    ids->state = !status && errno == ENOENT ? 'X' : '?';
    char *line = NULL;
    for (size_t capacity = 0; status && getline(&line, &capacity, status) > 0;) {
        if (starts_with(line, "Uid:"))
            ids->uid = (uid_t)number_in(line + 4, 1);
        else if (starts_with(line, "Gid:"))
            ids->gid = (gid_t)number_in(line + 4, 1);
        else if (starts_with(line, "Tgid:"))
            ids->process = (pid_t)number_in(line + 5, 0);
        else if (starts_with(line, "PPid:"))
            ids->parent = (pid_t)number_in(line + 5, 0);
        else if (starts_with(line, "NSpid:"))
            ids->inner_pid = (pid_t)number_in(line + 6, INT_MAX);
        else if (starts_with(line, "Threads:"))
            ids->threads = (unsigned)number_in(line + 8, 0);
        else if (starts_with(line, "State:\t"))
            ids->state = line[7];
        else if (starts_with(line, "SigCgt:"))
            ids->caught_signals = strtoull(line + 7, NULL, 16);
    }
    if (ids->state == 'Z' && ids->threads > 1)
        ids->state = 'R';
    free(line);
    if (status)
        fclose(status);
    return ids->uid != (uid_t)-1;
}

bool process_has_ended(pid_t pid)
{
    struct process_ids ids;
    process_read_ids(pid, &ids);
    return ids.state == 'Z' || ids.state == 'X';
}

/* The start of the code is set after the arguments and variables. */
enum process_stage process_stage(pid_t pid)
{
    enum {
        FLAGS_FIELD = 9,
        CODE_FIELD = 26,
        FLAG_EXITING = 0x4,
        FLAG_KERNEL_THREAD = 0x200000
    };
    char text[1024];
    if (!procfs_read(PROCESS_PATH(pid, "stat"), text, sizeof text))
        return STAGE_GONE;
    uint64_t flags = procfs_stat_field(text, FLAGS_FIELD);
    return flags & FLAG_EXITING                  ? STAGE_GONE
           : flags & FLAG_KERNEL_THREAD          ? STAGE_OF_KERNEL
           : procfs_stat_field(text, CODE_FIELD) ? STAGE_RUNNING
                                                 : STAGE_IN_EXEC;
}

bool process_is_stopped(pid_t pid)
{
    struct process_ids ids;
    return process_read_ids(pid, &ids) && ids.state == 'T';
}

bool process_nap_if_new(pid_t pid)
{
    const uint64_t starting = 2 * NANOSECONDS_PER_SECOND;
    uint64_t tick = NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t start = procfs_start_ticks(PROCESS_PATH(pid, "stat")) * tick;
    if (clock_now(CLOCK_BOOTTIME) - start > starting || process_has_ended(pid))
        return false;
    poll(NULL, 0, 10);
    return true;
}

void files_act_as(const struct process_ids *ids)
{
    setfsgid(ids ? ids->gid : getegid());
    setfsuid(ids ? ids->uid : geteuid());
}

/* "INNER OUTER COUNT", where OUTER is ours unless the namespace is. */
uid_t process_inner_uid(pid_t pid, uid_t uid)
{
    bool is_ours = process_namespace(pid, "user") == process_namespace(getpid(), "user");
    FILE *map = is_ours ? NULL : fopen(PROCESS_PATH(pid, "uid_map"), "re");
    uid_t inner = uid;
    for (char line[128]; map && fgets(line, sizeof line, map);) {
        if (uid - number_in(line, 1) < number_in(line, 2))
            inner = (uid_t)(uid - number_in(line, 1) + number_in(line, 0));
    }
    if (map)
        fclose(map);
    return inner;
}

/* The kernel shows us paths from our root, or from the top of the process's mounts. After a chroot
 * they begin with that of its own root. */
static void read_root(pid_t pid, char root[PATH_MAX])
{
    ssize_t length = readlink(PROCESS_PATH(pid, "root"), root, PATH_MAX - 1);
    root[length > 1 ? length : 0] = '\0';
}

void process_current_directory(pid_t pid, char path[PATH_MAX])
{
    char root[PATH_MAX];
    read_root(pid, root);
    ssize_t length = readlink(PROCESS_PATH(pid, "cwd"), path, PATH_MAX - 1);
    path[length > 1 ? length : 0] = '\0';
    if (starts_with(path, root))
        memmove(path, path + strlen(root), strlen(path) - strlen(root) + 1);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
bool process_each_mapping(pid_t pid, mapping_handler *handler, void *context)
{
    FILE *maps = fopen(PROCESS_PATH(pid, "maps"), "re");
    if (!maps)
        return false;
    char root[PATH_MAX];
    read_root(pid, root);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        struct perf_mapping mapping = {0};
        char *rest;
        line[strcspn(line, "\n")] = '\0';
        mapping.start = strtoull(line, &rest, 16);
        mapping.size = strtoull(rest + 1, &rest, 16) - mapping.start;
        mapping.executable = rest[3] == 'x';
        mapping.offset = strtoull(rest + 6, &rest, 16);
        mapping.inode = strtoull(rest + 1 + strcspn(rest + 1, " "), &rest, 10);
        const char *path = strpbrk(rest, "/[");
        if (path && starts_with(path, root) && path[strlen(root)] == '/')
            path += strlen(root);
        mapping.path = path ? path : PERF_ANONYMOUS_PATH;
        handler(context, &mapping);
    }
    free(line);
    fclose(maps);
    return true;
}

char *process_variable(pid_t pid, const char *name)
{
    FILE *environment = fopen(PROCESS_PATH(pid, "environ"), "re");
    char *entry = NULL;
    char *value = NULL;
    for (size_t capacity = 0;
         environment && !value && getdelim(&entry, &capacity, '\0', environment) > 0;) {
        if (starts_with(entry, name) && entry[strlen(name)] == '=')
            value = copy_string(entry + strlen(name) + 1);
    }
    free(entry);
    if (environment)
        fclose(environment);
    return value;
}

char **process_command_line(pid_t pid)
{
    enum {
        MOST_ARGUMENTS = 256,
        TEXT_SIZE = 8192
    };
    char **arguments = allocate(1, (MOST_ARGUMENTS + 1) * sizeof *arguments + TEXT_SIZE);
    char *text = (char *)(arguments + MOST_ARGUMENTS + 1);
    size_t size = procfs_read(PROCESS_PATH(pid, "cmdline"), text, TEXT_SIZE);
    for (size_t count = 0, at = 0; at < size && count < MOST_ARGUMENTS; at += strlen(text + at) + 1)
        arguments[count++] = text + at;
    return arguments;
}
