/* Our own libraries, and the places that the agent writes to. */
#include "tools/doctor/checks.h"

#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/clean/clean.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    AMPLE_MEGABYTES = 100,
};

char *own_library_path(const char *name)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *programs = path_directory(program ? program : ".");
    char *prefix = path_directory(programs);
    char *path = format_string("%s/lib/%s", prefix, name);
    free(prefix);
    free(programs);
    free(program);
    return path;
}

/* This comes before loading it by its path, after which the bare name would find it anyway. */
static void check_search_path(struct findings *findings, const char *agent)
{
    void *found = dlopen(AGENT_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map = NULL;
    if (found && dlinfo(found, RTLD_DI_LINKMAP, &map) == 0 && is_same_file(map->l_name, agent)) {
        finding(findings, FINE, "the loader finds it by name, as 'mono --profile=jitagent' needs");
        return;
    }
    char *directory = path_directory(agent);
    if (map)
        finding(findings, LIMITED, "by name, the loader finds another copy: %s", map->l_name);
    else
        finding(findings, LIMITED,
                "the loader does not find it by name, as 'mono --profile=jitagent' and "
                "LD_PRELOAD=" AGENT_LIBRARY " need; record does not");
    remedy("export LD_LIBRARY_PATH='%s'   (or 'sudo make install')", directory);
    free(directory);
}

void check_installation(struct findings *findings)
{
    heading(findings, "Installation");
    char *agent = own_library_path(AGENT_LIBRARY);
    if (access(agent, R_OK) != 0) {
        finding(findings, BROKEN, "%s: %s", agent, strerror(errno));
        remedy("build or install jitagent again; bin/ and lib/ belong side by side");
    } else {
        finding(findings, FINE, "jitagent " JITAGENT_VERSION ", with %s", agent);
        check_search_path(findings, agent);
    }
    free(agent);
    bool has_unwinder = dlopen("libunwind.so.8", RTLD_LAZY | RTLD_LOCAL) != NULL;
    finding(findings, has_unwinder ? FINE : LIMITED,
            "%slibunwind, for the native frames of runtime events", has_unwinder ? "" : "no ");
    if (!has_unwinder)
        remedy("sudo apt-get install libunwind8");
}

/* The agent makes its directory, so it is the nearest one that exists that has to be writable. */
static char *nearest_existing(const char *directory)
{
    char *path = path_absolute(directory);
    while (!path_exists(path) && strcmp(path, "/") != 0) {
        char *parent = path_directory(path);
        free(path);
        path = parent;
    }
    return path;
}

static bool check_room(struct findings *findings, const char *directory, enum verdict if_unusable)
{
    char *existing = nearest_existing(directory);
    struct statvfs room = {0};
    int cause = !path_is_directory(existing)         ? ENOTDIR
                : access(existing, W_OK | X_OK) != 0 ? errno
                : statvfs(existing, &room) != 0      ? errno
                                                     : 0;
    unsigned long long megabytes = (unsigned long long)room.f_bavail * room.f_frsize >> 20;
    if (cause) {
        finding(findings, if_unusable, "cannot write to %s: %s", existing, strerror(cause));
        remedy("export JITAGENT_DIR=DIRECTORY, with one that you can write");
    } else if (megabytes < AMPLE_MEGABYTES) {
        finding(findings, LIMITED, "%s has only %llu MB free", directory, megabytes);
        remedy("run 'jitagent clean', or export JITAGENT_DIR=DIRECTORY on another disk");
    } else {
        finding(findings, FINE, "%s can be written, with %llu MB free", directory, megabytes);
    }
    free(existing);
    return !cause;
}

static void check_leftovers(struct findings *findings, struct error *error)
{
    struct clean_totals totals;
    if (clean(&(struct clean_options){.only_counts = true}, &totals, error) &&
        totals.bytes >> 20 >= AMPLE_MEGABYTES) {
        finding(findings, LIMITED, "%zu files of ended processes take %llu MB", totals.files,
                (unsigned long long)totals.bytes >> 20);
        remedy("jitagent clean");
    }
}

void check_directory(struct findings *findings, struct error *error)
{
    heading(findings, "The agent's files");
    bool is_default;
    char *directory = agent_directory(&is_default);
    struct stat status;
    /* `record` keeps the logs in its trace, unless the user has chosen a directory. */
    if (is_default && lstat(directory, &status) == 0 &&
        (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 022))) {
        finding(findings, LIMITED,
                "the agent refuses %s, which is not a directory that only you can write",
                directory);
        remedy("sudo rm -r %s   (or export JITAGENT_DIR=DIRECTORY)", directory);
    } else if (check_room(findings, directory, is_default ? LIMITED : BROKEN)) {
        check_leftovers(findings, error);
    }
    free(directory);
}
