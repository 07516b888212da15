#include "common/event_record.h"

#include "common/basics.h"

bool event_record_read(struct event_record *read, const struct code_record *record)
{
    const struct jitagent_log_event *fixed = &record->event;
    struct cursor body = record->event_body;
    read->event = (struct jitagent_event){
        .struct_size = sizeof read->event,
        .type = fixed->type,
        .flags = fixed->flags,
        .start = fixed->start,
        .duration = fixed->duration,
        .fields = read->fields,
        .frames = (const void *)cursor_take(&body, fixed->frame_count * sizeof(uint64_t)),
        .field_count = SMALLER(fixed->field_count, JITAGENT_MAX_EVENT_FIELDS),
        .frame_count = SMALLER(fixed->frame_count, JITAGENT_MAX_EVENT_FRAMES),
        .weight = LARGER(fixed->weight, 1),
    };
    for (uint32_t i = 0; i < read->event.field_count; i++) {
        struct jitagent_field *field = &read->fields[i];
        field->kind = cursor_u8(&body);
        field->name = cursor_string(&body);
        if (field->kind >= JITAGENT_FIELD_KIND_COUNT)
            return false;
        if (field->kind == JITAGENT_FIELD_TEXT)
            field->text = cursor_string(&body);
        else
            field->number = cursor_u64(&body);
    }
    return !body.failed;
}
