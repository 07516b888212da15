/* The Firefox Profiler's "processed" format: tables of columns that all threads share, and for each
 * thread its samples and its runtime events as markers. src/types/profile.ts in
 * github.com/firefox-devtools/profiler defines it, and the viewer upgrades every older version. */
#include "tools/report/formats.h"

#include "tools/base/json.h"
#include "tools/formats/stack_end.h"
#include "tools/report/export/export.h"
#include "tools/report/export/firefox_markers.h"

/* Here and in `frame`, the numbers of other rows count from 1, so that 0 can be "none". */
struct function {
    uint32_t name;
    uint32_t resource;
    uint32_t source;
    bool is_managed;
};

struct frame {
    uint32_t function;
    uint32_t line;
    uint32_t kind;
};

/* Strings that have rows of their own. */
struct name_table {
    struct word_map rows; /* by the profile's string */
    VECTOR(uint32_t) names;
};

struct writer {
    struct json *json;
    const struct view *view;
    const struct profile *profile;
    enum period_unit unit;
    struct strings strings;
    struct name_table resources, sources;
    VECTOR(struct function) functions;
    VECTOR(struct frame) frames;
    struct word_map function_rows, frame_rows;
    VECTOR(uint32_t) frame_lists; /* innermost first, each ending with 0 */
    uint32_t *list_of_frame;      /* for each of the profile's: where its list starts, or 0 */
    uint32_t truncated;           /* a frame */
    struct tree stacks;
    struct word_map stack_rows; /* by the profile's stack, and whether it is truncated */
    VECTOR(uint32_t) path;
    struct marker_schemas schemas;
};

static uint32_t row_of_name(struct writer *writer, struct name_table *table, uint32_t string)
{
    if (string && !word_map_get(&table->rows, string)) {
        uint32_t name = strings_intern(&writer->strings, profile_string(writer->profile, string));
        vector_push(&table->names, name);
        word_map_put(&table->rows, string, table->names.count);
    }
    return (uint32_t)word_map_get(&table->rows, string);
}

/* All tiers of a method are one function, and its frames tell them apart by their category. */
static uint32_t frame_for(struct writer *writer, const char *name, const struct profile_code *code,
                          const struct profile_position *position)
{
    uint32_t module = writer->profile->modules.items[code->module].name;
    /* What was inlined may be from any module, so a method is known by its name alone. */
    struct function wanted = {strings_intern(&writer->strings, name),
                              position->function ? 0
                                                 : row_of_name(writer, &writer->resources, module),
                              0, code->flags & CODE_IS_MANAGED};
    uint64_t key = word_of_pair(wanted.name, wanted.is_managed ? 0 : wanted.resource);
    uint32_t row = (uint32_t)word_map_get(&writer->function_rows, key);
    if (!row) {
        vector_push(&writer->functions, wanted);
        word_map_put(&writer->function_rows, key, row = (uint32_t)writer->functions.count);
    }
    struct function *function = &writer->functions.items[row - 1];
    uint32_t source = row_of_name(writer, &writer->sources, position->file);
    function->resource = function->resource ? function->resource : wanted.resource;
    function->source = function->source ? function->source : source;

    /* A function has one file, so a line of another would point at the wrong text. */
    struct frame frame = {row, source == function->source ? position->line : 0, code->kind};
    key = word_of_pair(frame.line, frame.function * CODE_KIND_COUNT + frame.kind);
    if (!word_map_get(&writer->frame_rows, key)) {
        vector_push(&writer->frames, frame);
        word_map_put(&writer->frame_rows, key, writer->frames.count);
    }
    return (uint32_t)word_map_get(&writer->frame_rows, key);
}

static const uint32_t *frames_of(struct writer *writer, uint32_t number)
{
    const struct profile *profile = writer->profile;
    const struct profile_frame *frame = &profile->frames.items[number];
    const struct profile_code *code = &profile->codes.items[frame->code];
    if (writer->list_of_frame[number])
        return writer->frame_lists.items + writer->list_of_frame[number];
    writer->list_of_frame[number] = (uint32_t)writer->frame_lists.count;
    for (const struct profile_position *position = export_position(writer->view, frame); position;
         position = export_caller(profile, position)) {
        char *name = export_function_name(writer->view, code, position);
        uint32_t row = frame_for(writer, name, code, position);
        vector_push(&writer->frame_lists, row);
        free(name);
    }
    vector_push(&writer->frame_lists, 0);
    return writer->frame_lists.items + writer->list_of_frame[number];
}

static uint32_t stack_for(struct writer *writer, uint32_t stack, unsigned end)
{
    const struct tree_node *nodes = writer->profile->stacks.nodes.items;
    uint64_t key = word_of_pair(stack, profile_lacks_cut_mark(writer->profile, end));
    uint32_t row = (uint32_t)word_map_get(&writer->stack_rows, key);
    if (row)
        return row;
    writer->path.count = 0;
    for (uint32_t node = stack; node; node = nodes[node].parent) {
        for (const uint32_t *frame = frames_of(writer, nodes[node].label); *frame; frame++)
            vector_push(&writer->path, *frame);
    }
    if (profile_lacks_cut_mark(writer->profile, end) && !writer->truncated)
        writer->truncated = frame_for(writer, TRUNCATED_NAME, writer->profile->codes.items,
                                      writer->profile->positions.items);
    if (profile_lacks_cut_mark(writer->profile, end))
        vector_push(&writer->path, writer->truncated);
    row = writer->path.count
              ? tree_add_path(&writer->stacks, writer->path.items, writer->path.count)
              : 0;
    if (row)
        word_map_put(&writer->stack_rows, key, row);
    return row;
}

static void write_row(struct json *json, uint32_t row, const char *none)
{
    if (row)
        json_unsigned(json, NULL, row - 1);
    else
        fputs(none, json_value(json, NULL));
}

/* For columns that are the same in every row. */
static void write_constants(struct json *json, size_t count, const char *value,
                            const char *const names[])
{
    for (; *names; names++)
        JSON_ARRAY_OF(json, *names, count, fputs(value, json_value(json, NULL)));
}

#define CONSTANTS(json, count, value, ...)                                                         \
    write_constants(json, count, value, (const char *const[]){__VA_ARGS__, NULL})

static void end_table(struct json *json, size_t count)
{
    json_unsigned(json, "length", count);
    json_end(json);
}

static void write_time(const struct writer *writer, const char *key, uint64_t time)
{
    uint64_t start = writer->profile->summary.start_time;
    export_milliseconds(json_value(writer->json, key), time > start ? time - start : 0);
}

static bool has_cpu_times(const struct writer *writer)
{
    return view_kind(writer->view) == VIEW_CPU && writer->unit == PERIOD_NANOSECONDS;
}

static void write_samples(struct writer *writer, const struct thread_items *items)
{
    struct json *json = writer->json;
    const struct profile_sample **samples = items->samples.items;
    size_t count = items->samples.count;
    bool are_times =
        writer->unit == PERIOD_NANOSECONDS &&
        (!has_cpu_times(writer) || writer->profile->events.items[writer->view->event].periods_vary);
    json_object(json, "samples");
    json_string(json, "weightType",
                are_times                      ? "tracing-ms"
                : writer->unit == PERIOD_BYTES ? "bytes"
                                               : "samples");
    JSON_ARRAY_OF(json, "stack", count,
                  write_row(json, stack_for(writer, samples[i]->stack, samples[i]->end), "null"));
    JSON_ARRAY_OF(json, "time", count, write_time(writer, NULL, samples[i]->time));
    if (are_times)
        JSON_ARRAY_OF(json, "weight", count,
                      export_milliseconds(json_value(json, NULL), samples[i]->period));
    else
        JSON_ARRAY_OF(json, "weight", count,
                      json_unsigned(json, NULL, profile_weight(writer->profile, samples[i])));
    /* Without these its graph would show a thread as busy all the time between two samples. */
    if (has_cpu_times(writer))
        JSON_ARRAY_OF(json, "threadCPUDelta", count, json_unsigned(json, NULL, samples[i]->period));
    end_table(json, count);
}

static void write_marker_data(struct writer *writer, const struct profile_runtime_event *event)
{
    struct json *json = writer->json;
    json_object(json, NULL);
    marker_write_fields(json, &writer->schemas, writer->profile, event);
    if (event->stack) {
        json_object(json, "cause");
        json_number(json, "stack", "%u", stack_for(writer, event->stack, event->end) - 1);
        json_end(json);
    }
    json_end(json);
}

static void write_markers(struct writer *writer, const struct thread_items *items)
{
    struct json *json = writer->json;
    const struct profile *profile = writer->profile;
    const struct profile_runtime_event **events = items->events.items;
    size_t count = items->events.count;
    json_object(json, "markers");
    JSON_ARRAY_OF(
        json, "name", count,
        json_unsigned(json, NULL,
                      strings_intern(&writer->strings, marker_title(profile, events[i]))));
    JSON_ARRAY_OF(json, "category", count,
                  json_unsigned(json, NULL, marker_category(profile, events[i])));
    JSON_ARRAY_OF(json, "startTime", count, write_time(writer, NULL, events[i]->time));
    JSON_ARRAY_OF(json, "endTime", count,
                  write_time(writer, NULL, events[i]->time + events[i]->duration));
    JSON_ARRAY_OF(json, "phase", count,
                  json_unsigned(json, NULL, events[i]->duration != 0)); /* interval */
    JSON_ARRAY_OF(json, "data", count, write_marker_data(writer, events[i]));
    end_table(json, count);
}

/* The viewer tells processes and threads apart by their ids alone, but exec keeps those, and they
 * are used again. */
static void write_id(struct json *json, const char *key, struct word_map *owners, uint32_t id,
                     uint32_t owner)
{
    if (!word_map_get(owners, id))
        word_map_put(owners, id, owner + UINT64_C(1));
    char text[sizeof "4294967295.4294967295"];
    bool is_first = word_map_get(owners, id) == owner + UINT64_C(1);
    snprintf(text, sizeof text, is_first ? "%u" : "%u.%u", id, owner);
    json_string(json, key, text);
}

static void write_threads(struct writer *writer, const struct thread_items *threads, size_t count)
{
    struct json *json = writer->json;
    const struct profile *profile = writer->profile;
    struct word_map pids = {0};
    struct word_map tids = {0};
    json_array(json, "threads");
    for (size_t i = 0; i < count && !ferror(json->stream); i++) {
        const struct profile_thread *thread = &profile->threads.items[threads[i].thread];
        const struct profile_process *process = &profile->processes.items[thread->process];
        json_object(json, NULL);
        json_string(json, "name", profile_string(profile, thread->name));
        json_string(json, "processName", profile_string(profile, process->name));
        write_id(json, "pid", &pids, process->pid, thread->process);
        write_id(json, "tid", &tids, thread->tid, threads[i].thread);
        json_boolean(json, "isMainThread", thread->tid == process->pid);
        json_string(json, "processType", "default");
        json_unsigned(json, "processStartupTime", 0);
        json_null(json, "processShutdownTime");
        json_unsigned(json, "registerTime", 0);
        json_null(json, "unregisterTime");
        CONSTANTS(json, 0, "", "pausedRanges");
        json_boolean(json, "showMarkersInTimeline", true);
        write_samples(writer, &threads[i]);
        write_markers(writer, &threads[i]);
        json_end(json);
    }
    json_end(json);
    word_map_free(&pids);
    word_map_free(&tids);
}

static void write_stacks_and_frames(const struct writer *writer)
{
    struct json *json = writer->json;
    const struct tree_node *nodes = writer->stacks.nodes.items + 1;
    size_t count = writer->stacks.nodes.count - 1;
    json_object(json, "stackTable");
    JSON_ARRAY_OF(json, "frame", count, json_unsigned(json, NULL, nodes[i].label - 1));
    JSON_ARRAY_OF(json, "prefixOffset", count,
                  json_unsigned(json, NULL, nodes[i].parent ? i + 1 - nodes[i].parent : 0));
    end_table(json, count);

    const struct frame *frames = writer->frames.items;
    count = writer->frames.count;
    json_object(json, "frameTable");
    JSON_ARRAY_OF(json, "func", count, json_unsigned(json, NULL, frames[i].function - 1));
    JSON_ARRAY_OF(json, "category", count, json_unsigned(json, NULL, frames[i].kind));
    JSON_ARRAY_OF(json, "line", count,
                  write_row(json, frames[i].line ? frames[i].line + 1 : 0, "null"));
    CONSTANTS(json, count, "-1", "address", "lib");
    CONSTANTS(json, count, "0", "subcategory", "inlineDepth", "innerWindowID");
    CONSTANTS(json, count, "null", "nativeSymbol", "column", "originalLocation");
    end_table(json, count);
}

static void write_functions(const struct writer *writer)
{
    struct json *json = writer->json;
    const struct function *functions = writer->functions.items;
    size_t count = writer->functions.count;
    json_object(json, "funcTable");
    JSON_ARRAY_OF(json, "name", count, json_unsigned(json, NULL, functions[i].name));
    JSON_ARRAY_OF(json, "resource", count, write_row(json, functions[i].resource, "-1"));
    JSON_ARRAY_OF(json, "source", count, write_row(json, functions[i].source, "null"));
    /* So its choice between JavaScript and native frames is one between managed and native. */
    JSON_ARRAY_OF(json, "isJS", count, json_boolean(json, NULL, functions[i].is_managed));
    CONSTANTS(json, count, "false", "relevantForJS");
    CONSTANTS(json, count, "null", "lineNumber", "columnNumber", "originalLocation");
    end_table(json, count);

    count = writer->resources.names.count;
    json_object(json, "resourceTable");
    JSON_ARRAY_OF(json, "name", count, json_unsigned(json, NULL, writer->resources.names.items[i]));
    CONSTANTS(json, count, "1", "type"); /* a library */
    CONSTANTS(json, count, "null", "host");
    end_table(json, count);

    count = writer->sources.names.count;
    json_object(json, "sources");
    JSON_ARRAY_OF(json, "filename", count,
                  json_unsigned(json, NULL, writer->sources.names.items[i]));
    CONSTANTS(json, count, "1", "startLine", "startColumn");
    CONSTANTS(json, count, "null", "id", "sourceMapURL", "content");
    end_table(json, count);
}

static void write_shared(const struct writer *writer)
{
    struct json *json = writer->json;
    json_object(json, "shared");
    JSON_ARRAY_OF(json, "stringArray", strings_count(&writer->strings),
                  json_string(json, NULL, strings_at(&writer->strings, (uint32_t)i)));
    write_stacks_and_frames(writer);
    write_functions(writer);
    json_object(json, "nativeSymbols");
    CONSTANTS(json, 0, "", "libIndex", "address", "name", "functionSize");
    end_table(json, 0);
    json_object(json, "sourceLocationTable");
    CONSTANTS(json, 0, "", "source", "line", "column");
    end_table(json, 0);
    json_end(json);
}

/* The first grey one is the viewer's default. */
static void write_category(struct json *json, size_t category)
{
    static const char *const colours[CODE_KIND_COUNT + 1] = {
        [CODE_UNKNOWN] = "grey",        [CODE_BASELINE] = "yellow",
        [CODE_OPTIMIZED] = "green",     [CODE_PRECOMPILED] = "blue",
        [CODE_STUB] = "darkgrey",       [CODE_JIT_COMPILER] = "purple",
        [CODE_RUNTIME] = "red",         [CODE_NATIVE] = "brown",
        [CODE_KERNEL] = "orange",       [CODE_OTHER_JIT] = "lightblue",
        [CODE_INTERPRETED] = "magenta", [CODE_UNSAMPLED] = "grey",
        [CODE_GC] = "lightred",
    };
    json_object(json, NULL);
    json_string(json, "name",
                category == OTHER_MARKERS ? "runtime event" : code_kind_name((unsigned)category));
    json_string(json, "color", colours[category] ? colours[category] : "lightred");
    JSON_ARRAY_OF(json, "subcategories", 1, json_string(json, NULL, "Other"));
    json_end(json);
}

static void write_notes(struct json *json, const struct view *view)
{
    struct strings notes = {0};
    export_notes(view, &notes);
    json_object(json, NULL);
    json_array(json, "entries");
    for (uint32_t i = 1; i < strings_count(&notes); i++) {
        json_object(json, NULL);
        json_string(json, "label", "Warning");
        json_string(json, "format", "string");
        json_string(json, "value", strings_at(&notes, i));
        json_end(json);
    }
    json_end(json);
    char *label = format_string("The %s view", profile_views[view_kind(view)].name);
    json_string(json, "label", label);
    json_end(json);
    free(label);
    strings_free(&notes);
}

static void write_meta(const struct writer *writer)
{
    struct json *json = writer->json;
    const struct profile *profile = writer->profile;
    const struct profile_event *event = &profile->events.items[writer->view->event];
    const char *command = profile_string(profile, profile->summary.command);
    uint64_t interval = NANOSECONDS_PER_SECOND / (event->frequency ? event->frequency : 1000);
    json_object(json, "meta");
    json_unsigned(json, "version", 36);
    json_unsigned(json, "preprocessedProfileVersion", 70);
    json_string(json, "importedFrom", "jitagent " JITAGENT_VERSION);
    json_string(json, "product", *command ? command : "jitagent");
    json_unsigned(json, "processType", 0);
    json_unsigned(json, "stackwalk", 1);
    json_boolean(json, "symbolicated", true);
    json_boolean(json, "symbolicationNotSupported", true);
    json_boolean(json, "sourceCodeIsNotOnSearchfox", true);
    export_milliseconds(json_value(json, "interval"), LARGER(interval, 1));
    export_milliseconds(json_value(json, "startTime"), profile->summary.wall_start_time);
    json_unsigned(json, "profilingStartTime", 0);
    write_time(writer, "profilingEndTime", profile->summary.end_time);
    if (has_cpu_times(writer)) {
        json_object(json, "sampleUnits");
        json_string(json, "time", "ms");
        json_string(json, "eventDelay", "ms");
        json_string(json, "threadCPUDelta", "ns");
        json_end(json);
    }
    JSON_ARRAY_OF(json, "categories", OTHER_MARKERS + 1, write_category(json, i));
    JSON_ARRAY_OF(json, "extra", 1, write_notes(json, writer->view));
    marker_write_schemas(json, &writer->schemas, profile);
    json_end(json);
}

static void free_names(struct name_table *table)
{
    word_map_free(&table->rows);
    vector_free(&table->names);
}

bool write_firefox(FILE *stream, const struct view *view)
{
    struct json json = {.stream = stream};
    struct writer writer = {
        .json = &json,
        .view = view,
        .profile = view->profile,
        .unit = export_period_unit(view),
        .list_of_frame = allocate(view->profile->frames.count, sizeof(uint32_t)),
    };
    tree_init(&writer.stacks);
    vector_push(&writer.frame_lists, 0);
    size_t count;
    struct thread_items *threads = export_threads(view, &count);
    json_object(&json, NULL);
    CONSTANTS(&json, 0, "", "libs");
    /* The viewer refuses a profile without a thread. */
    write_threads(&writer, count ? threads : &(struct thread_items){0}, LARGER(count, 1));
    write_shared(&writer);
    write_meta(&writer);
    json_end(&json);

    export_threads_free(threads, count);
    strings_free(&writer.strings);
    free_names(&writer.resources);
    free_names(&writer.sources);
    vector_free(&writer.functions);
    vector_free(&writer.frames);
    word_map_free(&writer.function_rows);
    word_map_free(&writer.frame_rows);
    vector_free(&writer.frame_lists);
    free(writer.list_of_frame);
    tree_free(&writer.stacks);
    word_map_free(&writer.stack_rows);
    vector_free(&writer.path);
    marker_schemas_free(&writer.schemas);
    return true;
}
