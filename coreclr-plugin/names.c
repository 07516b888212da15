#include "coreclr-plugin/names.h"

#include "common/basics.h"
#include "common/dotnet/runtime_spelling.h"
#include "coreclr-plugin/profiling_api.h"

#include <stdatomic.h>

/* Laying out the tables costs more than naming a method, and the next is mostly of the same module.
 * A thread that finds this in use does without. */
static struct {
    atomic_bool is_in_use;
    unsigned epoch;
    const uint8_t *bytes;
    struct metadata metadata;
} opened;
static atomic_uint epoch;

void forget_opened_module(void)
{
    epoch++;
}

static bool open_metadata(struct metadata *metadata, struct cursor bytes)
{
    if (atomic_exchange(&opened.is_in_use, true))
        return metadata_open(metadata, bytes);
    unsigned now = epoch;
    if (opened.bytes != bytes.data || opened.epoch != now) {
        opened.epoch = now;
        opened.bytes = metadata_open(&opened.metadata, bytes) ? bytes.data : NULL;
    }
    bool is_open = opened.bytes != NULL;
    *metadata = opened.metadata;
    opened.is_in_use = false;
    return is_open;
}

bool open_module(uintptr_t module, struct pe_image *image, struct metadata *metadata)
{
    const uint8_t *base = NULL;
    uint32_t flags = 0;
    if (get_module(module, &base, &flags, NULL, 0) < 0 || !base || (flags & MODULE_DYNAMIC))
        return false;
    /* The runtime does not tell the image's size, but has checked the headers that bound it. */
    return pe_open(image, cursor_over(base, UINT32_MAX), !(flags & MODULE_FLAT_LAYOUT)) &&
           open_metadata(metadata, pe_metadata(image));
}

bool open_module_metadata(uintptr_t module, struct metadata *metadata)
{
    struct pe_image image;
    return open_module(module, &image, metadata);
}

struct instance {
    struct definition definition;
    unsigned depth;
    bool *complete;
};

static void add_argument(void *context, uint32_t index, struct text *text);

static struct argument_source arguments_of(struct instance *instance)
{
    const struct definition *definition = &instance->definition;
    uint32_t count = SMALLER(definition->argument_count, (uint32_t)COUNT_OF(definition->arguments));
    return (struct argument_source){count, add_argument, instance};
}

static void add_class(struct text *text, uintptr_t type, unsigned depth, bool *complete)
{
    uintptr_t element = 0;
    uint32_t rank = 0;
    struct instance instance = {.depth = depth + 1, .complete = complete};
    struct metadata metadata;
    if (depth > DEEPEST_TYPE / 2 || text->full) {
        text_add(text, "...");
    } else if (is_array_class(type, &element, &rank) == RESULT_OK) {
        add_class(text, element, depth + 1, complete);
        text_add_char(text, '[');
        for (uint32_t i = 1; i < rank; i++)
            text_add_char(text, ',');
        text_add_char(text, ']');
    } else if (get_class(type, &instance.definition) >= 0 &&
               open_module_metadata(instance.definition.module, &metadata)) {
        size_t start = text->length;
        type_name_add(text, &metadata, instance.definition.token, arguments_of(&instance));
        type_name_use_keyword(text, start);
    } else {
        *complete = false;
    }
}

static void add_argument(void *context, uint32_t index, struct text *text)
{
    const struct instance *instance = context;
    add_class(text, instance->definition.arguments[index], instance->depth, instance->complete);
}

bool name_class(struct text *name, uintptr_t type)
{
    bool complete = true;
    add_class(name, type, 0, &complete);
    return complete;
}

static void spell_arguments(struct type_arguments *spelt, struct instance *instance)
{
    struct argument_source arguments = arguments_of(instance);
    spelt->count = 0;
    spelt->used = 0;
    for (uint32_t i = 0; i < arguments.count; i++) {
        struct text text = type_arguments_begin(spelt);
        arguments.add(arguments.context, i, &text);
        type_arguments_end(spelt, &text);
    }
}

/* .NET 8 gives no class for code that instantiations share, but its events name one. */
static void spell_arguments_of_event(struct type_arguments *spelt, struct cursor strings)
{
    char buffer[MANAGED_NAME_SIZE];
    struct text type = text_over(buffer, sizeof buffer);
    text_add_utf16(&type, &strings);
    respell_type_arguments(spelt, type.data, type.length);
}

/* `type_id` may be 0. False where there is no metadata to read; `name` is then untouched. */
static bool name_from_metadata(struct text *name, uintptr_t function, uintptr_t type_id,
                               struct cursor strings)
{
    bool complete = true;
    struct instance method = {.complete = &complete};
    struct instance type = {.complete = &complete};
    struct metadata metadata;
    if (get_function(function, type_id ? &(uintptr_t){0} : &type_id, &method.definition) < 0 ||
        (type_id && get_class(type_id, &type.definition) < 0) ||
        !open_module_metadata(method.definition.module, &metadata))
        return false;
    struct type_arguments type_arguments;
    struct type_arguments method_arguments;
    if (type_id)
        spell_arguments(&type_arguments, &type);
    else
        spell_arguments_of_event(&type_arguments, strings);
    spell_arguments(&method_arguments, &method);
    struct signature_scope scope = {.metadata = &metadata,
                                    .type_arguments = &type_arguments,
                                    .method_arguments = &method_arguments};
    return complete && method_name_from_metadata(name, method.definition.token, &scope);
}

static void add_placeholder(void *context, uint32_t index, struct text *text)
{
    (void)context;
    (void)index;
    text_add_char(text, '?');
}

void spell_type(struct text *text, uintptr_t type, bool is_open)
{
    struct definition definition;
    struct metadata metadata;
    bool complete = true;
    if (!is_open)
        add_class(text, type, 0, &complete);
    else if (get_class(type, &definition) >= 0 &&
             open_module_metadata(definition.module, &metadata))
        type_name_add(text, &metadata, definition.token,
                      (struct argument_source){
                          SMALLER(definition.argument_count, (uint32_t)MOST_TYPE_ARGUMENTS),
                          add_placeholder, NULL});
}

static void name_from_event(struct text *name, struct cursor *strings, type_speller speller)
{
    char buffers[4][MANAGED_NAME_SIZE];
    struct text raw = text_over(buffers[0], sizeof buffers[0]);
    struct text type = text_over(buffers[1], sizeof buffers[1]);
    struct text method = text_over(buffers[2], sizeof buffers[2]);
    struct text parameters = text_over(buffers[3], sizeof buffers[3]);

    text_add_utf16(&raw, strings);
    if (strcmp(raw.data, "dynamicClass") != 0)
        respell_name(&type, raw.data, raw.length);
    text_add_utf16(&method, strings);

    raw = text_over(buffers[0], sizeof buffers[0]);
    text_add_utf16(&raw, strings);
    /* Other signatures hold the program's own names, which must not be taken for addresses. */
    event_signature_add_parameters(&parameters, raw.data, speller);
    struct method_parts parts = {type.data, method.data, parameters.data,
                                 strstr(raw.data, "void  (") != NULL};
    method_name_compose(name, &parts);
}

void name_function(struct text *name, uintptr_t function, struct cursor strings)
{
    if (!name_from_metadata(name, function, 0, strings))
        name_from_event(name, &strings, NULL);
}

/* A MethodDesc's third byte tells how far it is from the head of its chunk, which begins with the
 * class. That is private, so it counts only once it has agreed with what the runtime says. */
static uintptr_t class_by_layout(uintptr_t function, uintptr_t stated)
{
    const unsigned last_that_states_no_shared_class = 9;
    const size_t size_of_head = 24;
    static atomic_bool has_agreed, has_differed;
    if (has_differed || runtime_major_version() > last_that_states_no_shared_class)
        return stated;
    uintptr_t head = function - size_of_head - ((const uint8_t *)function)[2] * sizeof(uintptr_t);
    uintptr_t type = *(const uintptr_t *)head;
    if (stated)
        *(type == stated ? &has_agreed : &has_differed) = true;
    return !stated && has_agreed ? type : stated;
}

bool name_inlined_function(struct text *name, uintptr_t function, struct definition *definition)
{
    uintptr_t type = 0;
    return get_function(function, &type, definition) >= 0 &&
           (type = class_by_layout(function, type)) &&
           name_from_metadata(name, function, type, (struct cursor){0});
}

void name_dynamic_method(struct text *name, struct cursor strings, type_speller speller)
{
    name_from_event(name, &strings, speller);
}

void name_provider(char name[PROVIDER_NAME_SIZE], uintptr_t provider)
{
    uint16_t wide[PROVIDER_NAME_SIZE] = {0};
    struct cursor utf16 = cursor_over(wide, sizeof wide);
    struct text text = text_over(name, PROVIDER_NAME_SIZE);
    if (get_provider_name(provider, wide, COUNT_OF(wide)) >= 0)
        text_add_utf16(&text, &utf16);
}
