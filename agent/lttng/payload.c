#include "agent/lttng/payload.h"

#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    FIRST_OWN_FIELD = 3, /* after provider, name and id */
    LONGEST_ESCAPE = 6,
    LONGEST_NUMBER = 32,
};

static void add_string(struct text *json, const char *string)
{
    text_add_char(json, '"');
    for (; *string; string++) {
        unsigned char character = (unsigned char)*string;
        if (character < ' ') {
            text_add(json, character < 16 ? "\\u000" : "\\u00");
            text_add_number(json, character, 16);
            continue;
        }
        if (character == '"' || character == '\\')
            text_add_char(json, '\\');
        text_add_char(json, *string);
    }
    text_add_char(json, '"');
}

static void add_value(struct text *json, const struct jitagent_field *field)
{
    char number[LONGEST_NUMBER] = "null";
    if (field->kind == JITAGENT_FIELD_TEXT) {
        add_string(json, field->text);
        return;
    }
    if (field->kind == JITAGENT_FIELD_BOOLEAN)
        snprintf(number, sizeof number, "%s", field->number ? "true" : "false");
    else if (field->kind == JITAGENT_FIELD_SIGNED)
        snprintf(number, sizeof number, "%" PRId64, field->signed_number);
    else if (field->kind == JITAGENT_FIELD_UNSIGNED)
        snprintf(number, sizeof number, "%" PRIu64, field->number);
    else if (isfinite(field->real))
        snprintf(number, sizeof number, "%.17g", field->real);
    char *comma = strchr(number, ','); /* the host's locale may spell the point that way */
    if (comma)
        *comma = '.';
    text_add(json, number);
}

char *payload_as_json(const struct jitagent_event *event)
{
    size_t capacity = LONGEST_NUMBER;
    for (uint32_t i = FIRST_OWN_FIELD; i < event->field_count; i++) {
        const struct jitagent_field *field = &event->fields[i];
        size_t length = field->kind == JITAGENT_FIELD_TEXT ? strlen(field->text) : 0;
        capacity += (strlen(field->name) + length) * LONGEST_ESCAPE + (size_t)2 * LONGEST_NUMBER;
    }
    char *buffer = malloc(capacity);
    if (!buffer)
        return NULL;
    struct text json = text_over(buffer, capacity);
    text_add_char(&json, '{');
    for (uint32_t i = FIRST_OWN_FIELD; i < event->field_count; i++) {
        text_add(&json, i > FIRST_OWN_FIELD ? ", " : "");
        add_string(&json, event->fields[i].name);
        text_add_char(&json, ':');
        add_value(&json, &event->fields[i]);
    }
    text_add_char(&json, '}');
    return buffer;
}
