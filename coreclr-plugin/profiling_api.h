/* The parts of CoreCLR's COM profiling interfaces that the plugin uses. Slot numbers and layouts
 * are those of corprof.idl; an interface only ever grows at its end. */
#ifndef CORECLR_PLUGIN_PROFILING_API_H
#define CORECLR_PLUGIN_PROFILING_API_H

#include "common/cursor.h"

typedef int32_t hresult;
typedef void (*com_slot)(void);

#define RESULT_OK ((hresult)0)
#define RESULT_IS_FALSE ((hresult)1)
#define RESULT_NO_INTERFACE ((hresult)0x80004002)
#define RESULT_CANCEL_ACTIVATION ((hresult)0x80131375)

struct guid {
    uint32_t first;
    uint16_t second;
    uint16_t third;
    uint8_t rest[8];
};

struct com_object {
    const com_slot *slots;
};

enum callback_slot {
    CALLBACK_QUERY_INTERFACE = 0,
    CALLBACK_ADD_REFERENCE = 1,
    CALLBACK_RELEASE = 2,
    CALLBACK_INITIALIZE = 3,
    CALLBACK_SHUTDOWN = 4,
    CALLBACK_MODULE_UNLOAD_STARTED = 15,
    CALLBACK_MODULE_ATTACHED_TO_ASSEMBLY = 17,
    CALLBACK_THREAD_DESTROYED = 30,
    CALLBACK_THREAD_ASSIGNED = 31,
    CALLBACK_EXCEPTION_THROWN = 54,
    CALLBACK_INITIALIZE_FOR_ATTACH = 80,
    CALLBACK_ATTACH_COMPLETE = 81,
    CALLBACK_EVENT_DELIVERED = 95,
    CALLBACK_PROVIDER_CREATED = 96,
    CALLBACK_LOAD_AS_NOTIFICATION_ONLY = 97,
    CALLBACK_SLOT_COUNT = 98, /* ICorProfilerCallback11 */
};

enum {
    MONITOR_MODULE_LOADS = 0x4,
    MONITOR_EXCEPTIONS = 0x40,
    MONITOR_MANAGED_THREADS = 0x200,
    ENABLE_STACK_SNAPSHOT = 0x10000000,
    HIGH_MONITOR_EVENT_PIPE = 0x80,

    MODULE_ON_DISK = 0x1,
    MODULE_DYNAMIC = 0x4,
    MODULE_FLAT_LAYOUT = 0x20,
};

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"

enum {
    LEVEL_ERROR = 2,
    LEVEL_INFORMATIONAL = 4,
    LEVEL_VERBOSE = 5,
    PROVIDER_NAME_SIZE = 256,
};

struct provider_config {
    const uint16_t *name;
    uint64_t keywords;
    uint32_t level;
    const uint16_t *filter;
};

/* ICorProfilerInfo12, set once when the runtime initialises the plugin. */
extern struct com_object *runtime_info;

#define COM_CALL(object, slot, parameter_types, ...)                                               \
    ((hresult(*) parameter_types)(object)->slots[slot])(object, __VA_ARGS__)

static inline hresult query_interface(struct com_object *object, const struct guid *interface,
                                      struct com_object **result)
{
    return COM_CALL(object, 0, (void *, const struct guid *, struct com_object **), interface,
                    result);
}

/* RESULT_OK for an array, RESULT_IS_FALSE for any other class. */
static inline hresult is_array_class(uintptr_t type, uintptr_t *element, uint32_t *rank)
{
    uint32_t element_kind;
    return COM_CALL(runtime_info, 11, (void *, uintptr_t, uint32_t *, uintptr_t *, uint32_t *),
                    type, &element_kind, element, rank);
}

static inline hresult get_assembly_name(uintptr_t assembly, uint16_t *name, uint32_t capacity)
{
    uint32_t length;
    return COM_CALL(runtime_info, 26,
                    (void *, uintptr_t, uint32_t, uint32_t *, uint16_t *, void *, void *), assembly,
                    capacity, &length, name, NULL, NULL);
}

/* A function or a class: where it is defined and what it is instantiated over. */
struct definition {
    uintptr_t module;
    uint32_t token;
    uint32_t argument_count;
    uintptr_t arguments[32];
};

static inline hresult get_function(uintptr_t function, uintptr_t *type, struct definition *out)
{
    return COM_CALL(runtime_info, 38,
                    (void *, uintptr_t, uintptr_t, uintptr_t *, uintptr_t *, uint32_t *, uint32_t,
                     uint32_t *, uintptr_t *),
                    function, 0, type, &out->module, &out->token, 32, &out->argument_count,
                    out->arguments);
}

/* 0 outside the methods that have metadata. */
static inline uintptr_t function_at(uintptr_t address)
{
    uintptr_t function = 0;
    hresult result =
        COM_CALL(runtime_info, 7, (void *, uintptr_t, uintptr_t *), address, &function);
    return result >= 0 ? function : 0;
}

static inline hresult get_class(uintptr_t type, struct definition *out)
{
    return COM_CALL(
        runtime_info, 41,
        (void *, uintptr_t, uintptr_t *, uint32_t *, void *, uint32_t, uint32_t *, uintptr_t *),
        type, &out->module, &out->token, NULL, 32, &out->argument_count, out->arguments);
}

static inline unsigned runtime_major_version(void)
{
    uint16_t major = 0;
    COM_CALL(runtime_info, 67,
             (void *, void *, void *, uint16_t *, void *, void *, void *, uint32_t, void *, void *),
             NULL, NULL, &major, NULL, NULL, NULL, 0, NULL, NULL);
    return major;
}

/* `path` may be NULL with a `capacity` of 0. */
static inline hresult get_module(uintptr_t module, const uint8_t **base, uint32_t *flags,
                                 uint16_t *path, uint32_t capacity)
{
    uint32_t length;
    return COM_CALL(
        runtime_info, 70,
        (void *, uintptr_t, const uint8_t **, uint32_t, uint32_t *, uint16_t *, void *, uint32_t *),
        module, base, capacity, &length, path, NULL, flags);
}

static inline hresult set_event_mask(uint32_t low, uint32_t high)
{
    return COM_CALL(runtime_info, 82, (void *, uint32_t, uint32_t), low, high);
}

struct il_to_native {
    int32_t il_offset;
    uint32_t start;
    uint32_t end;
};

static inline hresult get_il_map(uintptr_t code, uint32_t capacity, uint32_t *count,
                                 struct il_to_native *map)
{
    return COM_CALL(runtime_info, 91,
                    (void *, uintptr_t, uint32_t, uint32_t *, struct il_to_native *), code,
                    capacity, count, map);
}

static inline hresult start_event_session(const struct provider_config *providers, uint32_t count,
                                          uint64_t *session)
{
    return COM_CALL(runtime_info, 101,
                    (void *, uint32_t, const struct provider_config *, int32_t, uint64_t *), count,
                    providers, 0, session);
}

static inline hresult stop_event_session(uint64_t session)
{
    return COM_CALL(runtime_info, 103, (void *, uint64_t), session);
}

static inline hresult get_provider_name(uintptr_t provider, uint16_t *name, uint32_t capacity)
{
    uint32_t length;
    return COM_CALL(runtime_info, 105, (void *, uintptr_t, uint32_t, uint32_t *, uint16_t *),
                    provider, capacity, &length, name);
}

/* 0 if the runtime will not say. */
static inline uintptr_t class_of_object(uintptr_t object)
{
    uintptr_t type = 0;
    return COM_CALL(runtime_info, 3, (void *, uintptr_t, uintptr_t *), object, &type) >= 0 ? type
                                                                                           : 0;
}

/* The kernel's id of a managed thread, or 0. */
static inline uint32_t tid_of_thread(uintptr_t thread)
{
    uint32_t tid = 0;
    return COM_CALL(runtime_info, 12, (void *, uintptr_t, uint32_t *), thread, &tid) >= 0 ? tid : 0;
}

struct register_context;

/* `function` is 0 for a run of native frames. A result other than RESULT_OK ends the walk. */
typedef hresult frame_callback(uintptr_t function, uintptr_t ip, uintptr_t frame,
                               uint32_t context_size, const struct register_context *context,
                               void *data);

static inline hresult walk_own_stack(frame_callback *callback, void *data)
{
    const uint32_t with_registers = 1;
    return COM_CALL(runtime_info, 36,
                    (void *, uintptr_t, frame_callback *, uint32_t, void *, void *, uint32_t), 0,
                    callback, with_registers, data, NULL, 0);
}

static inline void initialize_current_thread(void)
{
    ((hresult(*)(void *))runtime_info->slots[72])(runtime_info);
}

static inline void release_object(struct com_object *object)
{
    ((uint32_t(*)(void *))object->slots[2])(object);
}

static inline hresult enumerate_modules(struct com_object **modules)
{
    return COM_CALL(runtime_info, 66, (void *, struct com_object **), modules);
}

static inline bool next_module(struct com_object *modules, uintptr_t *module)
{
    uint32_t count = 0;
    return COM_CALL(modules, 7, (void *, uint32_t, uintptr_t *, uint32_t *), 1, module, &count) >=
               0 &&
           count == 1;
}

/* 0 if it has none yet. */
static inline uintptr_t assembly_of_module(uintptr_t module)
{
    uintptr_t assembly = 0;
    hresult result = COM_CALL(runtime_info, 20,
                              (void *, uintptr_t, void *, uint32_t, void *, void *, uintptr_t *),
                              module, NULL, 0, NULL, NULL, &assembly);
    return result >= 0 ? assembly : 0;
}

/* The body that the runtime has for a method, from its header on; a failed cursor without one. */
static inline struct cursor get_il_body(uintptr_t module, uint32_t token)
{
    const uint8_t *body = NULL;
    uint32_t size = 0;
    hresult result =
        COM_CALL(runtime_info, 22, (void *, uintptr_t, uint32_t, const uint8_t **, uint32_t *),
                 module, token, &body, &size);
    return result >= 0 ? cursor_over(body, size) : (struct cursor){.failed = true};
}

/* Where the code starts that was compiled from a function's original IL, which is version 0. Unlike
 * the list of versions, this may be asked for during a compilation. */
static inline hresult get_original_code_starts(uintptr_t function, uint32_t capacity,
                                               uint32_t *count, uintptr_t *starts)
{
    return COM_CALL(runtime_info, 90,
                    (void *, uintptr_t, uintptr_t, uint32_t, uint32_t *, uintptr_t *), function, 0,
                    capacity, count, starts);
}

#endif
