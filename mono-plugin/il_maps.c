#include "mono-plugin/il_maps.h"

#include "agent/arch/one_call.h"
#include "common/dotnet/source_lines.h"
#include "mono-plugin/names.h"

#include <mono/metadata/assembly.h>
#include <mono/metadata/mono-debug.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Mono's headers name this structure without defining it. */
struct line_number_entry {
    uint32_t il_offset;
    uint32_t native_offset;
};

static atomic_bool host_wants_symbols;

/* An image that already has symbols, here an .mdb without methods, has no file looked up. */
static void give_empty_symbols(MonoAssembly *assembly, void *unused)
{
    (void)unused;
    MonoImage *image = mono_assembly_get_image(assembly);
    struct {
        uint64_t magic;
        uint32_t major_version;
        uint32_t minor_version;
        uint8_t mvid[16];
        uint32_t offset_table[20];
    } empty = {.magic = MDB_MAGIC, .major_version = MDB_VERSION};
    image_mvid(image, empty.mvid);
    if (!host_wants_symbols && !mono_image_is_dynamic(image))
        mono_debug_open_image_from_memory(image, (const mono_byte *)&empty, sizeof empty);
}

/* This also drops a PDB that is embedded in the assembly, which Mono prefers to the stand-in. */
static void take_symbols_away(MonoAssembly *assembly, void *unused)
{
    (void)unused;
    if (!host_wants_symbols)
        mono_debug_close_image(mono_assembly_get_image(assembly));
}

/* The hook that was installed last runs first, and ours enclose Mono's own. */
static void turn_on_debug_support(void)
{
    mono_install_assembly_load_hook(take_symbols_away, NULL);
    mono_debug_init(MONO_DEBUG_FORMAT_MONO);
    mono_install_assembly_load_hook(give_empty_symbols, NULL);
}

static void on_hosts_debug_init(void)
{
    host_wants_symbols = true;
}

/* Turning debug support on twice aborts Mono. By the first domain it has acted on --debug, but a
 * host that embeds it may turn it on at any time. */
static void on_domain_loading(MonoProfiler *profiler, MonoDomain *domain)
{
    static bool seen_first;
    (void)profiler, (void)domain;
    if (!seen_first && !mono_debug_enabled())
        call_once_and_replace((void *)mono_debug_init, turn_on_debug_support, on_hosts_debug_init);
    seen_first = true;
}

void il_maps_subscribe(MonoProfilerHandle handle)
{
    mono_profiler_set_domain_loading_callback(handle, on_domain_loading);
}

struct jitagent_offset *il_map_of(MonoMethod *method, struct jitagent_code *code)
{
    MonoDomain *domain = mono_domain_get();
    MonoDebugMethodJitInfo *info =
        domain && mono_debug_enabled() ? mono_debug_find_method(method, domain) : NULL;
    if (!info)
        return NULL;
    struct jitagent_offset *offsets = NULL;
    if (info->code_start == code->address && info->num_line_numbers)
        offsets = malloc(info->num_line_numbers * sizeof *offsets);
    const struct line_number_entry *entries = (const void *)info->line_numbers;
    for (uint32_t i = 0; offsets && i < info->num_line_numbers; i++)
        offsets[i] = (struct jitagent_offset){entries[i].native_offset, entries[i].il_offset};
    code->offsets = offsets;
    code->offset_count = offsets ? info->num_line_numbers : 0;
    mono_debug_free_method_jit_info(info);
    return offsets;
}
