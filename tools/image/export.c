#include "tools/image/export.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/trace.h"
#include "tools/image/elf_image.h"
#include "tools/space/code_source.h"

#include <errno.h>

enum {
    MOST_ANCESTORS = 64
};

struct replay {
    struct image image;
    VECTOR(struct code_stream *) streams; /* the image borrows from them */
};

static void replay_stream(struct replay *replay, struct code_stream *stream, uint64_t time)
{
    vector_push(&replay->streams, stream);
    struct code_stream *parent =
        replay->streams.count < MOST_ANCESTORS ? code_stream_open_parent(stream) : NULL;
    if (parent)
        replay_stream(replay, parent, UINT64_MAX);
    for (const struct code_record *record; (record = code_stream_next(stream, time));)
        image_apply(&replay->image, record);
}

static bool write_text(const struct image *image, const char *folder, const char *name,
                       void (*write_contents)(const struct image *, FILE *), struct error *error)
{
    char *path = path_join(folder, name);
    struct output_file output;
    bool written = output_open(&output, path, error);
    free(path);
    if (written)
        write_contents(image, output.stream);
    return written && output_finish(&output, error);
}

static bool write_files(const struct image *image, const struct arch *arch, const char *folder,
                        struct error *error)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_set(error, "cannot make %s: %s", folder, strerror(errno));
    char *elf = path_join(folder, "jit.elf");
    bool written =
        write_text(image, folder, IMAGE_ASSEMBLY, image_write_assembly, error) &&
        write_text(image, folder, IMAGE_LINKER_SCRIPT, image_write_linker_script, error) &&
        elf_image_write(image, arch, elf, error);
    if (written)
        inform("wrote %zu methods to %s, " IMAGE_ASSEMBLY " and " IMAGE_LINKER_SCRIPT, image->count,
               elf);
    free(elf);
    return written;
}

static uint64_t moment_in(const struct code_source *source, const struct image_options *options)
{
    uint64_t start = source->began ? source->began : source->created;
    return !options->has_moment      ? UINT64_MAX
           : options->moment < start ? start + options->moment
                                     : options->moment;
}

/* Of a log's segments, the one that speaks of the moment, or else the first. */
static bool is_best_segment(const struct code_source *source, const struct code_source *list,
                            uint64_t time)
{
    for (const struct code_source *other = list; other && source->began; other = other->next) {
        bool is_better = source->created > time
                             ? other->created < source->created
                             : other->created > source->created && other->created <= time;
        if (other->began == source->began && is_better)
            return false;
    }
    return true;
}

static bool export_one(const struct code_source *source, const struct image_options *options,
                       const char *folder, struct error *error)
{
    struct code_stream *stream = code_stream_open(NULL, source->path, false, NULL);
    if (!stream)
        return error_set(error, "no image can be made from %s", source->path);
    unsigned machine =
        stream->format == SOURCE_LOG ? stream->log.header.machine : stream->dump.machine;
    bool names_none = stream->format == SOURCE_LOG && stream->log.header.version == 1;
    const struct arch *arch = names_none ? arch_by_default() : arch_of_elf_machine(machine);
    if (!arch) {
        code_stream_release(stream);
        return error_set(
            error, "%s is from an architecture that this jitagent does not know (ELF machine %u)",
            source->path, machine);
    }
    uint64_t time = moment_in(source, options);
    struct replay replay = {.image.elf_machine = arch->elf_machine};
    replay_stream(&replay, stream, time);
    bool written =
        (image_finish(&replay.image, !options->has_moment) || error_set(error, "out of memory")) &&
        (replay.image.count || error_set(error, "%s has no code%s", source->path,
                                         options->has_moment ? " at that moment" : "")) &&
        write_files(&replay.image, arch, folder, error);
    image_free(&replay.image);
    vector_each (opened, &replay.streams)
        code_stream_release(*opened);
    vector_free(&replay.streams);
    return written;
}

struct source_list {
    VECTOR(const struct code_source *) all;
};

/* Of a process that left both, the logs are taken and not the jitdump. */
static void choose_sources(struct source_list *chosen, const struct code_sources *sources,
                           const struct image_options *options)
{
    pointer_map_each (const struct code_source, first, &sources->by_pid) {
        enum source_format best = code_sources_best_format(sources, first->pid);
        for (const struct code_source *source = first; source; source = source->next) {
            if (source->format == best && best != SOURCE_PERF_MAP &&
                (!options->pid || source->pid == options->pid) &&
                is_best_segment(source, first, moment_in(source, options)))
                vector_push(&chosen->all, source);
        }
    }
}

/* One process's files go straight into OUT, and those of several each into a folder there. */
static bool export_all(const struct source_list *chosen, const struct image_options *options,
                       const char *output, struct error *error)
{
    bool has_folders = chosen->all.count > 1 || !options->output;
    bool written = !has_folders || mkdir(output, 0777) == 0 || errno == EEXIST ||
                   error_set(error, "cannot make %s: %s", output, strerror(errno));
    for (size_t i = 0, count = written ? chosen->all.count : 0; i < count; i++) {
        const char *name = base_name(chosen->all.items[i]->path) + strlen("jit-");
        char *folder = has_folders
                           ? format_string("%s/image-%.*s", output, (int)strcspn(name, "."), name)
                           : copy_string(output);
        written &= export_one(chosen->all.items[i], options, folder, error);
        free(folder);
    }
    return written;
}

bool export_images(const struct image_options *options, struct error *error)
{
    if (!path_exists(options->input))
        return error_set(error, "cannot read %s: %s", options->input, strerror(errno));
    struct code_sources sources = {0};
    bool is_file = !path_is_directory(options->input);
    char *directory = is_file                        ? path_directory(options->input)
                      : trace_is_one(options->input) ? path_join(options->input, TRACE_LOGS)
                                                     : copy_string(options->input);
    if (is_file) {
        code_sources_add_file(&sources, options->input, 0);
    } else {
        code_sources_add_directory(&sources, directory);
        code_sources_scan(&sources);
    }
    struct source_list chosen = {0};
    choose_sources(&chosen, &sources, options);
    bool written =
        chosen.all.count
            ? export_all(&chosen, options,
                         options->output ? options->output
                         : is_file       ? directory
                                         : options->input,
                         error)
            : error_set(
                  error,
                  "%s has no code log or jitdump%s; the agent writes its logs to JITAGENT_DIR",
                  options->input, options->pid ? " of that pid" : "");
    vector_free(&chosen.all);
    code_sources_free(&sources);
    free(directory);
    return written;
}
