#include "agent/log/event_log.h"

#include "agent/log/flood.h"
#include "agent/log/log_file.h"
#include "common/basics.h"
#include "common/event_names.h"

#include <stdatomic.h>

static struct {
    struct flood flood;
    _Atomic uint64_t dropped;
} groups[JITAGENT_GROUP_COUNT];

/* By type, because working out an event's fields may cause another. */
static _Thread_local uint32_t admitted_weights[JITAGENT_EVENT_TYPE_COUNT];

void event_log_count_drop(const struct jitagent_event *event)
{
    groups[event_type_group(event->type)].dropped += event->weight;
}

bool event_log_admit(enum jitagent_event_type type, uint64_t kind)
{
    struct flood *flood = &groups[event_type_group(type)].flood;
    admitted_weights[type] =
        flood_weigh(flood, kind * JITAGENT_EVENT_TYPE_COUNT + type, clock_now(CLOCK_MONOTONIC));
    return admitted_weights[type];
}

uint32_t event_log_take_weight(enum jitagent_event_type type)
{
    uint32_t weight = LARGER(admitted_weights[type], 1);
    admitted_weights[type] = 0;
    return weight;
}

void event_log_store_drops(void)
{
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++) {
        if (groups[group].dropped)
            log_file_count_dropped_events(group, atomic_exchange(&groups[group].dropped, 0));
    }
}

void event_log_forget_drops(void)
{
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++)
        groups[group].dropped = 0;
}

static size_t size_of_field(const struct jitagent_field *field)
{
    return 1 + log_string_size(field->name) +
           (field->kind == JITAGENT_FIELD_TEXT ? log_string_size(field->text)
                                               : sizeof field->number);
}

static void add_field(struct log_draft *draft, const struct jitagent_field *field)
{
    log_draft_add(draft, &(uint8_t){(uint8_t)field->kind}, 1);
    log_draft_add_string(draft, field->name);
    if (field->kind == JITAGENT_FIELD_TEXT)
        log_draft_add_string(draft, field->text);
    else
        log_draft_add(draft, &field->number, sizeof field->number);
}

int event_log_write(const struct jitagent_event *event)
{
    const struct jitagent_log_event fixed = {
        .start = event->start,
        .duration = event->duration,
        .type = (uint16_t)event->type,
        .flags = (uint16_t)event->flags,
        .frame_count = (uint16_t)event->frame_count,
        .field_count = (uint16_t)event->field_count,
        .weight = event->weight,
    };
    size_t frames_size = event->frame_count * sizeof *event->frames;
    size_t size = frames_size;
    for (uint32_t i = 0; i < event->field_count; i++)
        size += size_of_field(&event->fields[i]);
    struct log_draft draft;
    int result = log_file_begin_event(&draft, JITAGENT_LOG_EVENT, &fixed, sizeof fixed, size);
    if (result != 0) {
        event_log_count_drop(event);
        return result;
    }
    log_draft_add(&draft, event->frames, frames_size);
    for (uint32_t i = 0; i < event->field_count; i++)
        add_field(&draft, &event->fields[i]);
    result = log_file_commit(&draft);
    if (result != 0)
        event_log_count_drop(event);
    return result;
}

void event_log_note_groups(unsigned groups_on)
{
    const struct jitagent_log_event fixed = {.type = JITAGENT_LOG_GROUPS_ARE_ON,
                                             .flags = (uint16_t)groups_on};
    log_file_append(JITAGENT_LOG_EVENT, &fixed, sizeof fixed);
}
