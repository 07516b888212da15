/* The Firefox Profiler's "processed" format: tables of columns that all threads share, and for each
 * thread its samples and its runtime events as markers. src/types/profile.ts in
 * github.com/firefox-devtools/profiler defines it, and the viewer upgrades every older version. */
#include "tools/report/formats.h"

#include "tools/base/json.h"
#include "tools/formats/stack_end.h"
#include "tools/report/export/export.h"
#include "tools/report/export/firefox_markers.h"

#include <inttypes.h>

#define VERSIONS "\"version\":36,\"preprocessedProfileVersion\":70"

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
    FILE *stream;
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
    uint64_t key = word_of_pair(stack, stack_is_truncated(end));
    uint32_t row = (uint32_t)word_map_get(&writer->stack_rows, key);
    if (row)
        return row;
    writer->path.count = 0;
    for (uint32_t node = stack; node; node = nodes[node].parent) {
        for (const uint32_t *frame = frames_of(writer, nodes[node].label); *frame; frame++)
            vector_push(&writer->path, *frame);
    }
    if (stack_is_truncated(end) && !writer->truncated)
        writer->truncated = frame_for(writer, TRUNCATED_NAME, writer->profile->codes.items,
                                      writer->profile->positions.items);
    if (stack_is_truncated(end))
        vector_push(&writer->path, writer->truncated);
    row = writer->path.count
              ? tree_add_path(&writer->stacks, writer->path.items, writer->path.count)
              : 0;
    if (row)
        word_map_put(&writer->stack_rows, key, row);
    return row;
}

/* Writes `"name":[...],`, with `statement` printing the item `i`. */
#define COLUMN(stream, name, count, statement)                                                     \
    do {                                                                                           \
        fputs("\"" name "\":[", stream);                                                           \
        for (size_t i = 0; i < (count); i++) {                                                     \
            fputs(i ? "," : "", stream);                                                           \
            statement;                                                                             \
        }                                                                                          \
        fputs("],", stream);                                                                       \
    } while (0)

static void write_number(FILE *stream, uint64_t number)
{
    char buffer[24];
    struct text digits = text_over(buffer, sizeof buffer);
    text_add_number(&digits, number, 10);
    fputs(digits.data, stream);
}

static void write_row(FILE *stream, uint32_t row, const char *none)
{
    if (row)
        write_number(stream, row - 1);
    else
        fputs(none, stream);
}

/* For columns that are the same in every row. */
static void write_constants(FILE *stream, size_t count, const char *value,
                            const char *const names[])
{
    for (; *names; names++) {
        fprintf(stream, "\"%s\":[", *names);
        for (size_t i = 0; i < count; i++) {
            fputs(i ? "," : "", stream);
            fputs(value, stream);
        }
        fputs("],", stream);
    }
}

#define CONSTANTS(stream, count, value, ...)                                                       \
    write_constants(stream, count, value, (const char *const[]){__VA_ARGS__, NULL})

static void end_table(FILE *stream, size_t count)
{
    fprintf(stream, "\"length\":%zu}", count);
}

static void write_time(const struct writer *writer, uint64_t time)
{
    uint64_t start = writer->profile->summary.start_time;
    export_milliseconds(writer->stream, time > start ? time - start : 0);
}

static bool has_cpu_times(const struct writer *writer)
{
    return view_kind(writer->view) == VIEW_CPU && writer->unit == PERIOD_NANOSECONDS;
}

static void write_samples(struct writer *writer, const struct thread_items *items)
{
    FILE *stream = writer->stream;
    const struct profile_sample **samples = items->samples.items;
    size_t count = items->samples.count;
    bool is_waiting = writer->unit == PERIOD_NANOSECONDS && !has_cpu_times(writer);
    fprintf(stream, "\"samples\":{\"weightType\":\"%s\",",
            is_waiting                     ? "tracing-ms"
            : writer->unit == PERIOD_BYTES ? "bytes"
                                           : "samples");
    COLUMN(stream, "stack", count,
           write_row(stream, stack_for(writer, samples[i]->stack, samples[i]->end), "null"));
    COLUMN(stream, "time", count, write_time(writer, samples[i]->time));
    if (is_waiting)
        COLUMN(stream, "weight", count, export_milliseconds(stream, samples[i]->period));
    else
        COLUMN(stream, "weight", count,
               write_number(stream, profile_weight(writer->profile, samples[i])));
    /* Without these its graph would show a thread as busy all the time between two samples. */
    if (has_cpu_times(writer))
        COLUMN(stream, "threadCPUDelta", count, write_number(stream, samples[i]->period));
    end_table(stream, count);
}

static void write_marker_data(struct writer *writer, const struct profile_runtime_event *event)
{
    fputc('{', writer->stream);
    marker_write_fields(writer->stream, &writer->schemas, writer->profile, event);
    if (event->stack) {
        fputs(",\"cause\":{\"stack\":", writer->stream);
        write_row(writer->stream, stack_for(writer, event->stack, event->end), "null");
        fputc('}', writer->stream);
    }
    fputc('}', writer->stream);
}

static void write_markers(struct writer *writer, const struct thread_items *items)
{
    FILE *stream = writer->stream;
    const struct profile *profile = writer->profile;
    const struct profile_runtime_event **events = items->events.items;
    size_t count = items->events.count;
    fputs("\"markers\":{", stream);
    COLUMN(
        stream, "name", count,
        write_number(stream, strings_intern(&writer->strings, marker_title(profile, events[i]))));
    COLUMN(stream, "category", count, write_number(stream, marker_category(profile, events[i])));
    COLUMN(stream, "startTime", count, write_time(writer, events[i]->time));
    COLUMN(stream, "endTime", count, write_time(writer, events[i]->time + events[i]->duration));
    COLUMN(stream, "phase", count, write_number(stream, events[i]->duration != 0)); /* interval */
    COLUMN(stream, "data", count, write_marker_data(writer, events[i]));
    end_table(stream, count);
}

/* The viewer tells processes and threads apart by their ids alone, but exec keeps those, and they
 * are used again. */
static void write_id(FILE *stream, struct word_map *owners, uint32_t id, uint32_t owner)
{
    if (!word_map_get(owners, id))
        word_map_put(owners, id, owner + UINT64_C(1));
    if (word_map_get(owners, id) == owner + UINT64_C(1))
        fprintf(stream, "\"%u\"", id);
    else
        fprintf(stream, "\"%u.%u\"", id, owner);
}

static void write_threads(struct writer *writer, const struct thread_items *threads, size_t count)
{
    FILE *stream = writer->stream;
    const struct profile *profile = writer->profile;
    struct word_map pids = {0};
    struct word_map tids = {0};
    fputs("\"threads\":[", stream);
    for (size_t i = 0; i < count && !ferror(stream); i++) {
        const struct profile_thread *thread = &profile->threads.items[threads[i].thread];
        const struct profile_process *process = &profile->processes.items[thread->process];
        fputs(i ? ",\n{\"name\":" : "\n{\"name\":", stream);
        json_write_string(stream, profile_string(profile, thread->name));
        fputs(",\"processName\":", stream);
        json_write_string(stream, profile_string(profile, process->name));
        fputs(",\"pid\":", stream);
        write_id(stream, &pids, process->pid, thread->process);
        fputs(",\"tid\":", stream);
        write_id(stream, &tids, thread->tid, threads[i].thread);
        fprintf(stream,
                ",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
                "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
                "\"pausedRanges\":[],\"showMarkersInTimeline\":true,",
                thread->tid == process->pid ? "true" : "false");
        write_samples(writer, &threads[i]);
        fputc(',', stream);
        write_markers(writer, &threads[i]);
        fputc('}', stream);
    }
    fputs("],\n", stream);
    word_map_free(&pids);
    word_map_free(&tids);
}

static void write_stacks_and_frames(const struct writer *writer)
{
    FILE *stream = writer->stream;
    const struct tree_node *nodes = writer->stacks.nodes.items + 1;
    size_t count = writer->stacks.nodes.count - 1;
    fputs("\"stackTable\":{", stream);
    COLUMN(stream, "frame", count, write_number(stream, nodes[i].label - 1));
    COLUMN(stream, "prefixOffset", count,
           write_number(stream, nodes[i].parent ? i + 1 - nodes[i].parent : 0));
    end_table(stream, count);

    const struct frame *frames = writer->frames.items;
    count = writer->frames.count;
    fputs(",\n\"frameTable\":{", stream);
    COLUMN(stream, "func", count, write_number(stream, frames[i].function - 1));
    COLUMN(stream, "category", count, write_number(stream, frames[i].kind));
    COLUMN(stream, "line", count,
           write_row(stream, frames[i].line ? frames[i].line + 1 : 0, "null"));
    CONSTANTS(stream, count, "-1", "address", "lib");
    CONSTANTS(stream, count, "0", "subcategory", "inlineDepth", "innerWindowID");
    CONSTANTS(stream, count, "null", "nativeSymbol", "column", "originalLocation");
    end_table(stream, count);
}

static void write_functions(const struct writer *writer)
{
    FILE *stream = writer->stream;
    const struct function *functions = writer->functions.items;
    size_t count = writer->functions.count;
    fputs(",\n\"funcTable\":{", stream);
    COLUMN(stream, "name", count, write_number(stream, functions[i].name));
    COLUMN(stream, "resource", count, write_row(stream, functions[i].resource, "-1"));
    COLUMN(stream, "source", count, write_row(stream, functions[i].source, "null"));
    /* So its choice between JavaScript and native frames is one between managed and native. */
    COLUMN(stream, "isJS", count, fputs(functions[i].is_managed ? "true" : "false", stream));
    CONSTANTS(stream, count, "false", "relevantForJS");
    CONSTANTS(stream, count, "null", "lineNumber", "columnNumber", "originalLocation");
    end_table(stream, count);

    count = writer->resources.names.count;
    fputs(",\n\"resourceTable\":{", stream);
    COLUMN(stream, "name", count, write_number(stream, writer->resources.names.items[i]));
    CONSTANTS(stream, count, "1", "type"); /* a library */
    CONSTANTS(stream, count, "null", "host");
    end_table(stream, count);

    count = writer->sources.names.count;
    fputs(",\n\"sources\":{", stream);
    COLUMN(stream, "filename", count, write_number(stream, writer->sources.names.items[i]));
    CONSTANTS(stream, count, "1", "startLine", "startColumn");
    CONSTANTS(stream, count, "null", "id", "sourceMapURL", "content");
    end_table(stream, count);
}

static void write_shared(const struct writer *writer)
{
    FILE *stream = writer->stream;
    fputs("\"shared\":{", stream);
    COLUMN(stream, "stringArray", strings_count(&writer->strings),
           json_write_string(stream, strings_at(&writer->strings, (uint32_t)i)));
    write_stacks_and_frames(writer);
    write_functions(writer);
    fputs(",\n\"nativeSymbols\":{", stream);
    CONSTANTS(stream, 0, "", "libIndex", "address", "name", "functionSize");
    end_table(stream, 0);
    fputs(",\"sourceLocationTable\":{", stream);
    CONSTANTS(stream, 0, "", "source", "line", "column");
    end_table(stream, 0);
    fputs("},\n", stream);
}

/* The first grey one is the viewer's default. */
static void write_category(FILE *stream, size_t category)
{
    static const char *const colours[CODE_KIND_COUNT + 1] = {
        [CODE_UNKNOWN] = "grey",        [CODE_BASELINE] = "yellow",
        [CODE_OPTIMIZED] = "green",     [CODE_PRECOMPILED] = "blue",
        [CODE_STUB] = "darkgrey",       [CODE_JIT_COMPILER] = "purple",
        [CODE_RUNTIME] = "red",         [CODE_NATIVE] = "brown",
        [CODE_KERNEL] = "orange",       [CODE_OTHER_JIT] = "lightblue",
        [CODE_INTERPRETED] = "magenta",
    };
    fprintf(stream, "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
            category == OTHER_MARKERS ? "runtime event" : code_kind_name((unsigned)category),
            colours[category] ? colours[category] : "lightred");
}

static void write_note(FILE *stream, const char *note)
{
    fputs("{\"label\":\"Warning\",\"format\":\"string\",\"value\":", stream);
    json_write_string(stream, note);
    fputc('}', stream);
}

static void write_meta(const struct writer *writer)
{
    FILE *stream = writer->stream;
    const struct profile *profile = writer->profile;
    const struct profile_event *event = &profile->events.items[writer->view->event];
    fputs("\"meta\":{" VERSIONS ",\"importedFrom\":\"jitagent " JITAGENT_VERSION "\",\"product\":",
          stream);
    const char *command = profile_string(profile, profile->summary.command);
    json_write_string(stream, *command ? command : "jitagent");
    fputs(",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
          "\"symbolicationNotSupported\":true,\"sourceCodeIsNotOnSearchfox\":true,\"interval\":",
          stream);
    export_milliseconds(
        stream, LARGER(NANOSECONDS_PER_SECOND / (event->frequency ? event->frequency : 1000), 1));
    fputs(",\"startTime\":", stream);
    export_milliseconds(stream, profile->summary.wall_start_time);
    fputs(",\"profilingStartTime\":0,\"profilingEndTime\":", stream);
    write_time(writer, profile->summary.end_time);
    fputs(
        has_cpu_times(writer)
            ? ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},"
            : ",",
        stream);
    COLUMN(stream, "categories", OTHER_MARKERS + 1, write_category(stream, i));
    struct strings notes = {0};
    export_notes(writer->view, &notes);
    fputs("\"extra\":[{", stream);
    COLUMN(stream, "entries", strings_count(&notes) - 1,
           write_note(stream, strings_at(&notes, (uint32_t)i + 1)));
    fprintf(stream, "\"label\":\"The %s view\"}],", profile_view_names[event->view]);
    strings_free(&notes);
    marker_write_schemas(stream, &writer->schemas, profile);
    fputs("}", stream);
}

static void free_names(struct name_table *table)
{
    word_map_free(&table->rows);
    vector_free(&table->names);
}

bool write_firefox(FILE *stream, const struct view *view)
{
    struct writer writer = {
        .stream = stream,
        .view = view,
        .profile = view->profile,
        .unit = export_period_unit(view),
        .list_of_frame = allocate(view->profile->frames.count, sizeof(uint32_t)),
    };
    tree_init(&writer.stacks);
    vector_push(&writer.frame_lists, 0);
    size_t count;
    struct thread_items *threads = export_threads(view, &count);
    fputs("{\"libs\":[],", stream);
    /* The viewer refuses a profile without a thread. */
    write_threads(&writer, count ? threads : &(struct thread_items){0}, LARGER(count, 1));
    write_shared(&writer);
    write_meta(&writer);
    fputs("}\n", stream);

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
