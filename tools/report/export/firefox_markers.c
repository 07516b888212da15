#include "tools/report/export/firefox_markers.h"

#include "common/text.h"

#include <inttypes.h>
#include <math.h>

enum {
    KEY_SIZE = sizeof "field4294967295_4294967295"
};

static const struct marker_type {
    const char *event;
    const char *title;
    const char *label;
    unsigned category;
    bool is_in_timeline;
} known_types[] = {
    {"gc", "GC", "generation {marker.data.generation}, {marker.data.reason}", CODE_GC, true},
    {"jit", "JIT", "{marker.data.method} {marker.data.tier}", CODE_JIT_COMPILER, true},
    {"exception", "Exception", "{marker.data.typeName} {marker.data.message}", OTHER_MARKERS,
     false},
    {"lock", "Lock contention", NULL, OTHER_MARKERS, false},
    {"alloc", "Allocation", "{marker.data.typeName}", OTHER_MARKERS, false},
    {"eventsource", "EventSource", "{marker.data.provider} {marker.data.name}", OTHER_MARKERS,
     false},
};

static struct marker_type type_named(const char *event)
{
    for (size_t i = 0; i < COUNT_OF(known_types); i++) {
        if (strcmp(known_types[i].event, event) == 0)
            return known_types[i];
    }
    return (struct marker_type){event, event, NULL, OTHER_MARKERS, false};
}

const char *marker_title(const struct profile *profile, const struct profile_runtime_event *event)
{
    return type_named(profile_string(profile, event->name)).title;
}

unsigned marker_category(const struct profile *profile, const struct profile_runtime_event *event)
{
    return type_named(profile_string(profile, event->name)).category;
}

/* A program names the fields of its own events, and must not take a key that the viewer reads. */
static const char *key_of(const struct profile *profile, const struct schema_field *field,
                          char spare[KEY_SIZE])
{
    const char *name = profile_string(profile, field->name);
    bool is_plain = *name && *name != '_' && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")];
    if (is_plain && !field->earlier && strcmp(name, "cause") != 0)
        return strcmp(name, "type") == 0 ? "typeName" : name;
    snprintf(spare, KEY_SIZE, "field%u_%u", field->name, field->earlier);
    return spare;
}

static const char *format_of(const char *event, const char *name, enum field_type type)
{
    if (type != FIELD_UNSIGNED && type != FIELD_SIGNED)
        return "string";
    if (strcmp(event, "eventsource") == 0)
        return "integer";
    bool is_size =
        strcmp(name, "size") == 0 || strcmp(name, "bytes") == 0 || starts_with(name, "heap_");
    return is_size ? "bytes" : strcmp(name, "pause") == 0 ? "nanoseconds" : "integer";
}

static const struct schema_field *learn_field(struct marker_schemas *schemas,
                                              struct schema_field field)
{
    uint64_t key = hash_word(word_of_pair(field.type, field.name)) + field.earlier;
    if (!word_map_get(&schemas->field_numbers, key)) {
        vector_push(&schemas->fields, field);
        word_map_put(&schemas->field_numbers, key, schemas->fields.count);
    }
    struct schema_field *known =
        &schemas->fields.items[word_map_get(&schemas->field_numbers, key) - 1];
    if (strcmp(known->format, field.format) != 0)
        known->format = "string"; /* which shows any value */
    return known;
}

static void write_value(FILE *stream, const struct profile *profile,
                        const struct profile_field *field)
{
    double real;
    memcpy(&real, &field->value, sizeof real);
    if (field->type == FIELD_TEXT)
        json_write_string(stream, profile_string(profile, (uint32_t)field->value));
    else if (field->type == FIELD_REAL)
        fprintf(stream, isfinite(real) ? "%.17g" : "\"%g\"", real);
    else if (field->type == FIELD_BOOLEAN)
        fputs(field->value ? "true" : "false", stream);
    else
        fprintf(stream, field->type == FIELD_SIGNED ? "%" PRId64 : "%" PRIu64, field->value);
}

void marker_write_fields(struct json *json, struct marker_schemas *schemas,
                         const struct profile *profile, const struct profile_runtime_event *event)
{
    bool is_known = false;
    vector_each (type, &schemas->types)
        is_known |= *type == event->name;
    if (!is_known)
        vector_push(&schemas->types, event->name);
    const char *type = profile_string(profile, event->name);
    json_string(json, "type", type);
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct profile_field *fields = profile->fields.items + event->first_field;
        struct schema_field field = {
            event->name, fields[i].name, 0,
            format_of(type, profile_string(profile, fields[i].name), fields[i].type)};
        for (uint32_t j = 0; j < i; j++)
            field.earlier += fields[j].name == field.name;
        char spare[KEY_SIZE];
        const char *key = key_of(profile, learn_field(schemas, field), spare);
        write_value(json_value(json, key), profile, &fields[i]);
    }
}

static void write_schema(struct json *json, const struct marker_schemas *schemas,
                         const struct profile *profile, uint32_t name)
{
    struct marker_type type = type_named(profile_string(profile, name));
    static const char *const displays[] = {"marker-chart", "marker-table", "timeline-overview"};
    json_object(json, NULL);
    json_string(json, "name", type.event);
    if (type.label) {
        json_string(json, "chartLabel", type.label);
        json_string(json, "tableLabel", type.label);
    }
    JSON_ARRAY_OF(json, "display", 2U + type.is_in_timeline, json_string(json, NULL, displays[i]));
    json_array(json, "fields");
    vector_each (field, &schemas->fields) {
        if (field->type != name)
            continue;
        char spare[KEY_SIZE];
        json_object(json, NULL);
        json_string(json, "key", key_of(profile, field, spare));
        json_string(json, "format", field->format);
        json_string(json, "label", profile_string(profile, field->name));
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

void marker_write_schemas(struct json *json, const struct marker_schemas *schemas,
                          const struct profile *profile)
{
    JSON_ARRAY_OF(json, "markerSchema", schemas->types.count,
                  write_schema(json, schemas, profile, schemas->types.items[i]));
}

void marker_schemas_free(struct marker_schemas *schemas)
{
    vector_free(&schemas->types);
    vector_free(&schemas->fields);
    word_map_free(&schemas->field_numbers);
}
