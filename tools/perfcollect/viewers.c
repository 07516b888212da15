#include "tools/perfcollect/viewers.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/trace.h"
#include "tools/perfcollect/program.h"
#include "tools/space/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    LIVE_MILLISECONDS = 100,
    READER_HAS_LEFT = 128 + SIGPIPE,
};

const char *find_babeltrace(struct error *error)
{
    static const char *const names[] = {"babeltrace2", "babeltrace"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (program_is_installed(names[i]))
            return names[i];
    }
    error_set(
        error,
        "babeltrace2, which prints LTTng's events, is not installed; run 'jitagent-perfcollect "
        "install'");
    return NULL;
}

bool view_with_babeltrace(struct archive *archive, struct error *error)
{
    if (!(archive->parts & PART_LTTNG))
        return error_set(error, "%s has no LTTng events; its " ARCHIVE_LOG " tells why",
                         archive->zip.path);
    const char *babeltrace = find_babeltrace(error);
    if (!babeltrace || !archive_unpack(archive, PART_LTTNG, NULL, error))
        return false;
    const char *const plain[] = {babeltrace, archive->scratch.path, NULL};
    const char *const paged[] = {
        "sh", "-c", "\"$0\" \"$1\" | ${PAGER:-more}", babeltrace, archive->scratch.path, NULL};
    int status = program_run(isatty(STDOUT_FILENO) ? paged : plain, false, error);
    return status == 0 || status == READER_HAS_LEFT ||
           error_set(error, "%s cannot read the events of %s", babeltrace, archive->zip.path);
}

/* The caller frees it with globfree. */
static glob_t files_in(const char *directory, const char *pattern)
{
    VECTOR(char) escaped = {0};
    for (; *directory; directory++) {
        vector_push(&escaped, '\\');
        vector_push(&escaped, *directory);
    }
    vector_push(&escaped, '/');
    vector_append(&escaped, pattern, strlen(pattern) + 1);
    glob_t files = {0};
    glob(escaped.items, 0, NULL, &files);
    vector_free(&escaped);
    return files;
}

struct temporary_maps {
    VECTOR(char *) paths;
    struct cleanup_guard cleanup_guard;
};

static void take_maps_back(const void *context)
{
    const struct temporary_maps *maps = context;
    vector_each (path, &maps->paths)
        unlink(*path);
}

/* perf looks for maps in /tmp alone. One that is there belongs to somebody else, and stays. */
static void lend_maps(struct temporary_maps *maps, const char *folder, struct error *error)
{
    glob_t files = files_in(folder, "perf-*.map");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *path = path_join("/tmp", base_name(files.gl_pathv[i]));
        FILE *copy = fopen(path, "wxe");
        struct mapped_file map;
        if (!copy) {
            warn("perf will not get the archive's map, and may show wrong names: %s: %s", path,
                 strerror(errno));
            free(path);
            continue;
        }
        fchmod(fileno(copy), 0600);
        if (mapped_file_open(&map, files.gl_pathv[i]) && map.size)
            fwrite(map.data, 1, map.size, copy);
        mapped_file_close(&map);
        fclose(copy);
        vector_push(&maps->paths, path);
    }
    globfree(&files);
    cleanup_guard_start(&maps->cleanup_guard, take_maps_back, maps, error);
}

static void add_to_cache(const char *cache, const char *path)
{
    struct mapped_file file;
    if (!mapped_file_open(&file, path))
        return;
    struct elf_file *elf = elf_file_open(NULL, path, &file);
    char id[BUILD_ID_TEXT_SIZE] = "";
    if (elf) {
        build_id_format(&elf->build_id, id);
        elf_file_close(elf);
    }
    mapped_file_close(&file);
    if (strlen(id) <= 2)
        return;
    char *entry = format_string("%s/.build-id/%.2s/%s/elf", cache, id, id + 2);
    make_parents(entry, strlen(cache) - strlen(base_name(cache)));
    if (link(path, entry) != 0 && errno != EEXIST)
        warn("perf will not get the debug information of build %s: %s", id, strerror(errno));
    free(entry);
}

/* A cache of its own keeps the archive's files out of the user's ~/.debug. */
static void fill_cache(const char *cache, const char *folder)
{
    glob_t files = files_in(folder, ARCHIVE_DEBUG_INFO "/*");
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_to_cache(cache, files.gl_pathv[i]);
    globfree(&files);
}

bool view_with_perf(struct archive *archive, const char *graph_type, const char *processes,
                    const char *options, struct error *error)
{
    if (!(archive->parts & PART_SAMPLES))
        return error_set(error, "%s has no " TRACE_SAMPLES " for perf; leave out -perfopt",
                         archive->zip.path);
    if (!archive_unpack(archive, PART_SAMPLES | PART_MAPS | PART_DEBUG_INFO, NULL, error))
        return false;
    const char *folder = archive->scratch.path;
    char *cache = path_join(folder, "cache");
    char *samples = path_join(folder, TRACE_SAMPLES);
    char *graph = format_string("graph,0.5,%s", graph_type);
    char *own_options = copy_string(options);
    const char *const start[] = {"perf", "--buildid-dir", cache,     "report", "-i", samples, "-n",
                                 "-g",   graph,           "--comms", processes};
    VECTOR(const char *) words = {0};
    vector_append(&words, start, COUNT_OF(start) - (processes ? 0 : 2));
    char *rest = NULL;
    for (char *word = strtok_r(own_options, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        vector_push(&words, word);
    vector_push(&words, NULL);

    struct temporary_maps maps = {0};
    fill_cache(cache, folder);
    lend_maps(&maps, folder, error);
    int status = program_run(words.items, false, error);
    take_maps_back(&maps);
    cleanup_guard_cancel(&maps.cleanup_guard);

    vector_each (path, &maps.paths)
        free(*path);
    vector_free(&maps.paths);
    vector_free(&words);
    free(own_options);
    free(graph);
    free(samples);
    free(cache);
    return status == 0 || status == READER_HAS_LEFT ||
           error_set(error, "perf report has failed with -perfopt '%s'", options);
}

static bool reader_has_left(int milliseconds)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, milliseconds) > 0;
}

/* LTTng's own live mode needs a relay daemon, whose ports any local user may read from. Closing the
 * trace a few times a second needs nothing. */
bool view_live(struct lttng_session *session, const atomic_bool *is_over, struct error *error)
{
    const char *babeltrace = find_babeltrace(error);
    char *chunks = path_join(session->directory, "archives");
    bool is_well = babeltrace != NULL;
    for (bool is_last = false; is_well && !is_last && !reader_has_left(LIVE_MILLISECONDS);) {
        is_last = *is_over;
        is_well = lttng_session_rotate(session) ||
                  error_set(error, "the LTTng session has ended: %s", session->problem);
        if (is_well && lttng_trace_has_events(chunks)) {
            int status =
                program_run((const char *[]){babeltrace, "--no-delta", chunks, NULL}, true, error);
            is_well = status == 0 || status == READER_HAS_LEFT ||
                      error_set(error, "%s cannot read LTTng's events", babeltrace);
        }
        glob_t files = files_in(chunks, "*");
        for (size_t i = 0; i < files.gl_pathc; i++)
            remove_tree(files.gl_pathv[i], error);
        globfree(&files);
    }
    free(chunks);
    return is_well;
}
