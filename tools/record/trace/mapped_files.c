#include "tools/record/trace/mapped_files.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/record/trace/memory_image.h"
#include "tools/space/module.h"
#include "tools/target/running_process.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#define FOR_READING (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct search {
    struct held_files *files;
    uint64_t key;
    pid_t pid;
    const struct perf_mapping *wanted;
    struct perf_mapping present; /* what /proc shows in its place; the path is ours */
};

enum likeness {
    UNLIKE,
    ALIKE,     /* it has the build id, or the mapping has none */
    IDENTICAL, /* and the build id speaks for all of it, as it does not for a single-file app */
};

static enum likeness likeness_of(int descriptor, const struct perf_mapping *mapping)
{
    struct mapped_file file;
    if (!mapping->build_id.size)
        return ALIKE;
    if (!mapped_file_open(&file, DESCRIPTOR_PATH(descriptor)))
        return UNLIKE;
    struct elf_file *elf = elf_file_open(NULL, mapping->path, &file);
    enum likeness likeness = !elf || !build_id_equal(&elf->build_id, &mapping->build_id) ? UNLIKE
                             : elf_file_has_appendix(elf)                                ? ALIKE
                                                          : IDENTICAL;
    elf_file_close(elf);
    mapped_file_close(&file);
    return likeness;
}

/* Closes the descriptor. */
static bool take(const struct search *search, int descriptor)
{
    if (descriptor < 0)
        return false;
    bool is_held = likeness_of(descriptor, search->wanted) != UNLIKE &&
                   held_files_add(search->files, search->key, descriptor);
    close(descriptor);
    return is_held;
}

static void find_present(void *context, const struct perf_mapping *mapping)
{
    struct search *search = context;
    const struct perf_mapping *wanted = search->wanted;
    if (search->present.path || wanted->start - mapping->start >= mapping->size ||
        mapping->start - mapping->offset != wanted->start - wanted->offset ||
        !(wanted->build_id.size ? mapping->inode : mapping->inode == wanted->inode))
        return;
    search->present = *mapping;
    search->present.path = copy_string(mapping->path);
}

static bool take_link(const struct search *search, int directory, const char *name)
{
    char target[PATH_MAX] = "";
    struct stat status;
    return readlinkat(directory, name, target, sizeof target - 1) > 0 &&
           ends_with(target, search->present.path) && fstatat(directory, name, &status, 0) == 0 &&
           S_ISREG(status.st_mode) && status.st_ino == search->present.inode &&
           take(search, openat(directory, name, FOR_READING));
}

/* .NET keeps its assemblies open. */
static bool take_open_file(const struct search *search)
{
    DIR *entries = opendir(PROCESS_PATH(search->pid, "fd"));
    bool is_held = false;
    for (struct dirent *entry; entries && !is_held && (entry = readdir(entries));)
        is_held = take_link(search, dirfd(entries), entry->d_name);
    if (entries)
        closedir(entries);
    return is_held;
}

/* The first way is for root alone, and the last gives only a part of the file. */
static bool take_from_process(const struct search *search, const struct root *root)
{
    const struct perf_mapping *present = &search->present;
    char *link = format_string("%s/%llx-%llx", PROCESS_PATH(search->pid, "map_files"),
                               (unsigned long long)present->start,
                               (unsigned long long)present->start + present->size);
    struct stat status;
    bool is_linked = stat(link, &status) == 0;
    bool is_held = is_linked && S_ISREG(status.st_mode) && take(search, open(link, FOR_READING));
    free(link);
    struct rooted_path renamed = {root, present->path};
    if (is_held || (is_linked && !S_ISREG(status.st_mode)))
        return is_held;
    if (!ends_with(present->path, DELETED_SUFFIX) && path_status(renamed, &status))
        return S_ISREG(status.st_mode) && take(search, path_open(renamed, FOR_READING));
    return take_link(search, AT_FDCWD, PROCESS_PATH(search->pid, "exe")) ||
           take_open_file(search) || take(search, memory_image_open(search->pid, present));
}

static void compare_with_held(struct held_file *held, struct rooted_path path,
                              const struct stat *status, const struct perf_mapping *mapping)
{
    if (held->is_ambiguous ||
        (status->st_ino == held->status.st_ino && status->st_size == held->status.st_size &&
         nanoseconds_of(status->st_mtim) == nanoseconds_of(held->status.st_mtim)))
        return;
    int descriptor = path_open(path, FOR_READING);
    if (descriptor < 0)
        return;
    held->is_ambiguous = likeness_of(descriptor, mapping) == ALIKE;
    close(descriptor);
}

void hold_mapped_file(struct roots *roots, const struct root *root, pid_t pid,
                      const struct perf_mapping *mapping, uint64_t wall_time)
{
    struct search search = {&roots->held_files, mapped_file_key(root, mapping), pid, mapping, {0}};
    if (!search.key || !mapping->executable)
        return;
    struct rooted_path path = {root, mapping->path};
    struct stat status;
    bool is_there = path_status(path, &status) && S_ISREG(status.st_mode) &&
                    (mapping->build_id.size || status.st_ino == mapping->inode);
    struct held_file *held = held_files_find(search.files, search.key);
    if (held && is_there)
        compare_with_held(held, path, &status, mapping);
    if (held || (is_there && (!wall_time || nanoseconds_of(status.st_ctim) <= wall_time) &&
                 take(&search, path_open(path, FOR_READING))))
        return;
    process_each_mapping(pid, find_present, &search);
    if (search.present.path)
        take_from_process(&search, root);
    free((char *)search.present.path);
}
