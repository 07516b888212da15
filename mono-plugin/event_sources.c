#include "mono-plugin/event_sources.h"

#include "common/dotnet/source_classes.h"
#include "mono-plugin/call_arguments.h"
#include "mono-plugin/stack.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/attrdefs.h>
#include <mono/metadata/class.h>
#include <mono/metadata/loader.h>
#include <mono/metadata/metadata.h>
#include <mono/metadata/reflection.h>
#include <stdlib.h>

static bool is_tracing_class(MonoClass *type, const char *name)
{
    return strcmp(mono_class_get_name(type), name) == 0 &&
           strcmp(mono_class_get_namespace(type), "System.Diagnostics.Tracing") == 0;
}

/* Takes `attributes` over. The arguments are in the assembly; they are a failed cursor if there is
 * no such attribute. */
static struct cursor find_attribute(MonoCustomAttrInfo *attributes, const char *name)
{
    struct cursor arguments = {.failed = true};
    for (int i = 0; attributes && i < attributes->num_attrs; i++) {
        const MonoCustomAttrEntry *entry = &attributes->attrs[i];
        if (entry->ctor && is_tracing_class(mono_method_get_class(entry->ctor), name))
            arguments = cursor_over(entry->data, entry->data_size);
    }
    if (attributes)
        mono_custom_attrs_free(attributes);
    return arguments;
}

static bool is_source(MonoClass *type)
{
    /* The class library's own sources are as hollow as their base. */
    if (mono_class_get_image(type) == mono_get_corlib())
        return false;
    for (MonoClass *base = type; (base = mono_class_get_parent(base));) {
        if (is_tracing_class(base, "EventSource"))
            return true;
    }
    return false;
}

/* By .NET's rule: marked [Event], or else not virtual, without a result and not marked [NonEvent].
 */
bool method_writes_event(MonoMethod *method)
{
    if (!is_source(mono_method_get_class(method)) || !mono_method_get_token(method))
        return false;
    uint32_t flags = mono_method_get_flags(method, NULL);
    if (flags & (MONO_METHOD_ATTR_STATIC | MONO_METHOD_ATTR_SPECIAL_NAME))
        return false;
    if (!find_attribute(mono_custom_attrs_from_method(method), "EventAttribute").failed)
        return true;
    MonoMethodSignature *signature = mono_method_signature(method);
    return !(flags & MONO_METHOD_ATTR_VIRTUAL) && signature &&
           mono_type_get_type(mono_signature_get_return_type(signature)) == MONO_TYPE_VOID &&
           find_attribute(mono_custom_attrs_from_method(method), "NonEventAttribute").failed;
}

/* An event without an id of its own is numbered by its place among the events of its class. */
static uint32_t id_of(MonoMethod *method)
{
    struct cursor arguments =
        find_attribute(mono_custom_attrs_from_method(method), "EventAttribute");
    cursor_u16(&arguments); /* the prologue */
    if (!arguments.failed)
        return cursor_u32(&arguments);
    uint32_t id = 1;
    void *position = NULL;
    for (MonoMethod *each;
         (each = mono_class_get_methods(mono_method_get_class(method), &position)) &&
         each != method;)
        id += method_writes_event(each);
    return id;
}

void event_sources_log(MonoMethod *method, const MonoProfilerCallContext *context)
{
    struct event_payload *payload = emit_admit_kind(JITAGENT_EVENT_EVENTSOURCE, (uintptr_t)method)
                                        ? malloc(sizeof *payload)
                                        : NULL;
    if (!payload)
        return;
    MonoClass *type = mono_method_get_class(method);
    char buffer[256];
    struct text provider = text_over(buffer, sizeof buffer);
    if (!source_name_from_attribute(
            &provider, find_attribute(mono_custom_attrs_from_class(type), "EventSourceAttribute")))
        text_add(&provider, mono_class_get_name(type));
    event_payload_begin(payload, provider.data, mono_method_get_name(method), id_of(method));
    call_arguments_add(payload, method, context);
    struct event_stack stack;
    take_stack_at_entry(&stack);
    emit((struct jitagent_event){.type = JITAGENT_EVENT_EVENTSOURCE,
                                 .fields = payload->fields,
                                 .field_count = payload->count},
         &stack);
    free(payload);
}
