#include "tools/report/export/pprof_writer.h"

#include "tools/formats/pprof/fields.h"

struct pprof_writer pprof_begin(const struct view *view)
{
    return (struct pprof_writer){
        .tables = {.view = view, .layout = {PROFILE_LOCATION, PROFILE_FUNCTION, .has_ids = true}}};
}

static void add_text(struct pprof_writer *writer, struct protobuf *message, unsigned field,
                     const char *text)
{
    protobuf_add_number(message, field, stack_tables_string(&writer->tables, text));
}

static void add_value_type(struct pprof_writer *writer, unsigned field, struct value_type type)
{
    add_text(writer, &writer->part, VALUE_TYPE, type.type);
    add_text(writer, &writer->part, VALUE_UNIT, type.unit);
    protobuf_add_part(&writer->tables.message, field, &writer->part);
}

void pprof_add_sample_type(struct pprof_writer *writer, struct value_type type)
{
    add_value_type(writer, PROFILE_SAMPLE_TYPE, type);
}

void pprof_set_period(struct pprof_writer *writer, struct value_type type, uint64_t period)
{
    add_value_type(writer, PROFILE_PERIOD_TYPE, type);
    protobuf_add_number(&writer->tables.message, PROFILE_PERIOD, period);
}

void pprof_add_comment(struct pprof_writer *writer, const char *text)
{
    add_text(writer, &writer->tables.message, PROFILE_COMMENT, text);
}

void pprof_add_label(struct pprof_writer *writer, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    add_text(writer, &writer->part, LABEL_KEY, key);
    add_text(writer, &writer->part, LABEL_TEXT, value);
    protobuf_add_part(&writer->sample, SAMPLE_LABEL, &writer->part);
}

void pprof_add_sample(struct pprof_writer *writer, const struct profile_sample *sample,
                      const uint64_t *values, size_t count)
{
    stack_tables_pack(&writer->tables, sample, &writer->part);
    protobuf_add_part(&writer->sample, SAMPLE_LOCATIONS, &writer->part);
    for (size_t i = 0; i < count; i++)
        protobuf_pack(&writer->part, values[i]);
    protobuf_add_part(&writer->sample, SAMPLE_VALUES, &writer->part);
    protobuf_add_part(&writer->tables.message, PROFILE_SAMPLE, &writer->sample);
}

static void add_mappings(struct pprof_writer *writer)
{
    struct stack_tables *tables = &writer->tables;
    struct protobuf *part = &writer->part;
    vector_each (mapping, &tables->mappings) {
        protobuf_add_number(part, MAPPING_ID, (uint64_t)(mapping - tables->mappings.items) + 1);
        protobuf_add_number(part, MAPPING_LIMIT, mapping->limit);
        protobuf_add_number(part, MAPPING_FILE, stack_tables_mapping_file(tables, mapping));
        add_text(writer, part, MAPPING_BUILD_ID, stack_tables_build_id(tables, mapping));
        /* Otherwise pprof would look for names in whatever file has that path today. */
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
            protobuf_add_number(part, field, true);
        protobuf_add_part(&tables->message, PROFILE_MAPPING, part);
    }
}

struct protobuf pprof_finish(struct pprof_writer *writer, uint64_t wall_start_time)
{
    struct stack_tables *tables = &writer->tables;
    const struct profile_summary *summary = &tables->view->profile->summary;
    add_mappings(writer);
    protobuf_add_number(&tables->message, PROFILE_TIME, wall_start_time);
    protobuf_add_number(&tables->message, PROFILE_DURATION,
                        summary->end_time - summary->start_time);
    protobuf_free(&writer->sample);
    protobuf_free(&writer->part);
    return stack_tables_finish(tables, PROFILE_STRING);
}
