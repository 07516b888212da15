/* pprof: a gzipped protocol buffer, as `go tool pprof` and continuous-profiling stores read it.
 * The numbers of the fields are those of profile.proto in github.com/google/pprof. */
#include "tools/report/formats.h"

#include "tools/base/escape.h"
#include "tools/formats/labels.h"
#include "tools/formats/protobuf.h"
#include "tools/report/export/export.h"

#include <unistd.h>
#include <zlib.h>

// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
       PROFILE_COMMENT };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS,
       MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINED };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
// clang-format on

/* A profile keeps addresses in their file, so every mapping starts at 0. */
struct mapping {
    uint32_t module;
    bool is_compiled_at_run_time; /* then its addresses are those of the process */
    uint64_t limit;
};

/* The samples of one thread with one stack and one set of labels. */
struct sum {
    const struct profile_sample *first;
    uint64_t count;
    uint64_t amount;
};

struct writer {
    const struct view *view;
    const struct profile *profile;
    struct protobuf whole, part, inner;
    struct strings strings;
    struct word_map functions;   /* by name and file */
    struct word_map mapping_ids; /* by module, and whether it is compiled at run time */
    VECTOR(struct mapping) mappings;
    uint32_t *location_of_frame; /* one further entry is for TRUNCATED_NAME */
    uint32_t locations;
    struct protobuf given_labels;
    struct word_map given_keys;
    struct strings own_keys; /* of the profile's labels */
};

/* A protocol buffer's strings have to be UTF-8, and pprof prints them on terminals. */
static uint32_t add_string(struct writer *writer, const char *text)
{
    char *safe = escape_for_terminal(text);
    uint32_t number = strings_intern(&writer->strings, safe);
    free(safe);
    return number;
}

static uint32_t add_profile_string(struct writer *writer, uint32_t string)
{
    return add_string(writer, profile_string(writer->profile, string));
}

static void add_value_type(struct writer *writer, unsigned field, const char *type,
                           const char *unit)
{
    protobuf_add_number(&writer->part, VALUE_TYPE, add_string(writer, type));
    protobuf_add_number(&writer->part, VALUE_UNIT, add_string(writer, unit));
    protobuf_add_part(&writer->whole, field, &writer->part);
}

/* Where Go's own profiles have such a type, it has Go's name, which the stores know. */
static void add_types(struct writer *writer, enum period_unit unit, uint64_t mean_period)
{
    static const char *const units[] = {[PERIOD_UNKNOWN] = "count",
                                        [PERIOD_NANOSECONDS] = "nanoseconds",
                                        [PERIOD_BYTES] = "bytes",
                                        [PERIOD_EVENTS] = "count"};
    const struct profile_event *event = &writer->profile->events.items[writer->view->event];
    const char *amount = unit == PERIOD_UNKNOWN ? profile_views[event->view].pprof_count
                         : event->view == VIEW_CPU && unit == PERIOD_EVENTS
                             ? profile_string(writer->profile, event->name)
                             : profile_views[event->view].pprof_amount;
    add_value_type(writer, PROFILE_SAMPLE_TYPE, profile_views[event->view].pprof_count, "count");
    if (unit != PERIOD_UNKNOWN)
        add_value_type(writer, PROFILE_SAMPLE_TYPE, amount, units[unit]);
    add_value_type(writer, PROFILE_PERIOD_TYPE, amount, units[unit]);
    bool is_periodic = event->view == VIEW_CPU && unit != PERIOD_UNKNOWN;
    protobuf_add_number(&writer->whole, PROFILE_PERIOD, is_periodic ? mean_period : 1);
}

static uint64_t mapping_for(struct writer *writer, uint32_t module, bool is_compiled_at_run_time,
                            uint64_t address)
{
    uint64_t key = word_of_pair(module, is_compiled_at_run_time);
    uint64_t id = word_map_get(&writer->mapping_ids, key);
    if (!id) {
        vector_push(&writer->mappings, (struct mapping){module, is_compiled_at_run_time, 0});
        word_map_put(&writer->mapping_ids, key, id = writer->mappings.count);
    }
    struct mapping *mapping = &writer->mappings.items[id - 1];
    mapping->limit = LARGER(mapping->limit, address + (address < UINT64_MAX));
    return id;
}

/* pprof takes the first mapping for the program's own, whose name starts like the process's. */
static void add_main_mapping(struct writer *writer, const struct profile_sample *sample)
{
    const struct profile *profile = writer->profile;
    const char *name = profile_string(
        profile, profile->processes.items[profile->threads.items[sample->thread].process].name);
    for (uint32_t module = 1; module < profile->modules.count; module++) {
        const struct profile_module *file = &profile->modules.items[module];
        if (file->build_id && starts_with(profile_string(profile, file->name), name)) {
            mapping_for(writer, module, false, 0);
            return;
        }
    }
}

static void add_mappings(struct writer *writer)
{
    struct protobuf *part = &writer->part;
    vector_each (mapping, &writer->mappings) {
        const struct profile_module *module = &writer->profile->modules.items[mapping->module];
        const char *path =
            profile_string(writer->profile, module->path ? module->path : module->name);
        char *file = mapping->is_compiled_at_run_time
                         ? format_string("[jit%s%s]", *path ? ":" : "", base_name(path))
                         : copy_string(*path ? path : "[unknown]");
        protobuf_add_number(part, MAPPING_ID, (uint64_t)(mapping - writer->mappings.items) + 1);
        protobuf_add_number(part, MAPPING_LIMIT, mapping->limit);
        protobuf_add_number(part, MAPPING_FILE, add_string(writer, file));
        if (!mapping->is_compiled_at_run_time)
            protobuf_add_number(part, MAPPING_BUILD_ID,
                                add_profile_string(writer, module->build_id));
        /* Otherwise pprof would look for names in whatever file has that path today. */
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
            protobuf_add_number(part, field, true);
        protobuf_add_part(&writer->whole, PROFILE_MAPPING, part);
        free(file);
    }
}

/* It has no system name, or pprof would "demangle" it and drop the arguments of overloads. */
static uint64_t function_for(struct writer *writer, const char *name, uint32_t file)
{
    uint32_t name_number = add_string(writer, name);
    uint64_t id = word_map_get(&writer->functions, word_of_pair(name_number, file));
    if (id)
        return id;
    id = writer->functions.count + 1;
    word_map_put(&writer->functions, word_of_pair(name_number, file), id);
    protobuf_add_number(&writer->inner, FUNCTION_ID, id);
    protobuf_add_number(&writer->inner, FUNCTION_NAME, name_number);
    protobuf_add_number(&writer->inner, FUNCTION_FILE, add_profile_string(writer, file));
    protobuf_add_part(&writer->whole, PROFILE_FUNCTION, &writer->inner);
    return id;
}

static void add_line(struct writer *writer, const char *name, uint32_t file, uint32_t line)
{
    uint64_t function = function_for(writer, name, file);
    protobuf_add_number(&writer->inner, LINE_FUNCTION, function);
    protobuf_add_number(&writer->inner, LINE_NUMBER, line);
    protobuf_add_part(&writer->part, LOCATION_LINE, &writer->inner);
}

static void describe_frame(struct writer *writer, const struct profile_frame *frame)
{
    const struct profile *profile = writer->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    uint64_t address = code->address + frame->offset;
    bool is_jit = code->load_time || (!code->module && code->flags & CODE_IS_MANAGED);
    protobuf_add_number(&writer->part, LOCATION_MAPPING,
                        mapping_for(writer, code->module, is_jit, address));
    protobuf_add_number(&writer->part, LOCATION_ADDRESS, address);
    for (const struct profile_position *position = export_position(writer->view, frame); position;
         position = export_caller(profile, position)) {
        char *name = export_function_name(writer->view, code, position);
        add_line(writer, name, position->file, position->line);
        free(name);
    }
}

static uint32_t location_for(struct writer *writer, size_t frame)
{
    uint32_t *id = &writer->location_of_frame[frame];
    if (*id)
        return *id;
    protobuf_add_number(&writer->part, LOCATION_ID, *id = ++writer->locations);
    if (frame < writer->profile->frames.count) {
        describe_frame(writer, &writer->profile->frames.items[frame]);
    } else {
        protobuf_add_number(&writer->part, LOCATION_MAPPING, mapping_for(writer, 0, false, 0));
        add_line(writer, TRUNCATED_NAME, 0, 0);
    }
    protobuf_add_part(&writer->whole, PROFILE_LOCATION, &writer->part);
    return *id;
}

static void add_label(struct writer *writer, struct protobuf *sample, const char *key,
                      const char *value)
{
    uint32_t key_number = add_string(writer, key);
    if (!*value || word_map_get(&writer->given_keys, key_number))
        return;
    protobuf_add_number(&writer->inner, LABEL_KEY, key_number);
    protobuf_add_number(&writer->inner, LABEL_TEXT, add_string(writer, value));
    protobuf_add_part(sample, SAMPLE_LABEL, &writer->inner);
}

static void take_given_labels(struct writer *writer, const char *list)
{
    char *copy = list ? copy_string(list) : NULL;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        add_label(writer, &writer->given_labels, key, value ? value : "");
        word_map_put(&writer->given_keys, add_string(writer, key), true);
    }
    free(copy);
}

/* The ids are text, since stores select by text and pprof would scale a number like a size. */
static void add_labels(struct writer *writer, const struct profile_thread *thread)
{
    const struct profile_process *process = &writer->profile->processes.items[thread->process];
    char id[16];
    add_label(writer, &writer->part, "process", profile_string(writer->profile, process->name));
    add_label(writer, &writer->part, "thread", profile_string(writer->profile, thread->name));
    snprintf(id, sizeof id, "%u", process->pid);
    add_label(writer, &writer->part, "pid", id);
    snprintf(id, sizeof id, "%u", thread->tid);
    add_label(writer, &writer->part, "tid", id);
    if (writer->given_labels.bytes.count)
        vector_append(&writer->part.bytes, writer->given_labels.bytes.items,
                      writer->given_labels.bytes.count);
}

/* A key that was set again has only its newest value. */
static void add_own_labels(struct writer *writer, uint32_t set)
{
    for (uint32_t i = 1; set && i < strings_count(&writer->own_keys); i++) {
        const char *key = strings_at(&writer->own_keys, i);
        if (labels_value(writer->profile, set, key) || labels_are_unknown(writer->profile, set))
            add_label(writer, &writer->part, key, labels_shown_value(writer->profile, set, key));
    }
}

static void add_sample(struct writer *writer, struct protobuf *packed, const struct sum *sum,
                       bool has_amount)
{
    const struct profile *profile = writer->profile;
    const struct tree_node *nodes = profile->stacks.nodes.items;
    for (uint32_t node = sum->first->stack; node; node = nodes[node].parent)
        protobuf_pack(packed, location_for(writer, nodes[node].label));
    if (profile_lacks_cut_mark(writer->profile, sum->first->end))
        protobuf_pack(packed, location_for(writer, profile->frames.count));
    protobuf_add_part(&writer->part, SAMPLE_LOCATIONS, packed);
    protobuf_pack(packed, sum->count);
    if (has_amount)
        protobuf_pack(packed, sum->amount);
    protobuf_add_part(&writer->part, SAMPLE_VALUES, packed);
    add_labels(writer, &profile->threads.items[sum->first->thread]);
    add_own_labels(writer, sum->first->labels);
    protobuf_add_part(&writer->whole, PROFILE_SAMPLE, &writer->part);
}

static void add_samples(struct writer *writer)
{
    VECTOR(struct sum) sums = {0};
    struct word_map numbers = {0};
    struct sum all = {0};
    struct tree owners; /* numbers the pairs of a thread and a set of labels */
    tree_init(&owners);
    vector_reserve(&sums, 1);
    vector_each (sample, &writer->profile->samples) {
        if (!view_has_sample(writer->view, sample))
            continue;
        uint32_t owner = tree_add_child(&owners, sample->thread, sample->labels);
        uint64_t key = word_of_pair(
            sample->stack, owner * 2 + profile_lacks_cut_mark(writer->profile, sample->end));
        uint64_t number = word_map_get(&numbers, key);
        if (!number) {
            vector_push(&sums, (struct sum){.first = sample});
            word_map_put(&numbers, key, number = sums.count);
        }
        sums.items[number - 1].count += 1 + (uint64_t)sample->repeats;
        sums.items[number - 1].amount += sample->period;
        all.count += 1 + (uint64_t)sample->repeats;
        all.amount += sample->period;
    }
    enum period_unit unit = export_period_unit(writer->view);
    add_types(writer, unit, all.count ? all.amount / all.count : 1);
    if (sums.count)
        add_main_mapping(writer, sums.items[sums.count - 1].first);
    struct protobuf packed = {0};
    vector_each (sum, &sums)
        add_sample(writer, &packed, sum, unit != PERIOD_UNKNOWN);
    protobuf_free(&packed);
    word_map_free(&numbers);
    tree_free(&owners);
    vector_free(&sums);
}

static void add_summary(struct writer *writer)
{
    const struct profile_summary *summary = &writer->profile->summary;
    protobuf_add_number(&writer->whole, PROFILE_TIME, summary->wall_start_time);
    protobuf_add_number(&writer->whole, PROFILE_DURATION, summary->end_time - summary->start_time);
    struct strings comments = {0};
    strings_intern(&comments, profile_string(writer->profile, summary->command));
    export_notes(writer->view, &comments);
    for (uint32_t i = 1; i < strings_count(&comments); i++)
        protobuf_add_number(&writer->whole, PROFILE_COMMENT,
                            add_string(writer, strings_at(&comments, i)));
    strings_free(&comments);
}

static bool write_gzipped(FILE *stream, uint8_t *bytes, size_t size, struct error *error)
{
    enum {
        WITH_GZIP_HEADER = MAX_WBITS + 16,
        MEMORY_LEVEL = 8,
        LEVEL = 3, /* the default takes three times as long, and saves little */
    };
    z_stream state = {.next_in = bytes, .avail_in = (uInt)size};
    if (size > INT32_MAX)
        return error_set(
            error, "pprof cannot hold more than 2 GB; choose samples with --process or --thread");
    if (deflateInit2(&state, LEVEL, Z_DEFLATED, WITH_GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_set(error, "out of memory");
    for (int result = Z_OK; result == Z_OK && !ferror(stream);) {
        uint8_t buffer[1 << 16];
        state.next_out = buffer;
        state.avail_out = sizeof buffer;
        result = deflate(&state, Z_FINISH);
        fwrite(buffer, 1, sizeof buffer - state.avail_out, stream);
    }
    deflateEnd(&state);
    return true;
}

bool write_pprof(FILE *stream, const struct view *view)
{
    if (isatty(fileno(stream)))
        return error_set(
            view->error,
            "pprof is binary, so it is not written to a terminal; add '-o profile.pb.gz'");
    struct writer writer = {
        .view = view,
        .profile = view->profile,
        .location_of_frame = allocate(view->profile->frames.count + 1, sizeof(uint32_t)),
    };
    take_given_labels(&writer, view->options->labels);
    labels_list_keys(view->profile, &writer.own_keys);
    add_samples(&writer);
    add_mappings(&writer);
    add_summary(&writer);
    for (uint32_t i = 0; i < strings_count(&writer.strings); i++)
        protobuf_add_string(&writer.whole, PROFILE_STRING, strings_at(&writer.strings, i));
    bool written =
        write_gzipped(stream, writer.whole.bytes.items, writer.whole.bytes.count, view->error);

    protobuf_free(&writer.whole);
    protobuf_free(&writer.part);
    protobuf_free(&writer.inner);
    protobuf_free(&writer.given_labels);
    strings_free(&writer.strings);
    strings_free(&writer.own_keys);
    word_map_free(&writer.functions);
    word_map_free(&writer.mapping_ids);
    word_map_free(&writer.given_keys);
    vector_free(&writer.mappings);
    free(writer.location_of_frame);
    return written;
}
