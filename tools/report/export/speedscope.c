/* speedscope's own JSON: a profile for each thread, with its samples in order of time. Its frames
 * are the names of the view, so they are spelt as in folded stacks. */
#include "tools/report/formats.h"

#include "tools/base/json.h"
#include "tools/report/export/export.h"

#define IN_SEVERAL_FILES UINT32_MAX

struct writer {
    struct json *json;
    const struct view *view;
    enum period_unit unit;
    uint32_t *frame_of_name; /* counted from 1 */
    VECTOR(uint32_t) name_of_frame;
    VECTOR(uint32_t) path;
};

static bool is_weighed_by_period(const struct writer *writer)
{
    return writer->unit == PERIOD_NANOSECONDS || writer->unit == PERIOD_BYTES;
}

static void write_weight(const struct writer *writer, const char *key, uint64_t weight)
{
    if (writer->unit == PERIOD_NANOSECONDS)
        export_milliseconds(json_value(writer->json, key), weight);
    else
        json_unsigned(writer->json, key, weight);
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
    json_array(writer->json, NULL);
    while (writer->path.count)
        json_unsigned(writer->json, NULL, writer->path.items[--writer->path.count]);
    json_end(writer->json);
}

static void write_profile(struct writer *writer, const char *name, const struct thread_items *items)
{
    struct json *json = writer->json;
    const struct profile *profile = writer->view->profile;
    json_object(json, NULL);
    json_string(json, "type", "sampled");
    json_string(json, "name", name);
    json_string(json, "unit",
                writer->unit == PERIOD_NANOSECONDS ? "milliseconds"
                : writer->unit == PERIOD_BYTES     ? "bytes"
                                                   : "none");
    json_array(json, "samples");
    VECTOR(uint64_t) weights = {0};
    uint32_t previous = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < items->samples.count && !ferror(json->stream); i++) {
        const struct profile_sample *sample = items->samples.items[i];
        uint32_t node = writer->view->node_of_sample[sample - profile->samples.items];
        if (!weights.count || node != previous) {
            write_stack(writer, previous = node);
            vector_push(&weights, 0);
        }
        uint64_t weight =
            is_weighed_by_period(writer) ? sample->period : profile_weight(profile, sample);
        weights.items[weights.count - 1] += weight;
        total += weight;
    }
    json_end(json);
    JSON_ARRAY_OF(json, "weights", weights.count, write_weight(writer, NULL, weights.items[i]));
    json_unsigned(json, "startValue", 0);
    write_weight(writer, "endValue", total);
    json_end(json);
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
        json_object(writer->json, NULL);
        json_string(writer->json, "name", strings_at(&writer->view->names, *name));
        uint32_t file = (uint32_t)word_map_get(&file_of_name, *name);
        if (file)
            json_string(writer->json, "file", profile_string(profile, file));
        json_end(writer->json);
    }
    word_map_free(&file_of_name);
    free(files);
}

bool write_speedscope(FILE *stream, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct json json = {.stream = stream};
    struct writer writer = {
        .json = &json,
        .view = view,
        .unit = export_period_unit(view),
        .frame_of_name = allocate(strings_count(&view->names), sizeof(uint32_t)),
    };
    json_object(&json, NULL);
    json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(&json, "exporter", "jitagent@" JITAGENT_VERSION);
    json_unsigned(&json, "activeProfileIndex", 0);
    const char *command = profile_string(profile, profile->summary.command);
    char *name =
        format_string("%s%s%s", profile_views[view_kind(view)].name, *command ? ": " : "", command);
    json_string(&json, "name", name);
    free(name);
    json_array(&json, "profiles");
    write_profiles(&writer);
    json_end(&json);
    json_object(&json, "shared");
    json_array(&json, "frames");
    write_frames(&writer);
    while (json.depth)
        json_end(&json);
    free(writer.frame_of_name);
    vector_free(&writer.name_of_frame);
    vector_free(&writer.path);
    return true;
}
