#include "coreclr-plugin/code_events.h"

#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "common/dotnet/line_table.h"
#include "coreclr-plugin/composite_images.h"
#include "coreclr-plugin/il_maps.h"
#include "coreclr-plugin/inlining.h"
#include "coreclr-plugin/listing_guard.h"
#include "coreclr-plugin/live_types.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/precompiled.h"
#include "coreclr-plugin/profiling_api.h"
#include "coreclr-plugin/rewritten_il.h"

#include <stdlib.h>

enum event_id {
    EVENT_METHOD_LOAD = 143,
    EVENT_METHOD_UNLOAD = 144,
    EVENT_JIT_STARTED = 145,
    EVENT_PRECOMPILED_ENTRY = 159,
    EVENT_IL_MAP = 190,
};

static const struct tier {
    const char *name;
    enum jitagent_kind kind;
    unsigned flags;
} tiers[8] = {
    {"JIT", JITAGENT_KIND_UNKNOWN, 0},
    {"MinOpts", JITAGENT_KIND_BASELINE, 0},
    {"FullOpts", JITAGENT_KIND_OPTIMIZED, 0},
    {"Tier0", JITAGENT_KIND_BASELINE, 0},
    {"Tier1", JITAGENT_KIND_OPTIMIZED, 0},
    {"Tier1-OSR", JITAGENT_KIND_OPTIMIZED, JITAGENT_CODE_OSR},
    {"Tier0-Instrumented", JITAGENT_KIND_BASELINE, 0},
    {"Tier1-Instrumented", JITAGENT_KIND_OPTIMIZED, 0},
};

/* The compilation that this thread began last. An outer one that it interrupted gets no start. */
static _Thread_local struct {
    uint64_t method;
    uint64_t start;
    uint64_t loaded_method; /* the one that it finished last, if its IL map is wanted */
    const void *loaded;
} compiling;

static unsigned wishes;

uint64_t code_events_start(bool is_for_recorder)
{
    const uint64_t jit_keyword = 0x10;
    wishes = jitagent_wishes() | (is_for_recorder ? JITAGENT_WANTS_OFFSETS : 0);
    composite_images_forget();
    forget_opened_module();
    return jit_keyword | inlining_choose_route() | il_maps_choose_route(wishes) |
           (wishes & JITAGENT_WANTS_PRECOMPILED ? PRECOMPILED_KEYWORD : 0);
}

void name_module(struct module_names *names, uintptr_t module, uintptr_t assembly)
{
    uint16_t wide[PATH_MAX] = {0};
    struct text name = text_over(names->assembly, sizeof names->assembly);
    struct text path = text_over(names->path, sizeof names->path);
    const uint8_t *base;
    uint32_t flags = 0;
    struct cursor utf16 = cursor_over(wide, sizeof wide);
    if (get_module(module, &base, &flags, wide, COUNT_OF(wide)) >= 0 && (flags & MODULE_ON_DISK))
        text_add_utf16(&path, &utf16);
    utf16 = cursor_over(wide, sizeof wide);
    if (get_assembly_name(assembly, wide, COUNT_OF(wide)) >= 0)
        text_add_utf16(&name, &utf16);
}

void on_module_load(uintptr_t module, uintptr_t assembly)
{
    forget_opened_module();
    struct module_names names;
    name_module(&names, module, assembly);
    struct jitagent_module loaded = {
        .struct_size = sizeof loaded, .id = module, .name = names.assembly, .path = names.path};
    struct pe_image image;
    struct metadata metadata;
    bool has_image = open_module(module, &image, &metadata);
    if (has_image) {
        metadata_mvid(&metadata, loaded.guid);
        loaded.image = image.laid_out ? image.bytes.data : NULL;
    }
    jitagent_module_load(&loaded);
    if (wishes & JITAGENT_WANTS_LINES)
        line_table_add_module(&loaded);
    bool wants_precompiled = wishes & JITAGENT_WANTS_PRECOMPILED;
    if (has_image && wants_precompiled)
        precompiled_add_image(module, &image);
    struct pe_image composite;
    /* The tools know a composite image by its file, unless it was inflated from a single-file app.
     */
    if (has_image && (wants_precompiled || names.path[0] != '/') &&
        composite_image_log_once(&image, &metadata, &composite) && wants_precompiled)
        precompiled_add_image((uintptr_t)composite.bytes.data, &composite);
}

void on_module_unload(uintptr_t module)
{
    inlining_forget_methods();
    line_table_remove_module(module);
    precompiled_remove_module(module);
    jitagent_module_unload(module);
}

static struct jitagent_code describe_method(const struct method_event *event, struct cursor strings,
                                            struct text name, type_speller speller)
{
    bool is_dynamic = event->flags & METHOD_IS_DYNAMIC;
    if (is_dynamic)
        name_dynamic_method(&name, strings, speller);
    else
        name_function(&name, event->method, strings);
    const struct tier *tier = &tiers[event->flags >> METHOD_TIER_SHIFT & 7];
    bool is_stub = is_dynamic && starts_with(name.data, "IL_STUB_");
    return (struct jitagent_code){
        .struct_size = sizeof(struct jitagent_code),
        .address = (const void *)(uintptr_t)event->address,
        .size = event->size,
        .name = name.data,
        .tier = is_stub ? "IL stub" : tier->name,
        .kind = is_stub ? JITAGENT_KIND_STUB : tier->kind,
        .flags = JITAGENT_CODE_READABLE | tier->flags,
        .module = event->module,
        .method = event->method,
        .token = event->token,
    };
}

static void load_code(const struct jitagent_code *code)
{
    if (wishes & JITAGENT_WANTS_LINES)
        line_table_load_code(*code);
    else
        jitagent_code_load(code);
}

static void on_method_load(const struct method_event *event, struct cursor strings)
{
    char name[2 * MANAGED_NAME_SIZE];
    struct jitagent_code code =
        describe_method(event, strings, text_over(name, sizeof name), spell_type);
    code.compile_start = compiling.method == event->method ? compiling.start : 0;
    bool wants_map = il_maps_are_taken() && is_of_original_il(event);
    void *offsets = wants_map ? il_maps_ask(&code) : NULL;
    load_code(&code);
    free(offsets);
    inlining_take_load(event, compiling.method == event->method);
    compiling.loaded_method = wants_map ? event->method : 0;
    compiling.loaded = code.address;
}

static void on_il_map(struct cursor payload)
{
    struct jitagent_code code = {0};
    void *offsets = il_maps_read_event(&code, compiling.loaded_method, payload);
    if (offsets)
        jitagent_code_offsets(compiling.loaded, code.offsets, code.offset_count);
    free(offsets);
}

void on_earlier_method(const struct method_event *event, struct cursor strings,
                       struct cursor il_map)
{
    char name[2 * MANAGED_NAME_SIZE];
    struct jitagent_code code =
        describe_method(event, strings, text_over(name, sizeof name), live_types_spell);
    void *offsets =
        is_of_original_il(event) ? il_maps_read_event(&code, event->method, il_map) : NULL;
    load_code(&code);
    free(offsets);
}

void on_runtime_event(uint32_t id, struct cursor payload)
{
    if (id == EVENT_JIT_STARTED) {
        compiling.method = cursor_u64(&payload);
        compiling.start = clock_now(CLOCK_MONOTONIC);
        inlining_take_start();
    }
    if (id == EVENT_INLINE_NAME)
        inlining_take_name(payload);
    if (id == EVENT_PRECOMPILED_ENTRY)
        precompiled_take_event(payload);
    if (id == EVENT_IL_MAP)
        on_il_map(payload);
    struct method_event event;
    if ((id != EVENT_METHOD_LOAD && id != EVENT_METHOD_UNLOAD) ||
        !method_event_read(&event, &payload))
        return;
    earlier_code_avoid(event.address);
    if (id == EVENT_METHOD_LOAD)
        on_method_load(&event, payload);
    else
        jitagent_code_unload((const void *)(uintptr_t)event.address, event.size);
}
