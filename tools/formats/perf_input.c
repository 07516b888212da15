#include "tools/formats/perf_input.h"

#include "tools/base/files.h"
#include "tools/formats/perf_record.h"
#include "tools/formats/trace.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

bool path_is_perf_directory(const char *path)
{
    char *head = path_join(path, PERF_DIRECTORY_HEAD);
    struct mapped_file file;
    bool is_one = !trace_is_one(path) && mapped_file_open(&file, head);
    free(head);
    if (!is_one)
        return false;
    is_one = file.size >= 8 && memcmp(file.data, PERF_FILE_MAGIC, 8) == 0;
    mapped_file_close(&file);
    return is_one;
}

static bool open_file(struct mapped_file *file, const char *path, const struct warnings *warnings,
                      struct error *error)
{
    bool is_whole = true;
    if (!mapped_file_open_input(file, path) || !mapped_file_unzip(file, PERF_FILE_MAGIC, &is_whole))
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (!is_whole)
        warn_to(warnings, "%s: the gzip data is cut or damaged after %zu bytes of the recording",
                path, file->size);
    return true;
}

static size_t count_parts(const char *directory)
{
    DIR *entries = opendir(directory);
    if (!entries)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        count += fnmatch(PERF_DIRECTORY_HEAD ".+([0-9])", entry->d_name, FNM_EXTMATCH) == 0;
    closedir(entries);
    return count;
}

static bool open_parts(struct perf_parts *parts, const char *directory, struct error *error)
{
    parts->count = count_parts(directory);
    parts->items = allocate(parts->count + 1, sizeof *parts->items);
    bool is_open = true;
    for (size_t i = 0; is_open && i < parts->count; i++) {
        char *path = format_string("%s/" PERF_DIRECTORY_HEAD ".%zu", directory, i);
        is_open = mapped_file_open(&parts->items[i], path) ||
                  error_set(error, "cannot read %s: %s", path, strerror(errno));
        free(path);
    }
    return is_open;
}

bool perf_input_open(struct perf_input *input, const char *path, const struct warnings *warnings,
                     struct error *error)
{
    *input = (struct perf_input){0};
    char *head = path_is_directory(path) ? path_join(path, PERF_DIRECTORY_HEAD) : NULL;
    bool is_open = open_file(&input->file, head ? head : path, warnings, error) &&
                   (!head || open_parts(&input->parts, path, error));
    free(head);
    if (!is_open)
        perf_input_close(input);
    return is_open;
}

void perf_input_close(struct perf_input *input)
{
    for (size_t i = 0; i < input->parts.count; i++)
        mapped_file_close(&input->parts.items[i]);
    free(input->parts.items);
    mapped_file_close(&input->file);
    *input = (struct perf_input){0};
}
