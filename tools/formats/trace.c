#include "tools/formats/trace.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_KEY "jitagent-trace"
#define TRACE_VERSION "1"

static FILE *open_manifest(const char *trace, const char *mode)
{
    char *path = path_join(trace, TRACE_MANIFEST);
    struct stat status;
    FILE *manifest = stat(path, &status) != 0 || S_ISREG(status.st_mode) ? fopen(path, mode) : NULL;
    free(path);
    return manifest;
}

void trace_each_entry(const char *trace, const char *key, manifest_handler *handler, void *context)
{
    FILE *manifest = open_manifest(trace, "re");
    if (!manifest)
        return;
    /* A profiled program chooses some values, and no part of a long one may pass for a fact. */
    char *buffer = NULL;
    for (size_t capacity = 0; getline(&buffer, &capacity, manifest) > 0;) {
        char *line = skip_byte_order_mark(buffer);
        line[strcspn(line, "\r\n")] = '\0';
        if (starts_with(line, key) && line[strlen(key)] == ' ')
            handler(context, line + strlen(key) + 1);
    }
    free(buffer);
    fclose(manifest);
}

static void keep_first(void *context, const char *value)
{
    char **first = context;
    if (!*first)
        *first = copy_string(value);
}

char *trace_entry(const char *trace, const char *key)
{
    char *value = NULL;
    trace_each_entry(trace, key, keep_first, &value);
    return value;
}

void trace_add_entry(const char *trace, const char *key, const char *value)
{
    FILE *manifest = open_manifest(trace, "ae");
    if (!manifest)
        return;
    fprintf(manifest, "%s %.*s\n", key, (int)strcspn(value, "\r\n"), value);
    fclose(manifest);
}

void trace_print_entry(const char *trace, const char *key, const char *format, ...)
{
    char value[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    trace_add_entry(trace, key, value);
}

uint64_t trace_number(const char *trace, const char *key)
{
    char *value = trace_entry(trace, key);
    uint64_t number = value ? strtoull(value, NULL, 10) : 0;
    free(value);
    return number;
}

bool trace_is_one(const char *path)
{
    char *version = trace_entry(path, VERSION_KEY);
    bool found = version != NULL;
    free(version);
    return found;
}

bool trace_check_version(const char *trace, struct error *error)
{
    char *version = trace_entry(trace, VERSION_KEY);
    bool known = !version || strtol(version, NULL, 10) <= strtol(TRACE_VERSION, NULL, 10) ||
                 error_set(error, "%s: trace version %s needs a newer jitagent", trace, version);
    free(version);
    return known;
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool move_earlier_trace_aside(struct trace_claim *claim, struct error *error)
{
    if (is_link(claim->path) || !trace_is_one(claim->path))
        return error_set(error, "%s exists and is not a trace; choose another name with -o",
                         claim->path);
    char *old = format_string("%s.old", claim->path);
    bool old_is_ours = !path_exists(old) || (!is_link(old) && trace_is_one(old)) ||
                       error_set(error,
                                 "%s exists and is not a trace, so %s cannot be kept there; choose "
                                 "another name with -o",
                                 old, claim->path);
    free(old);
    if (!old_is_ours)
        return false;
    char *previous = format_string("%s.%d.previous", claim->path, getpid());
    if (rename(claim->path, previous) != 0) {
        error_set(error, "cannot move %s aside: %s", claim->path, strerror(errno));
        free(previous);
        return false;
    }
    claim->previous = previous;
    return true;
}

static bool is_empty_directory(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    int entries = 0;
    while (entries < 3 && readdir(directory))
        entries++;
    closedir(directory);
    return entries <= 2;
}

static void unlock(struct trace_claim *claim)
{
    if (claim->lock >= 0)
        close(claim->lock);
    claim->lock = -1;
}

/* Of whatever directory is at the path now. Not every file system has locks. */
static bool lock(struct trace_claim *claim, struct error *error)
{
    unlock(claim);
    claim->lock = open(claim->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return claim->lock < 0 || flock(claim->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_set(error, "another jitagent is writing %s; choose another name with -o",
                     claim->path);
}

static void release(struct trace_claim *claim)
{
    unlock(claim);
    free(claim->previous);
    claim->previous = NULL;
}

static void put_earlier_trace_back(struct trace_claim *claim)
{
    if (claim->previous && rename(claim->previous, claim->path) != 0)
        warn("the earlier trace stays in %s: %s", claim->previous, strerror(errno));
    release(claim);
    free(claim->path);
    claim->path = NULL;
}

static bool make_directory(struct trace_claim *claim, const char *as_given, struct error *error)
{
    if (!lock(claim, error))
        return false;
    claim->was_empty_directory = is_empty_directory(claim->path);
    if (claim->was_empty_directory)
        return true;
    if (path_exists(claim->path) && !move_earlier_trace_aside(claim, error))
        return false;
    /* A trace holds the program's code and the kernel's addresses, so it is private. */
    if (mkdir(claim->path, 0700) != 0)
        return error_set(error, "cannot make %s: %s; choose another place with -o", as_given,
                         strerror(errno));
    return lock(claim, error);
}

bool trace_claim(struct trace_claim *claim, const char *path, struct error *error)
{
    *claim = (struct trace_claim){.path = path_absolute(path), .lock = -1};
    if (!make_directory(claim, path, error)) {
        put_earlier_trace_back(claim);
        return false;
    }
    static const char first_line[] = VERSION_KEY " " TRACE_VERSION "\n";
    char *manifest = path_join(claim->path, TRACE_MANIFEST);
    bool written = write_whole_file(manifest, first_line, sizeof first_line - 1, error);
    free(manifest);
    if (!written)
        trace_claim_undo(claim, error);
    return written;
}

void trace_claim_prolong(const struct trace_claim *claim)
{
    fcntl(claim->lock, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void trace_claim_keep(struct trace_claim *claim, struct error *error)
{
    char *old = format_string("%s.old", claim->path);
    if (claim->previous &&
        ((path_exists(old) && !remove_tree(old, error)) || rename(claim->previous, old) != 0))
        warn("the earlier trace stays in %s", claim->previous);
    free(old);
    release(claim);
}

void trace_claim_undo(struct trace_claim *claim, struct error *error)
{
    static const char *const own_files[] = {TRACE_MANIFEST, TRACE_SAMPLES,        TRACE_LOGS,
                                            TRACE_VDSO,     TRACE_KERNEL_SYMBOLS, TRACE_PROFILE};
    for (size_t i = 0; i < COUNT_OF(own_files); i++) {
        char *path = path_join(claim->path, own_files[i]);
        if (path_exists(path))
            remove_tree(path, error);
        free(path);
    }
    if (!claim->was_empty_directory)
        rmdir(claim->path);
    put_earlier_trace_back(claim);
}
