#include "agent/lttng/own_events.h"

#include "common/text.h"

#include "agent/lttng/payload.h"
#include "agent/lttng/tracepoint.h"
#include "common/basics.h"
#include "common/event_names.h"

#define CODE_FIELDS "address:x64 size:u64 name:text tier:text module:x64 method:x64 token:x32"
#define MODULE_FIELDS "id:x64 name:text path:text"
#define STACK_FIELDS " weight:u32 stack_is_cut:u8 stack:addresses"

/* The types of runtime events come first, under their own numbers. */
enum {
    CODE_LOAD = JITAGENT_EVENT_TYPE_COUNT,
    CODE_UNLOAD,
    MODULE_LOAD,
    MODULE_UNLOAD,
    JIT,
    PASS_THROUGH,
    DUMP_BEGIN,
    DUMP_MODULE,
    DUMP_CODE,
    DUMP_END,
    TRACEPOINT_COUNT,
};

static const struct {
    const char *fields;
    const char *name; /* NULL for that of the event type */
} descriptions[TRACEPOINT_COUNT] = {
    [JITAGENT_EVENT_GC] = {"number:u64 generation:u32 reason:text kind:text duration:u64 pause:u64 "
                           "heap_before:u64 heap_after:u64 gen0:u64 gen1:u64 gen2:u64 large:u64 "
                           "pinned:u64" STACK_FIELDS},
    [JITAGENT_EVENT_EXCEPTION] = {"type:text message:text" STACK_FIELDS},
    [JITAGENT_EVENT_LOCK] = {"duration:u64" STACK_FIELDS},
    [JITAGENT_EVENT_ALLOC] = {"type:text size:u64 bytes:u64" STACK_FIELDS},
    [JITAGENT_EVENT_ASSEMBLY_LOAD] = {"name:text path:text" STACK_FIELDS},
    [JITAGENT_EVENT_ASSEMBLY_UNLOAD] = {"name:text weight:u32"},
    [JITAGENT_EVENT_THREAD_START] = {"thread:u32 weight:u32"},
    [JITAGENT_EVENT_THREAD_END] = {"thread:u32 weight:u32"},
    [JITAGENT_EVENT_THREAD_POOL] = {"action:text workers:u32 reason:text weight:u32"},
    [JITAGENT_EVENT_EVENTSOURCE] = {"provider:text name:text id:u32 payload:text" STACK_FIELDS},
    [CODE_LOAD] = {CODE_FIELDS, "code_load"},
    [CODE_UNLOAD] = {"address:x64 size:u64", "code_unload"},
    [MODULE_LOAD] = {MODULE_FIELDS, "module_load"},
    [MODULE_UNLOAD] = {"id:x64", "module_unload"},
    [JIT] = {"name:text tier:text address:x64 size:u64 duration:u64", "jit"},
    [PASS_THROUGH] = {"provider:text id:u32 version:u32 payload:bytes", "runtime_event"},
    [DUMP_BEGIN] = {"", "statedump_begin"},
    [DUMP_MODULE] = {MODULE_FIELDS, "statedump_module"},
    [DUMP_CODE] = {CODE_FIELDS " age:u64", "statedump_code"},
    [DUMP_END] = {"code_count:u64 is_whole:u8", "statedump_end"},
};

static struct tracepoint *tracepoints[TRACEPOINT_COUNT];

bool own_events_register(void)
{
    struct tracepoint_set *set = tracepoint_set_new("jitagent");
    for (unsigned i = 0; i < TRACEPOINT_COUNT; i++) {
        const char *fields = descriptions[i].fields;
        if (!fields)
            continue;
        const char *name = descriptions[i].name ? descriptions[i].name : event_type_name(i);
        tracepoints[i] = tracepoint_add(set, name, fields, strlen(fields));
        if (!tracepoints[i])
            return false;
    }
    return tracepoint_set_register(set);
}

static bool write_code(unsigned index, const void *session, const struct jitagent_code *code,
                       uint64_t age)
{
    const struct value values[] = {
        {.number = (uintptr_t)code->address},
        {.number = code->size},
        {.text = code->name},
        {.text = code->tier},
        {.number = code->module},
        {.number = code->method},
        {.number = code->token},
        {.number = age},
    };
    return tracepoint_write(tracepoints[index], session, values);
}

static void write_module(unsigned index, const void *session, const struct jitagent_module *module)
{
    const struct value values[] = {
        {.number = module->id}, {.text = module->name}, {.text = module->path}};
    tracepoint_write(tracepoints[index], session, values);
}

void own_code_load(const struct jitagent_code *code)
{
    write_code(CODE_LOAD, NULL, code, 0);
    if (!code->compile_start || !tracepoint_is_enabled(tracepoints[JIT]))
        return;
    const struct value values[] = {
        {.text = code->name},
        {.text = code->tier},
        {.number = (uintptr_t)code->address},
        {.number = code->size},
        {.number = clock_now(CLOCK_MONOTONIC) - code->compile_start},
    };
    tracepoint_write(tracepoints[JIT], NULL, values);
}

void own_code_unload(const void *address, size_t size)
{
    const struct value values[] = {{.number = (uintptr_t)address}, {.number = size}};
    tracepoint_write(tracepoints[CODE_UNLOAD], NULL, values);
}

void own_module_load(const struct jitagent_module *module)
{
    write_module(MODULE_LOAD, NULL, module);
}

void own_module_unload(uint64_t id)
{
    tracepoint_write(tracepoints[MODULE_UNLOAD], NULL, &(struct value){.number = id});
}

void own_event(const struct jitagent_event *event)
{
    const struct tracepoint *tracepoint = tracepoints[event->type];
    if (!tracepoint || !tracepoint_is_enabled(tracepoint))
        return;
    struct value values[MOST_FIELDS] = {0};
    char *payload = NULL;
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        const char *name = tracepoint->field_names[i];
        if (strcmp(name, "stack") == 0)
            values[i] = (struct value){.items = event->frames, .count = event->frame_count};
        else if (strcmp(name, "stack_is_cut") == 0)
            values[i].number = (event->flags & JITAGENT_EVENT_STACK_IS_CUT) != 0;
        else if (strcmp(name, "weight") == 0)
            values[i].number = event->weight;
        else if (strcmp(name, "duration") == 0)
            values[i].number = event->duration;
        else if (strcmp(name, "payload") == 0 && !payload)
            values[i].text = payload = payload_as_json(event);
        else if (tracepoint->field_types[i]->form == FORM_TEXT)
            values[i].text = event_text(event, name);
        else
            values[i].number = event_number(event, name);
    }
    tracepoint_write(tracepoint, NULL, values);
    free(payload);
}

void own_pass_through(const struct jitagent_raw_event *event)
{
    const struct value values[] = {
        {.text = event->provider},
        {.number = event->id},
        {.number = event->version},
        {.items = event->payload, .count = event->payload_size},
    };
    tracepoint_write(tracepoints[PASS_THROUGH], NULL, values);
}

bool own_dump_begin(const void *session)
{
    bool is_wanted = false;
    for (unsigned i = DUMP_BEGIN; i <= DUMP_END; i++)
        is_wanted |= tracepoint_is_enabled(tracepoints[i]);
    tracepoint_write(tracepoints[DUMP_BEGIN], session, &(struct value){0});
    return is_wanted;
}

bool own_dump_code(const void *session, const struct jitagent_code *code, uint64_t load_time)
{
    return write_code(DUMP_CODE, session, code, clock_now(CLOCK_MONOTONIC) - load_time);
}

void own_dump_module(const void *session, const struct jitagent_module *module)
{
    write_module(DUMP_MODULE, session, module);
}

void own_dump_end(const void *session, uint64_t code_count, bool is_whole)
{
    const struct value values[] = {{.number = code_count}, {.number = is_whole}};
    tracepoint_write(tracepoints[DUMP_END], session, values);
}
