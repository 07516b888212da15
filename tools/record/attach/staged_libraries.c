#include "tools/record/attach/staged_libraries.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/hash.h"
#include "tools/base/mapped_file.h"
#include "tools/base/message.h"
#include "tools/base/roots.h"
#include "tools/target/libraries.h"
#include "tools/target/running_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DIRECTORY_PREFIX "/.jitagent-"

struct library {
    char *name;
    struct mapped_file file;
};

struct libraries {
    VECTOR(struct library) all;
    uint64_t hash;
};

static struct libraries read_libraries(const char *one_of_them)
{
    struct libraries libraries = {0};
    char *directory = path_directory(one_of_them);
    DIR *entries = opendir(directory);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        char *path = path_join(directory, entry->d_name);
        struct mapped_file file;
        if (fnmatch("lib*jitagent*.so", entry->d_name, 0) == 0 && mapped_file_open(&file, path)) {
            libraries.hash += hash_bytes(file.data, file.size);
            vector_push(&libraries.all, (struct library){copy_string(entry->d_name), file});
        }
        free(path);
    }
    if (entries)
        closedir(entries);
    free(directory);
    return libraries;
}

static void free_libraries(struct libraries *libraries)
{
    vector_each (library, &libraries->all) {
        mapped_file_close(&library->file);
        free(library->name);
    }
    vector_free(&libraries->all);
}

static bool sees_same_file(const struct root *root, const char *path, const struct stat *ours)
{
    int descriptor = path_open((struct rooted_path){root, path}, O_RDONLY | O_NONBLOCK);
    struct stat theirs;
    bool is_same = descriptor >= 0 && fstat(descriptor, &theirs) == 0 &&
                   theirs.st_dev == ours->st_dev && theirs.st_ino == ours->st_ino;
    if (descriptor >= 0)
        close(descriptor);
    return is_same;
}

static bool copy_library(int directory, const struct library *library, mode_t mode)
{
    struct stat status;
    if (fstatat(directory, library->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        (size_t)status.st_size == library->file.size)
        return true;
    char *draft = format_string("%s.%d", library->name, getpid());
    unlinkat(directory, draft, 0); /* a killed recorder may have had our pid */
    errno = ENOSPC;                /* what a short write means */
    int copy = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0555);
    bool is_copied =
        copy >= 0 &&
        write(copy, library->file.data, library->file.size) == (ssize_t)library->file.size &&
        renameat(directory, draft, directory, library->name) == 0;
    int cause = errno;
    if (copy >= 0)
        close(copy);
    if (!is_copied)
        unlinkat(directory, draft, 0);
    free(draft);
    errno = cause;
    return is_copied;
}

/* `name` can be foreseen, so a directory that is there already has to be the process's alone.
 * Returns what went wrong, or NULL. */
static const char *copy_all(const struct libraries *libraries, const struct root *root,
                            const char *parent_path, const char *name, uid_t uid, mode_t mode)
{
    int parent = path_open((struct rooted_path){root, parent_path}, O_PATH | O_DIRECTORY);
    if (parent < 0)
        return strerror(errno);
    struct statvfs volume;
    bool is_noexec = fstatvfs(parent, &volume) == 0 && volume.f_flag & ST_NOEXEC;
    int directory = -1;
    if (!is_noexec && (mkdirat(parent, name, mode) == 0 || errno == EEXIST))
        directory = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const char *problem = is_noexec ? "mounted noexec" : directory < 0 ? strerror(errno) : NULL;
    close(parent);
    struct stat status;
    if (!problem &&
        (fstat(directory, &status) != 0 || status.st_uid != uid || status.st_mode & 077 & ~mode))
        problem = "the directory for the copy is not the process's alone";
    vector_each (library, &libraries->all) {
        if (!problem && !copy_library(directory, library, mode))
            problem = strerror(errno);
    }
    if (directory >= 0)
        close(directory);
    return problem;
}

static char *stage_copy(pid_t pid, const struct root *root, const struct process_ids *ids,
                        const char *ours, const struct warnings *warnings)
{
    struct libraries libraries = read_libraries(ours);
    char *chosen = process_variable(pid, "TMPDIR");
    const char *parents[] = {chosen, "/tmp", "/var/tmp", "/dev/shm", "/run"};
    char *name = format_string(DIRECTORY_PREFIX "%u-%08x", ids->uid, (uint32_t)libraries.hash);
    char *staged = NULL;
    char buffer[1024];
    struct text problems = text_over(buffer, sizeof buffer);
    files_act_as(ids);
    for (size_t i = 0; i < COUNT_OF(parents) && !staged; i++) {
        if (!parents[i] || parents[i][0] != '/')
            continue;
        const char *problem = copy_all(&libraries, root, parents[i], name + 1, ids->uid, 0700);
        if (!problem)
            staged = format_string("%s%s/%s", parents[i], name, base_name(ours));
        const char *const parts[] = {problems.length ? "; " : "", parents[i], ": ", problem};
        for (size_t part = 0; problem && part < COUNT_OF(parts); part++)
            text_add(&problems, parts[part]);
    }
    files_act_as(NULL);
    if (!staged)
        warn_to(warnings,
                "process %d cannot read %s, and has no place for a copy (%s); mount that directory "
                "at the same path for it",
                pid, ours, buffer);
    free_libraries(&libraries);
    free(name);
    free(chosen);
    return staged;
}

char *stage_library(pid_t pid, const char *name, const struct warnings *warnings,
                    struct error *error)
{
    char *ours = find_library(name, error);
    struct roots roots = {0};
    const struct root *root;
    struct process_ids ids;
    struct stat status;
    bool is_there = ours && stat(ours, &status) == 0 && process_read_ids(pid, &ids);
    if (!is_there || !root_of_process(&roots, pid, &root)) {
        /* CAP_PERFMON may show its mappings and nothing else. */
        if (is_there && !process_has_ended(pid))
            warn_to(warnings,
                    "cannot attach to process %d: its files are closed to us; that needs "
                    "CAP_SYS_PTRACE",
                    pid);
        free(ours);
        return NULL;
    }
    files_act_as(&ids);
    bool is_readable = sees_same_file(root, ours, &status);
    files_act_as(NULL);
    char *staged = is_readable ? copy_string(ours) : stage_copy(pid, root, &ids, ours, warnings);
    roots_free(&roots);
    free(ours);
    return staged;
}

static bool is_public(const char *path, mode_t needed)
{
    struct stat status;
    char *above = path_directory(path);
    bool is_open = stat(path, &status) == 0 && status.st_mode & needed &&
                   (strcmp(path, "/") == 0 || is_public(above, S_IXOTH));
    free(above);
    return is_open;
}

char *stage_for_everybody(const char *name, struct error *error)
{
    static const char *const parents[] = {"/tmp", "/var/tmp", "/dev/shm", "/run"};
    char *ours = find_library(name, error);
    struct libraries libraries =
        ours && !is_public(ours, S_IROTH) ? read_libraries(ours) : (struct libraries){0};
    char *directory = format_string(DIRECTORY_PREFIX "all-%08x", (uint32_t)libraries.hash);
    char *staged = NULL;
    mode_t mask = umask(022);
    for (size_t i = 0; i < COUNT_OF(parents) && libraries.all.count && !staged; i++) {
        if (!copy_all(&libraries, NULL, parents[i], directory + 1, geteuid(), 0755))
            staged = format_string("%s%s/%s", parents[i], directory, name);
    }
    umask(mask);
    free_libraries(&libraries);
    free(directory);
    free(ours);
    return staged;
}

bool library_is_staged(const char *path)
{
    return strstr(path, DIRECTORY_PREFIX) != NULL;
}
