#include "tools/record/attach/claim.h"

#include "common/log_files.h"
#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/record/trace/process_log.h"
#include "tools/space/code_stream.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

/* The claims on one process lie side by side. Recorders in different containers can have the same
 * pid, so they go by the moment at which they came. */
#define CLAIMS_PER_PROCESS (UINT64_C(1) << 40)

struct claim claim_process(pid_t pid)
{
    struct claim claim = {
        .number =
            (uint64_t)pid * CLAIMS_PER_PROCESS + clock_now(CLOCK_MONOTONIC) % CLAIMS_PER_PROCESS,
        .root = open(PROCESS_PATH(pid, "root"), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
    };
    directory_lock(claim.root, claim.number, 1);
    return claim;
}

void claim_log(struct claim *claim, pid_t pid, const struct roots *roots, const struct root *root,
               const char *log_directory)
{
    struct process_log log = process_log_find(pid, log_directory);
    char *path = log.home == LOG_IN_SHARED_DIRECTORY ? path_in_root(root, log.path) : NULL;
    struct code_stream *stream =
        path ? code_stream_open(roots, path, false, &discarded_warnings) : NULL;
    if (stream && stream->log.header.flags & JITAGENT_LOG_IS_FOR_RECORDERS)
        claim->log = copy_string(path);
    claim->roots = roots;
    code_stream_release(stream);
    free(path);
    free(log.path);
}

static bool copy_segment(const struct roots *roots, const char *directory, const char *name,
                         const char *log_directory, struct error *error)
{
    char *source = path_join(directory, name);
    char *copy = path_join(log_directory, name);
    struct mapped_file file;
    bool is_copied = mapped_file_open_in(&file, path_split(roots, source)) &&
                     write_whole_file(copy, file.data, file.size, error);
    mapped_file_close(&file);
    free(copy);
    free(source);
    return is_copied;
}

/* Each copies before it lets go, so whoever sees no other claim afterwards may remove. */
static bool let_go(const struct claim *claim)
{
    fcntl(claim->root, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    return !directory_is_locked(claim->root, claim->number & -CLAIMS_PER_PROCESS,
                                CLAIMS_PER_PROCESS);
}

static void fetch_log(const struct claim *claim, const char *log_directory, struct error *error)
{
    const char *segment = base_name(claim->log);
    size_t shared_length = (size_t)(strrchr(segment, '-') + 1 - segment);
    char *directory = path_directory(claim->log);
    int descriptor = path_open(path_split(claim->roots, directory), O_RDONLY | O_DIRECTORY);
    DIR *entries = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    VECTOR(char *) copied = {0};
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (strncmp(entry->d_name, segment, shared_length) == 0 &&
            ends_with(entry->d_name, ".log") &&
            copy_segment(claim->roots, directory, entry->d_name, log_directory, error))
            vector_push(&copied, copy_string(entry->d_name));
    }
    bool is_last = let_go(claim);
    vector_each (name, &copied) {
        if (is_last)
            unlinkat(descriptor, *name, 0);
        free(*name);
    }
    vector_free(&copied);
    if (entries)
        closedir(entries);
    free(directory);
}

void claim_release(struct claim *claim, const char *log_directory, struct error *error)
{
    if (claim->log)
        fetch_log(claim, log_directory, error);
    if (claim->number && claim->root >= 0)
        close(claim->root);
    free(claim->log);
    *claim = (struct claim){0};
}
