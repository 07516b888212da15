#include "tools/base/files.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

char *path_join(const char *directory, const char *name)
{
    return format_string("%s%s%s", directory, ends_with(directory, "/") ? "" : "/", name);
}

char *path_directory(const char *path)
{
    int length = (int)(base_name(path) - path);
    return length ? format_string("%.*s", LARGER(length - 1, 1), path) : copy_string(".");
}

char *path_absolute(const char *path)
{
    char *current = path[0] == '/' ? NULL : get_current_dir_name();
    char *absolute = current ? path_join(current, path) : copy_string(path);
    free(current);
    for (size_t length = strlen(absolute); length > 1 && absolute[length - 1] == '/';)
        absolute[--length] = '\0';
    return absolute;
}

bool path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Where symbolic links lead. Those in /proc, as behind /dev/stdout, stand for an open file and not
 * for its name, so they are not followed. */
static char *follow_links(const char *path)
{
    const int most_links = 40;
    char *end = copy_string(path);
    for (int i = 0; i < most_links; i++) {
        char target[PATH_MAX] = "";
        if (readlink(end, target, sizeof target - 1) <= 0)
            break;
        char *directory = path_directory(end);
        struct statfs system;
        bool is_plain = statfs(directory, &system) == 0 && system.f_type != PROC_SUPER_MAGIC;
        if (is_plain) {
            free(end);
            end = target[0] == '/' ? copy_string(target) : path_join(directory, target);
        }
        free(directory);
        if (!is_plain)
            break;
    }
    return end;
}

/* A file without a name goes with us, however we end. Not every file system has them, and naming
 * one later takes /proc. */
static FILE *open_temporary(struct output_file *output, mode_t mode)
{
    char *directory = path_directory(output->path);
    int file =
        path_exists("/proc/self/fd") ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    free(directory);
    output->is_unnamed = file >= 0;
    if (file < 0)
        file = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return file < 0 ? NULL : fdopen(file, "w");
}

static bool name_temporary(const struct output_file *output)
{
    const char *link = DESCRIPTOR_PATH(fileno(output->stream));
    return linkat(AT_FDCWD, link, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
}

bool output_open(struct output_file *output, const char *path, struct error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        *output = (struct output_file){.stream = stdout, .path = copy_string("standard output")};
        return true;
    }
    /* Only a link that the kernel itself agrees to follow: it refuses strangers' in /tmp. */
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    mode_t mode = is_file ? status.st_mode & 0666 : 0666; /* a private file stays private */
    *output = (struct output_file){.path = is_file ? follow_links(path) : copy_string(path)};
    if (lstat(output->path, &status) != 0 || S_ISREG(status.st_mode))
        output->temporary = format_string("%s.%d.part", output->path, getpid());
    output->stream = output->temporary ? open_temporary(output, mode) : fopen(path, "we");
    if (output->stream)
        return true;
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(output->path);
    free(output->temporary);
    return false;
}

void output_abandon(struct output_file *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    free(output->path);
    free(output->temporary);
    *output = (struct output_file){0};
}

bool output_finish(struct output_file *output, struct error *error)
{
    /* A reader that has seen enough, such as `head`, is no failure. */
    bool whole = (fflush(output->stream) == 0 && !ferror(output->stream)) || errno == EPIPE;
    whole = whole && (!output->is_unnamed || name_temporary(output));
    if (whole && output->temporary) {
        whole = fclose(output->stream) == 0 && rename(output->temporary, output->path) == 0;
        output->stream = NULL;
    }
    if (!whole)
        error_set(error, "cannot write %s: %s", output->path, strerror(errno));
    output_abandon(output);
    return whole;
}

bool write_whole_file(const char *path, const void *data, size_t size, struct error *error)
{
    struct output_file output;
    if (!output_open(&output, path, error))
        return false;
    if (size)
        fwrite(data, 1, size, output.stream);
    return output_finish(&output, error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool remove_tree(const char *path, struct error *error)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           error_set(error, "cannot remove %s: %s", path, strerror(errno));
}

bool is_same_file(const char *left, const char *right)
{
    struct stat first;
    struct stat second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
