#include "tools/perf_events/fields.h"

#include "common/text.h"
#include "tools/perf_events/tracepoint.h"

#include <traceevent/event-parse.h>

static unsigned size_if_signed(const char *type)
{
    static const struct {
        const char *type;
        unsigned size;
    } signed_types[] = {
        {"int", 4},          {"pid_t", 4}, {"clockid_t", 4}, {"key_t", 4},
        {"key_serial_t", 4}, {"mqd_t", 4}, {"__s32", 4},     {"timer_t", 4},
        {"long", 8},         {"off_t", 8}, {"loff_t", 8},    {"ssize_t", 8},
    };
    type += starts_with(type, "const ") ? strlen("const ") : 0;
    for (size_t i = 0; i < COUNT_OF(signed_types); i++) {
        if (strcmp(type, signed_types[i].type) == 0)
            return signed_types[i].size;
    }
    return 0;
}

static void add_fields(struct fields *fields, const struct tep_format_field *parsed)
{
    for (; parsed; parsed = parsed->next) {
        struct field field = {
            .name = copy_string(parsed->name ? parsed->name : ""),
            .type = copy_string(parsed->type ? parsed->type : ""),
            .offset = (unsigned)parsed->offset,
            .size = (unsigned)parsed->size,
            .is_signed = parsed->flags & TEP_FIELD_IS_SIGNED,
        };
        field.is_number =
            !(parsed->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
            (field.size == 1 || field.size == 2 || field.size == 4 || field.size == 8);
        if (field.size == 8 && !field.is_signed)
            field.signed_argument_size = size_if_signed(field.type);
        vector_push(&fields->all, field);
    }
}

/* False, silently, if the text is no format. */
static bool fields_parse(struct fields *fields, const char *format, size_t size)
{
    *fields = (struct fields){0};
    struct tep_handle *parser = tep_alloc();
    if (!parser)
        return false;
    tep_set_loglevel(TEP_LOG_NONE);
    /* The result is not needed: it also tells of a print format that the library cannot follow. */
    struct tep_event *event = NULL;
    tep_parse_format(parser, &event, format, size, "system");
    if (event) {
        add_fields(fields, event->format.fields);
        add_fields(fields, event->format.common_fields);
    }
    tep_free(parser);
    return fields->all.count;
}

bool fields_load(struct fields *fields, const char *tracepoint)
{
    *fields = (struct fields){0};
    size_t size;
    char *format = tracepoint_format(tracepoint, &size);
    bool is_loaded = format && fields_parse(fields, format, size);
    free(format);
    return is_loaded;
}

void fields_free(struct fields *fields)
{
    vector_each (field, &fields->all) {
        free(field->name);
        free(field->type);
    }
    vector_free(&fields->all);
}

const struct field *fields_find(const struct fields *fields, const char *name)
{
    vector_each (field, &fields->all) {
        if (strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

char *fields_advice(const struct fields *fields, const char *name)
{
    char buffer[1024];
    struct text all = text_over(buffer, sizeof buffer);
    struct suggestions near = {.word = name};
    vector_each (field, &fields->all) {
        suggestions_offer(&near, field->name, field->name);
        if (starts_with(field->name, "common_") && strcmp(field->name, "common_pid") != 0)
            continue;
        text_add_item(&all, ", ", field->name);
    }
    char *question = suggestions_finish(&near, ".");
    char *advice = format_string("%s There are: %s", question, buffer);
    free(question);
    return advice;
}
