/* Mono's accessors for a call's context must be turned on at a moment in which it does not call a
 * preloaded profiler, so the context is read here. It lies in the method's frame, and ends with the
 * method, the place of its result, and a table of the places of its arguments. As that is no
 * interface of Mono's, nothing is believed that is not in the same frame. */
#include "mono-plugin/call_arguments.h"

#include "agent/events/native_frames.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>
#include <mono/metadata/loader.h>
#include <mono/metadata/object.h>
#include <string.h>

enum {
    LARGEST_CONTEXT = 1024,
    LARGEST_FRAME = 16384,
    GUID_SIZE = 16,
};

struct value_type {
    enum type_code code; /* 0 for one that no event can have */
    uint8_t size;
};

/* The table was put on the stack just after the context. 0 if there is none. */
static uintptr_t find_table(MonoMethod *method, uintptr_t context)
{
    for (uintptr_t at = context; context && at < context + LARGEST_CONTEXT; at += 8) {
        uintptr_t table = thread_stack_word(at + 16);
        if (thread_stack_word(at) == (uintptr_t)method && !thread_stack_word(at + 8) &&
            table < context && context - table < LARGEST_CONTEXT)
            return table;
    }
    return 0;
}

static struct value_type type_of_structure(MonoClass *type)
{
    const char *name = mono_class_get_name(type);
    if (mono_class_get_image(type) != mono_get_corlib())
        return (struct value_type){0};
    return strcmp(name, "Guid") == 0       ? (struct value_type){TYPE_GUID, GUID_SIZE}
           : strcmp(name, "DateTime") == 0 ? (struct value_type){TYPE_DATE, 8}
                                           : (struct value_type){0};
}

static struct value_type type_of_value(MonoType *type)
{
    int kind = mono_type_get_type(mono_type_get_underlying_type(type));
    if (kind >= MONO_TYPE_I1 && kind <= MONO_TYPE_U8)
        return (struct value_type){TYPE_INT8 + kind - MONO_TYPE_I1, 1 << (kind - MONO_TYPE_I1) / 2};
    switch (kind) {
    case MONO_TYPE_BOOLEAN: return (struct value_type){TYPE_BOOLEAN, 1};
    case MONO_TYPE_CHAR: return (struct value_type){TYPE_CHAR, 2};
    case MONO_TYPE_R4: return (struct value_type){TYPE_SINGLE, 4};
    case MONO_TYPE_R8: return (struct value_type){TYPE_DOUBLE, 8};
    case MONO_TYPE_I:
    case MONO_TYPE_U: return (struct value_type){TYPE_UINT64, 8};
    case MONO_TYPE_VALUETYPE: return type_of_structure(mono_type_get_class(type));
    default: return (struct value_type){0};
    }
}

static void add_string(struct event_payload *payload, const char *name, MonoString *string)
{
    size_t size = string ? 2 * (size_t)mono_string_length(string) : 0;
    event_payload_add(payload, name, TYPE_STRING,
                      cursor_over(string ? mono_string_chars(string) : NULL, size));
}

static void add_array(struct event_payload *payload, const char *name, MonoType *type,
                      MonoArray *array)
{
    MonoClass *element = mono_class_get_element_class(mono_class_from_mono_type(type));
    struct value_type item = type_of_value(mono_class_get_type(element));
    if (!item.code || item.code == TYPE_DATE)
        return;
    event_payload_add_array(payload, name, item.code,
                            array ? cursor_over(mono_array_addr_with_size(array, item.size, 0),
                                                mono_array_length(array) * item.size)
                                  : cursor_over(NULL, 0));
}

/* A DateTime counts from the year 1, and an event's from 1601. Its top bit marks a local time,
 * which only managed code can turn into UTC. */
static void add_date(struct event_payload *payload, const char *name, uint64_t date)
{
    const uint64_t ticks_until_1601 = 504911232000000000;
    uint64_t ticks = LARGER(date << 2 >> 2, ticks_until_1601) - ticks_until_1601;
    if (!(date >> 63))
        event_payload_add(payload, name, TYPE_DATE, cursor_over(&ticks, sizeof ticks));
}

static void add_argument(struct event_payload *payload, const char *name, MonoType *type,
                         const void *place)
{
    struct value_type value = type_of_value(type);
    if (mono_type_get_type(type) == MONO_TYPE_STRING)
        add_string(payload, name, *(MonoString *const *)place);
    else if (mono_type_get_type(type) == MONO_TYPE_SZARRAY)
        add_array(payload, name, type, *(MonoArray *const *)place);
    else if (value.code == TYPE_DATE)
        add_date(payload, name, *(const uint64_t *)place);
    else if (value.code)
        event_payload_add(payload, name, value.code, cursor_over(place, value.size));
}

void call_arguments_add(struct event_payload *payload, MonoMethod *method,
                        const MonoProfilerCallContext *context)
{
    const char *names[JITAGENT_MAX_EVENT_FIELDS];
    MonoMethodSignature *signature = mono_method_signature(method);
    uintptr_t table = find_table(method, (uintptr_t)context);
    if (!table || !signature || mono_signature_get_param_count(signature) > COUNT_OF(names))
        return;
    mono_method_get_param_names(method, names);
    void *position = NULL;
    MonoType *type;
    for (size_t i = 0; (type = mono_signature_get_params(signature, &position)); i++) {
        uintptr_t place = thread_stack_word(table + 8 * (i + 1)); /* after the source itself */
        if (place - table < LARGEST_FRAME && place + GUID_SIZE <= thread_stack_bounds().high &&
            !mono_type_is_byref(type))
            add_argument(payload, names[i], type, (const void *)place);
    }
}
