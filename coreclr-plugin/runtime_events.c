/* Ids and payloads are those of the runtime's ClrEtwAll.man. A payload only grows at its end. */
#include "coreclr-plugin/runtime_events.h"

#include "agent/events/allocations.h"
#include "agent/events/emit.h"
#include "agent/events/heap.h"
#include "agent/events/heap_stacks.h"
#include "common/dotnet/event_payload.h"
#include "common/dotnet/runtime_spelling.h"
#include "coreclr-plugin/code_events.h"
#include "coreclr-plugin/gc_events.h"
#include "coreclr-plugin/heap_events.h"
#include "coreclr-plugin/inlining.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/request_events.h"
#include "coreclr-plugin/unload_gate.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum event_id {
    EVENT_ALLOCATION_TICK = 10,
    EVENT_WORKER_START = 50,
    EVENT_WORKER_STOP = 51,
    EVENT_POOL_ADJUSTMENT = 55,
    EVENT_EXCEPTION_THROWN = 80,
    EVENT_CONTENTION_STOP = 91,
};

enum {
    TEXT_SIZE = 1024,
    REASON_BLOCKING = 8,
};

static atomic_bool passes_on;
static _Thread_local uintptr_t thrown_type;

void runtime_events_pass_on(bool is_wanted)
{
    passes_on = is_wanted;
}

void runtime_events_expect_throw(uintptr_t type)
{
    thrown_type = type;
}

/* An event's name for a nested type lacks the types round it, so it is only the second choice.
 * It does tell whether `type` is this event's, and not that of a rethrow which had none. */
static void add_type(struct text *name, uintptr_t type, struct cursor *payload)
{
    char buffer[TEXT_SIZE];
    struct text theirs = text_over(buffer, sizeof buffer);
    text_add_utf16(&theirs, payload);
    if (type && name_class(name, type) &&
        memmem(name->data, name->length, theirs.data, strcspn(theirs.data, "`[+")))
        return;
    *name = text_over(name->data, name->capacity);
    respell_types(name, theirs.data, theirs.length);
}

/* It comes with the object that completes each 100 KB. */
struct tick {
    uint64_t bytes;
    uintptr_t type;
    struct cursor name; /* and what follows it */
    uintptr_t object;
    uint64_t size;
};

static struct tick read_tick(struct cursor payload)
{
    struct tick tick;
    cursor_take(&payload, 10); /* a shorter amount, the kind of heap and the runtime's instance */
    tick.bytes = cursor_u64(&payload);
    tick.type = cursor_u64(&payload);
    tick.name = payload;
    while (cursor_u16(&payload)) {
    }
    cursor_u32(&payload); /* the heap */
    tick.object = cursor_u64(&payload);
    tick.size = cursor_u64(&payload);
    return tick;
}

static void name_type_of_tick(struct text *name, void *context)
{
    const struct tick *tick = context;
    struct cursor spelled = tick->name;
    add_type(name, tick->type, &spelled);
}

static void log_allocation(struct tick *tick)
{
    static struct allocation_pace pace;
    static _Thread_local struct allocation_sampler sampler;
    uint64_t bytes = allocation_sampler_count(&sampler, &pace, tick->bytes);
    if (!bytes || !emit_admit(JITAGENT_EVENT_ALLOC))
        return;
    char buffer[TEXT_SIZE];
    struct text type = text_over(buffer, sizeof buffer);
    name_type_of_tick(&type, tick);
    emit_with_stack(EVENT_OF(JITAGENT_EVENT_ALLOC, text_field("type", type.data),
                             number_field("size", tick->size), number_field("bytes", bytes)));
}

static void on_allocation_tick(struct cursor payload)
{
    struct tick tick = read_tick(payload);
    if (emit_wants(JITAGENT_GROUP_HEAP) && tick.object)
        heap_stacks_follow(&(struct heap_sample){(void *)tick.object, tick.bytes, tick.type,
                                                 name_type_of_tick, &tick});
    if (emit_wants(JITAGENT_GROUP_ALLOC))
        log_allocation(&tick);
}

static void on_exception(struct cursor payload)
{
    uintptr_t type_id = thrown_type;
    thrown_type = 0;
    if (!emit_admit_kind(JITAGENT_EVENT_EXCEPTION, type_id))
        return;
    char buffers[2][TEXT_SIZE];
    struct text type = text_over(buffers[0], sizeof buffers[0]);
    struct text message = text_over(buffers[1], sizeof buffers[1]);
    add_type(&type, type_id, &payload);
    text_add_utf16(&message, &payload);
    if (strcmp(message.data, "NULL") == 0) /* the runtime's word for none */
        text_cut(&message, 0);
    emit_with_stack(EVENT_OF(JITAGENT_EVENT_EXCEPTION, text_field("type", type.data),
                             text_field("message", message.data)));
}

static void on_contention_stop(struct cursor payload)
{
    double nanoseconds;
    cursor_take(&payload, 3); /* the flags and the runtime's instance */
    cursor_copy(&payload, &nanoseconds, sizeof nanoseconds);
    if (nanoseconds >= 1 && nanoseconds < 1e18)
        emit_lock_wait((uint64_t)nanoseconds);
}

static void on_worker(const char *action, struct cursor payload)
{
    if (emit_admit(JITAGENT_EVENT_THREAD_POOL))
        emit(EVENT_OF(JITAGENT_EVENT_THREAD_POOL, text_field("action", action),
                      number_field("workers", cursor_u32(&payload))),
             NULL);
}

static unsigned count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : CPU_SETSIZE;
}

static void on_pool_adjustment(struct cursor payload)
{
    static const char *const reasons[] = {
        "warmup",      "initializing", "random move",      "climbing move",        "change point",
        "stabilizing", "starvation",   "thread timed out", "cooperative blocking",
    };
    cursor_u64(&payload); /* the throughput */
    uint32_t workers = cursor_u32(&payload);
    uint32_t reason = cursor_u32(&payload);
    if (!emit_admit(JITAGENT_EVENT_THREAD_POOL))
        return;
    struct jitagent_event event =
        EVENT_OF(JITAGENT_EVENT_THREAD_POOL, text_field("action", "adjust"),
                 number_field("workers", workers),
                 text_field("reason", reason < COUNT_OF(reasons) ? reasons[reason] : "other"),
                 number_field("processors", count_processors()));
    event.field_count -= reason != REASON_BLOCKING;
    emit(event, NULL);
}

static void on_event_of_runtime(uint32_t id, struct cursor payload)
{
    switch (id) {
    case EVENT_ALLOCATION_TICK: on_allocation_tick(payload); break;
    case EVENT_WORKER_START: on_worker("start", payload); break;
    case EVENT_WORKER_STOP: on_worker("stop", payload); break;
    case EVENT_POOL_ADJUSTMENT: on_pool_adjustment(payload); break;
    case EVENT_EXCEPTION_THROWN: on_exception(payload); break;
    case EVENT_CONTENTION_STOP: on_contention_stop(payload); break;
    default:
        unload_gate_take_event(id);
        gc_events_take(id, payload);
        heap_events_take(id, payload);
        on_runtime_event(id, payload);
    }
}

/* A source is on only because it was asked for, by its group or by its name. */
static void on_event_of_source(uintptr_t provider, const struct jitagent_raw_event *raw)
{
    struct event_payload *read =
        jitagent_event_admit_kind(JITAGENT_EVENT_EVENTSOURCE, provider << 16 | raw->id)
            ? malloc(sizeof *read)
            : NULL;
    if (!read)
        return;
    event_payload_read(read, raw);
    emit_with_stack((struct jitagent_event){
        .type = JITAGENT_EVENT_EVENTSOURCE, .fields = read->fields, .field_count = read->count});
    free(read);
}

static bool is_inline_tree(uintptr_t provider, uint32_t id)
{
    static _Atomic uintptr_t private_provider; /* it lives as long as the runtime */
    if (id == EVENT_INLINE_TREE && !private_provider) {
        char name[PROVIDER_NAME_SIZE];
        name_provider(name, provider);
        if (strcmp(name, PRIVATE_PROVIDER) == 0)
            private_provider = provider;
    }
    return id == EVENT_INLINE_TREE && provider == private_provider;
}

void runtime_events_take(uintptr_t provider, struct jitagent_raw_event *event)
{
    if (is_inline_tree(provider, event->id)) {
        inlining_take_tree(cursor_over(event->payload, event->payload_size));
        return;
    }
    static _Atomic uintptr_t runtime_provider; /* it lives as long as the runtime */
    char name[PROVIDER_NAME_SIZE];
    bool is_runtime = provider == runtime_provider;
    if (!is_runtime) {
        if (request_events_take(provider, event))
            return;
        name_provider(name, provider);
        is_runtime = strcmp(name, RUNTIME_PROVIDER) == 0;
        if (is_runtime)
            runtime_provider = provider;
    }
    event->provider = is_runtime ? RUNTIME_PROVIDER : name;
    if (passes_on)
        jitagent_raw_event(event);
    if (is_runtime)
        on_event_of_runtime(event->id, cursor_over(event->payload, event->payload_size));
    else if (!starts_with(name, RUNTIME_PROVIDER) && !starts_with(name, "Microsoft-DotNETCore-"))
        on_event_of_source(provider, event);
}

void runtime_events_assembly(enum jitagent_event_type type, uintptr_t module)
{
    if (type == JITAGENT_EVENT_ASSEMBLY_UNLOAD)
        heap_code_is_gone();
    if (!emit_admit(type))
        return;
    struct module_names names;
    name_module(&names, module, assembly_of_module(module));
    struct jitagent_field name = text_field("name", names.assembly);
    if (type == JITAGENT_EVENT_ASSEMBLY_LOAD)
        emit_with_stack(EVENT_OF(type, name, text_field("path", names.path)));
    else
        emit(EVENT_OF(type, name), NULL);
}

void runtime_events_thread(enum jitagent_event_type type, uint32_t tid)
{
    if (tid && emit_admit(type))
        emit(EVENT_OF(type, number_field("thread", tid)), NULL);
}
