#include "tools/report/history/parts.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/pprof/pprof.h"
#include "tools/formats/trace.h"

#include <dirent.h>
#include <sys/stat.h>

bool path_is_window(const char *path)
{
    return starts_with(base_name(path), TRACE_WINDOW_PREFIX);
}

static int is_current(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !ends_with(entry->d_name, ".old");
}

static bool has_file(const char *folder, const char *name, struct stat *status)
{
    char *path = path_join(folder, name);
    bool exists = stat(path, status) == 0;
    free(path);
    return exists;
}

struct paths list_recordings(const char *folder)
{
    struct paths found = {0};
    struct dirent **entries = NULL;
    /* A trace that has samples of its own may have exports too, but no windows. */
    bool is_trace = trace_is_one(folder);
    int count = has_file(folder, TRACE_SAMPLES, &(struct stat){0})
                    ? 0
                    : scandir(folder, &entries, is_current, versionsort);
    for (int pass = 0; pass < 2 - is_trace && !found.list.count; pass++) {
        for (int i = 0; i < count; i++) {
            char *path = path_join(folder, entries[i]->d_name);
            if (pass ? path_is_pprof(path)
                     : (!is_trace || path_is_window(path)) && trace_is_one(path))
                vector_push(&found.list, path);
            else
                free(path);
        }
    }
    while (count-- > 0)
        free(entries[count]);
    free(entries);
    return found;
}

void paths_free(struct paths *paths)
{
    vector_each (path, &paths->list)
        free(*path);
    vector_free(&paths->list);
}

static void add_one(struct parts *parts, const char *path, bool is_listed)
{
    struct stat status = {0};
    bool is_merged_trace = trace_is_one(path) && has_file(path, TRACE_PROFILE, &status);
    struct part part = {is_merged_trace ? path_join(path, TRACE_PROFILE) : copy_string(path),
                        is_merged_trace || path_is_profile(path) ? PART_IS_PROFILE
                        : path_is_pprof(path)                    ? PART_IS_PPROF
                                                                 : PART_IS_UNMERGED,
                        is_listed, .order = parts->list.count};
    bool exists = is_merged_trace || stat(path, &status) == 0;
    uint64_t identity = hash_word(status.st_dev) ^ status.st_ino;
    if (exists && word_map_get(&parts->seen, identity)) {
        free(part.path);
        return;
    }
    word_map_put(&parts->seen, identity, true);
    vector_push(&parts->list, part);
}

void parts_add(struct parts *parts, const char *path)
{
    struct paths inside = list_recordings(path);
    if (!inside.list.count)
        add_one(parts, path, false);
    vector_each (each, &inside.list) {
        struct paths windows = list_recordings(*each);
        if (!windows.list.count)
            add_one(parts, *each, true);
        vector_each (window, &windows.list)
            add_one(parts, *window, true);
        paths_free(&windows);
    }
    paths_free(&inside);
}

/* What cannot be read stays undated, and so is tried in full and explained later. */
static void date_part(struct part *part)
{
    struct profile_summary summary = {0};
    struct stat samples;
    if (part->kind == PART_IS_PROFILE)
        profile_read_summary(&summary, part->path);
    else if (part->kind == PART_IS_PPROF)
        pprof_read_summary(&summary, part->path, &(struct error){0});
    part->start = summary.wall_start_time;
    part->end = part->start ? part->start + summary.end_time - summary.start_time : 0;
    if (part->kind == PART_IS_UNMERGED && has_file(part->path, TRACE_SAMPLES, &samples)) {
        uint64_t end = trace_number(part->path, MANIFEST_END);
        part->start = trace_number(part->path, MANIFEST_WALL_START);
        part->end = !part->start ? 0
                    : end        ? part->start + end - trace_number(part->path, MANIFEST_START)
                                 : LARGER(part->start, nanoseconds_of(samples.st_mtim));
    }
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    return a->start != b->start ? COMPARE(a->start - 1, b->start - 1) : COMPARE(a->order, b->order);
}

void parts_date(struct parts *parts)
{
    vector_each (part, &parts->list)
        date_part(part);
    vector_sort(&parts->list, compare_parts);
}

void parts_free(struct parts *parts)
{
    vector_each (part, &parts->list)
        free(part->path);
    vector_free(&parts->list);
    word_map_free(&parts->seen);
}
