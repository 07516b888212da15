#include "common/event_names.h"

#include <string.h>
#include <strings.h>

static const char *const group_names[JITAGENT_GROUP_COUNT] = {
    [JITAGENT_GROUP_GC] = "gc",
    [JITAGENT_GROUP_EXCEPTIONS] = "exceptions",
    [JITAGENT_GROUP_LOCKS] = "locks",
    [JITAGENT_GROUP_ALLOC] = "alloc",
    [JITAGENT_GROUP_LOADER] = "loader",
    [JITAGENT_GROUP_THREADS] = "threads",
    [JITAGENT_GROUP_EVENTSOURCE] = "eventsource",
    [JITAGENT_GROUP_HEAP] = "heap",
};

static const struct {
    const char *name;
    enum jitagent_event_group group;
} types[JITAGENT_EVENT_TYPE_COUNT] = {
    [JITAGENT_EVENT_GC] = {"gc", JITAGENT_GROUP_GC},
    [JITAGENT_EVENT_EXCEPTION] = {"exception", JITAGENT_GROUP_EXCEPTIONS},
    [JITAGENT_EVENT_LOCK] = {"lock", JITAGENT_GROUP_LOCKS},
    [JITAGENT_EVENT_ALLOC] = {"alloc", JITAGENT_GROUP_ALLOC},
    [JITAGENT_EVENT_ASSEMBLY_LOAD] = {"assembly_load", JITAGENT_GROUP_LOADER},
    [JITAGENT_EVENT_ASSEMBLY_UNLOAD] = {"assembly_unload", JITAGENT_GROUP_LOADER},
    [JITAGENT_EVENT_THREAD_START] = {"thread_start", JITAGENT_GROUP_THREADS},
    [JITAGENT_EVENT_THREAD_END] = {"thread_end", JITAGENT_GROUP_THREADS},
    [JITAGENT_EVENT_THREAD_POOL] = {"thread_pool", JITAGENT_GROUP_THREADS},
    [JITAGENT_EVENT_EVENTSOURCE] = {"eventsource", JITAGENT_GROUP_EVENTSOURCE},
    [JITAGENT_EVENT_TASK_WAIT] = {"task_wait", JITAGENT_GROUP_THREADS},
    [JITAGENT_EVENT_HEAP] = {"heap", JITAGENT_GROUP_HEAP},
};

const char *event_group_name(unsigned group)
{
    return group < JITAGENT_GROUP_COUNT ? group_names[group] : "other";
}

static bool is_word(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

bool event_groups_add(unsigned *groups, const char *word, size_t length)
{
    /* Compilations are always logged, so whoever asks for them has them. */
    bool is_all = is_word(word, length, "all");
    bool is_known = is_all || is_word(word, length, "none") || is_word(word, length, "jit");
    *groups |= is_all ? EVENT_GROUPS_OF_ALL : 0;
    for (unsigned group = 0; group < JITAGENT_GROUP_COUNT; group++) {
        if (is_word(word, length, group_names[group])) {
            *groups |= 1u << group;
            is_known = true;
        }
    }
    return is_known;
}

const char *event_type_name(unsigned type)
{
    return types[type].name;
}

enum jitagent_event_group event_type_group(unsigned type)
{
    return types[type].group;
}

static const struct jitagent_field *find_field(const struct jitagent_event *event, const char *name)
{
    for (uint32_t i = 0; i < event->field_count; i++) {
        if (strcmp(event->fields[i].name, name) == 0)
            return &event->fields[i];
    }
    return NULL;
}

uint64_t event_number(const struct jitagent_event *event, const char *name)
{
    const struct jitagent_field *field = find_field(event, name);
    return field && field->kind <= JITAGENT_FIELD_SIGNED ? field->number : 0;
}

const char *event_text(const struct jitagent_event *event, const char *name)
{
    const struct jitagent_field *field = find_field(event, name);
    return field && field->kind == JITAGENT_FIELD_TEXT && field->text ? field->text : "";
}
