#include "tools/report/terminal/events.h"

#include "common/event_names.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/json.h"
#include "tools/formats/stack_end.h"
#include "tools/report/filter.h"
#include "tools/report/terminal/names.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#define JIT_EVENT "jit"
#define SEPARATORS ",+ "

enum {
    FIELDS_BEFORE_PAYLOAD = 3 /* of an EventSource's event */
};

static bool is_word(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

/* The bit of each type that a word stands for; bit 0 is for compilations. */
static unsigned types_of_word(const char *word, size_t length)
{
    unsigned groups = 0;
    unsigned types = is_word(word, length, JIT_EVENT) || is_word(word, length, "all");
    event_groups_add(&groups, word, length);
    for (unsigned type = JITAGENT_EVENT_GC; event_type_is_known(type); type++) {
        if (is_word(word, length, event_type_name(type)) ||
            event_groups_have(groups, event_type_group(type)))
            types |= 1u << type;
    }
    return types;
}

char *events_unknown_name(const char *list)
{
    for (size_t length; *(list += strspn(list, SEPARATORS)); list += length) {
        length = strcspn(list, SEPARATORS);
        if (!types_of_word(list, length))
            return format_string("%.*s", (int)length, list);
    }
    return NULL;
}

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; *(list += strspn(list, SEPARATORS)); list += length) {
        length = strcspn(list, SEPARATORS);
        unsigned types = types_of_word(list, length);
        for (unsigned type = 0; type < JITAGENT_EVENT_TYPE_COUNT; type++) {
            if ((types >> type & 1) && strcmp(name, type ? event_type_name(type) : JIT_EVENT) == 0)
                return true;
        }
    }
    return false;
}

/* With as few digits as give the same number back. JSON has no word for the others. */
static void write_real(FILE *stream, uint64_t bits)
{
    double real;
    char digits[32];
    memcpy(&real, &bits, sizeof real);
    snprintf(digits, sizeof digits, "%.15g", real);
    if (strtod(digits, NULL) != real)
        snprintf(digits, sizeof digits, "%.17g", real);
    fputs(isfinite(real) ? digits
          : isnan(real)  ? "\"NaN\""
          : real > 0     ? "\"Infinity\""
                         : "\"-Infinity\"",
          stream);
}

static void write_value(FILE *stream, const struct profile *profile,
                        const struct profile_field *field)
{
    switch (field->type) {
    case FIELD_SIGNED: fprintf(stream, "%" PRId64, (int64_t)field->value); break;
    case FIELD_REAL: write_real(stream, field->value); break;
    case FIELD_BOOLEAN: fputs(field->value ? "true" : "false", stream); break;
    case FIELD_TEXT:
        json_write_string(stream, profile_string(profile, (uint32_t)field->value));
        break;
    default: fprintf(stream, "%" PRIu64, field->value);
    }
}

static const char *name_of_node(const struct profile *profile, uint32_t node)
{
    const struct profile_frame *frame =
        &profile->frames.items[profile->stacks.nodes.items[node].label];
    return profile_string(profile, profile->codes.items[frame->code].name);
}

static void write_json_stack(struct json *json, const struct profile *profile,
                             const struct profile_runtime_event *event)
{
    json_array(json, "stack");
    for (uint32_t node = event->stack; node; node = profile->stacks.nodes.items[node].parent)
        json_string(json, NULL, name_of_node(profile, node));
    if (profile_lacks_cut_mark(profile, event->end))
        json_string(json, NULL, "[truncated]");
    json_end(json);
}

/* The program names the fields of its own events, so those get an object of their own. */
static void write_json(FILE *stream, const struct profile *profile,
                       const struct profile_runtime_event *event)
{
    const struct profile_thread *thread = &profile->threads.items[event->thread];
    const char *name = profile_string(profile, event->name);
    struct json json = {.stream = stream};
    json_object(&json, NULL);
    json_unsigned(&json, "time", event->time);
    json_unsigned(&json, "pid", profile->processes.items[thread->process].pid);
    json_unsigned(&json, "tid", thread->tid);
    json_string(&json, "event", name);
    if (event->duration)
        json_unsigned(&json, "duration", event->duration);
    if (event->repeats)
        json_unsigned(&json, "weight", 1 + (uint64_t)event->repeats);
    bool has_payload = event->field_count > FIELDS_BEFORE_PAYLOAD &&
                       strcmp(name, event_type_name(JITAGENT_EVENT_EVENTSOURCE)) == 0;
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct profile_field *field = &profile->fields.items[event->first_field + i];
        if (has_payload && i == FIELDS_BEFORE_PAYLOAD)
            json_object(&json, "payload");
        write_value(json_value(&json, profile_string(profile, field->name)), profile, field);
    }
    if (has_payload)
        json_end(&json);
    if (event->stack)
        write_json_stack(&json, profile, event);
    json_end(&json);
}

static void write_frame(FILE *stream, const struct profile *profile, uint32_t node)
{
    const struct profile_frame *frame =
        &profile->frames.items[profile->stacks.nodes.items[node].label];
    const struct profile_position *position = &profile->positions.items[frame->position];
    print_name(stream, name_of_node(profile, node), 0);
    if (!position->line)
        return;
    fputs(" (", stream);
    print_name(stream, source_file_name(profile_string(profile, position->file)), 0);
    fprintf(stream, ":%u)", position->line);
}

/* The class library's frames are the same for every event of an EventSource. */
static uint32_t telling_frame(const struct profile *profile, uint32_t node)
{
    const struct tree_node *nodes = profile->stacks.nodes.items;
    for (; node && nodes[node].parent; node = nodes[node].parent) {
        uint32_t name = profile->codes.items[profile->frames.items[nodes[node].label].code].name;
        if (!starts_with(profile_string(profile, name), "System.Diagnostics.Tracing."))
            break;
    }
    return node;
}

static void write_line(FILE *stream, const struct profile *profile,
                       const struct profile_runtime_event *event, bool with_stack)
{
    const struct profile_thread *thread = &profile->threads.items[event->thread];
    char duration[32] = "";
    if (event->duration)
        snprintf(duration, sizeof duration, "%.3f", (double)event->duration / 1e6);
    fprintf(stream, "%11.6f %7u %7u %10s  ",
            (double)(int64_t)(event->time - profile->summary.start_time) / 1e9,
            profile->processes.items[thread->process].pid, thread->tid, duration);
    print_name(stream, profile_string(profile, event->name), 0);
    if (event->repeats)
        fprintf(stream, " (for %" PRIu64 ")", 1 + (uint64_t)event->repeats);
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct profile_field *field = &profile->fields.items[event->first_field + i];
        fputc(' ', stream);
        print_name(stream, profile_string(profile, field->name), 0);
        fputc('=', stream);
        write_value(stream, profile, field);
    }
    for (uint32_t node = with_stack ? event->stack : telling_frame(profile, event->stack); node;
         node = with_stack ? profile->stacks.nodes.items[node].parent : 0) {
        fputs(with_stack ? "\n\t" : " in ", stream);
        write_frame(stream, profile, node);
    }
    fputs(with_stack && profile_lacks_cut_mark(profile, event->end) ? "\n\t[truncated]\n" : "\n",
          stream);
}

static void write_events(FILE *stream, const struct chosen_events *events, enum events_form form)
{
    bool has_list =
        events->in_order.count && (form == EVENTS_AS_LIST || form == EVENTS_WITH_STACKS);
    if (has_list)
        fprintf(stream, "%11s %7s %7s %10s  %s\n", "seconds", "pid", "tid", "took ms", "event");
    vector_each (event, &events->in_order) {
        if (ferror(stream))
            return;
        if (form == EVENTS_AS_JSON)
            write_json(stream, events->profile, *event);
        else if (has_list)
            write_line(stream, events->profile, *event, form == EVENTS_WITH_STACKS);
    }
    fputs(has_list ? "\n" : "", stream);
    if (form != EVENTS_AS_JSON)
        write_events_summary(stream, events);
}

bool report_events(const struct profile *profile, const struct report_options *options,
                   enum events_form form, const char *path, struct error *error)
{
    bool *thread_is_chosen = choose_threads(profile, options, error);
    if (!thread_is_chosen)
        return false;
    struct chosen_events events = {.profile = profile};
    vector_each (event, &profile->runtime_events) {
        if (thread_is_chosen[event->thread] &&
            (!options->event || is_listed(options->event, profile_string(profile, event->name))))
            vector_push(&events.in_order, event);
    }
    struct output_file output;
    bool written = output_open(&output, path, error);
    if (written) {
        write_events(output.stream, &events, form);
        written = output_finish(&output, error);
    }
    vector_free(&events.in_order);
    free(thread_is_chosen);
    return written;
}
