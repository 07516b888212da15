/* speedscope's own JSON: a profile for each thread, with its samples in order of time. Its frames
 * are the names of the view, so they are spelt as in folded stacks. */
#include "tools/report/formats.h"

#include "tools/base/json.h"
#include "tools/report/export/export.h"

#include <inttypes.h>

#define IN_SEVERAL_FILES UINT32_MAX

struct writer {
    FILE *stream;
    const struct view *view;
    enum period_unit unit;
    uint32_t *frame_of_name; /* counted from 1 */
    VECTOR(uint32_t) name_of_frame;
    VECTOR(uint32_t) path;
    VECTOR(char) line;
};

static bool is_weighed_by_period(const struct writer *writer)
{
    return writer->unit == PERIOD_NANOSECONDS || writer->unit == PERIOD_BYTES;
}

static void write_weight(const struct writer *writer, uint64_t weight)
{
    if (writer->unit == PERIOD_NANOSECONDS)
        export_milliseconds(writer->stream, weight);
    else
        fprintf(writer->stream, "%" PRIu64, weight);
}

static void write_stack(struct writer *writer, uint32_t leaf)
{
    const struct tree_node *nodes = writer->view->tree.nodes.items;
    for (uint32_t node = leaf; view_is_frame(writer->view, node); node = nodes[node].parent) {
        uint32_t *frame = &writer->frame_of_name[nodes[node].label];
        if (!*frame) {
            vector_push(&writer->name_of_frame, nodes[node].label);
            *frame = (uint32_t)writer->name_of_frame.count;
        }
        vector_push(&writer->path, *frame - 1);
    }
    size_t room = sizeof "4294967295," * (writer->path.count + 1);
    vector_reserve(&writer->line, room);
    struct text line = text_over(writer->line.items, room);
    text_add_char(&line, '[');
    while (writer->path.count) {
        text_add_number(&line, writer->path.items[--writer->path.count], 10);
        text_add(&line, writer->path.count ? "," : "");
    }
    text_add_char(&line, ']');
    fwrite(line.data, 1, line.length, writer->stream);
}

static void write_profile(struct writer *writer, const char *name, const struct thread_items *items)
{
    FILE *stream = writer->stream;
    const struct profile *profile = writer->view->profile;
    fputs("\n{\"type\":\"sampled\",\"name\":", stream);
    json_write_string(stream, name);
    fprintf(stream, ",\"unit\":\"%s\",\"samples\":[",
            writer->unit == PERIOD_NANOSECONDS ? "milliseconds"
            : writer->unit == PERIOD_BYTES     ? "bytes"
                                               : "none");
    VECTOR(uint64_t) weights = {0};
    uint32_t previous = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < items->samples.count && !ferror(stream); i++) {
        const struct profile_sample *sample = items->samples.items[i];
        uint32_t node = writer->view->node_of_sample[sample - profile->samples.items];
        if (!weights.count || node != previous) {
            fputs(weights.count ? "," : "", stream);
            write_stack(writer, previous = node);
            vector_push(&weights, 0);
        }
        uint64_t weight =
            is_weighed_by_period(writer) ? sample->period : profile_weight(profile, sample);
        weights.items[weights.count - 1] += weight;
        total += weight;
    }
    fputs("],\"weights\":[", stream);
    vector_each (weight, &weights) {
        fputs(weight > weights.items ? "," : "", stream);
        write_weight(writer, *weight);
    }
    fputs("],\"startValue\":0,\"endValue\":", stream);
    write_weight(writer, total);
    fputc('}', stream);
    vector_free(&weights);
}

static void write_profiles(struct writer *writer)
{
    const struct profile *profile = writer->view->profile;
    size_t count;
    struct thread_items *threads = export_threads(writer->view, &count);
    size_t written = 0;
    for (; written < count && threads[written].samples.count; written++) {
        const struct profile_thread *thread = &profile->threads.items[threads[written].thread];
        const struct profile_process *process = &profile->processes.items[thread->process];
        char *name =
            format_string("%s (%u) in %s (%u)", profile_string(profile, thread->name), thread->tid,
                          profile_string(profile, process->name), process->pid);
        fputs(written ? "," : "", writer->stream);
        write_profile(writer, name, &threads[written]);
        free(name);
    }
    if (!written) /* speedscope takes a file without any profile for a broken one */
        write_profile(writer, "nothing was sampled", &(struct thread_items){0});
    export_threads_free(threads, count);
}

/* For each string of the profile that names a function, its source file. */
static uint32_t *find_files(const struct profile *profile)
{
    uint32_t *files = allocate(strings_count(&profile->strings), sizeof *files);
    vector_each (frame, &profile->frames) {
        for (uint32_t at = frame->position; at; at = profile->positions.items[at].caller) {
            const struct profile_position *position = &profile->positions.items[at];
            uint32_t *file = &files[position->function ? position->function
                                                       : profile->codes.items[frame->code].name];
            if (position->file)
                *file = !*file || *file == position->file ? position->file : IN_SEVERAL_FILES;
        }
    }
    return files;
}

static void write_frames(const struct writer *writer)
{
    const struct profile *profile = writer->view->profile;
    uint32_t *files = find_files(profile);
    struct word_map file_of_name = {0};
    for (uint32_t i = 1; i < strings_count(&profile->strings); i++) {
        if (files[i] && files[i] != IN_SEVERAL_FILES)
            word_map_put(&file_of_name,
                         strings_find(&writer->view->names, profile_string(profile, i)), files[i]);
    }
    vector_each (name, &writer->name_of_frame) {
        fputs(name > writer->name_of_frame.items ? ",\n{\"name\":" : "\n{\"name\":",
              writer->stream);
        json_write_string(writer->stream, strings_at(&writer->view->names, *name));
        uint32_t file = (uint32_t)word_map_get(&file_of_name, *name);
        if (file) {
            fputs(",\"file\":", writer->stream);
            json_write_string(writer->stream, profile_string(profile, file));
        }
        fputc('}', writer->stream);
    }
    word_map_free(&file_of_name);
    free(files);
}

bool write_speedscope(FILE *stream, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct writer writer = {
        .stream = stream,
        .view = view,
        .unit = export_period_unit(view),
        .frame_of_name = allocate(strings_count(&view->names), sizeof(uint32_t)),
    };
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"jitagent@" JITAGENT_VERSION "\",\"activeProfileIndex\":0,\"name\":",
          stream);
    const char *command = profile_string(profile, profile->summary.command);
    char *name =
        format_string("%s%s%s", profile_view_names[view_kind(view)], *command ? ": " : "", command);
    json_write_string(stream, name);
    free(name);
    fputs(",\"profiles\":[", stream);
    write_profiles(&writer);
    fputs("],\n\"shared\":{\"frames\":[", stream);
    write_frames(&writer);
    fputs("]}}\n", stream);
    free(writer.frame_of_name);
    vector_free(&writer.name_of_frame);
    vector_free(&writer.path);
    vector_free(&writer.line);
    return true;
}
