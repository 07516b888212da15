#include "tools/merge/names/symbolizer.h"

#include "common/dotnet/method_name.h"
#include "tools/base/demangle.h"
#include "tools/base/message.h"
#include "tools/merge/names/runtime_parts.h"

#define UNKNOWN_NAME "[unknown]"

void symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
                     const struct warnings *warnings)
{
    *symbolizer = (struct symbolizer){
        .profile = profile,
        .warnings = warnings,
        .lines = {.positions.profile = profile, .managed_lines.warnings = warnings}};
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    pointer_map_each (struct module_details, details, &symbolizer->lines.details) {
        native_lines_close(details->lines);
        native_aot_close(details->native_aot);
        vector_free(&details->inlining.pairs);
        word_map_free(&details->methods);
        word_map_free(&details->method_symbols);
        free(details);
    }
    word_map_free(&symbolizer->lines.details);
    word_map_free(&symbolizer->lines.positions.modules);
    word_map_free(&symbolizer->codes);
    word_map_free(&symbolizer->kernel_frames);
    word_map_free(&symbolizer->frames);
    word_map_free(&symbolizer->stub_frames);
    glue_notes_free(&symbolizer->glue);
    hash_index_free(&symbolizer->lines.positions.index);
    managed_lines_free(&symbolizer->lines.managed_lines);
    kernel_symbols_free(&symbolizer->kernel_symbols);
}

uint32_t symbolizer_add_module(struct symbolizer *symbolizer, const char *name, const char *path,
                               const char *build_id)
{
    return positions_add_module(&symbolizer->lines.positions, name, path, build_id);
}

static uint32_t add_code(struct symbolizer *symbolizer, uint64_t key, struct profile_code code,
                         const char *name)
{
    struct profile *profile = symbolizer->profile;
    code.name = profile_intern(profile, name);
    word_map_put(&symbolizer->codes, key, profile->codes.count);
    vector_push(&profile->codes, code);
    return (uint32_t)profile->codes.count - 1;
}

static uint32_t known_code(const struct symbolizer *symbolizer, uint64_t key)
{
    return (uint32_t)word_map_get(&symbolizer->codes, key);
}

static uint32_t unnamed_code(struct symbolizer *symbolizer, uint64_t key, struct profile_code code,
                             const char *module_name)
{
    if (known_code(symbolizer, key))
        return known_code(symbolizer, key);
    char *name = format_string("[%s+0x%llx]", module_name, (unsigned long long)code.address);
    code.flags |= CODE_IS_UNNAMED;
    uint32_t number = add_code(symbolizer, key, code, name);
    free(name);
    return number;
}

static uint32_t add_frame(struct symbolizer *symbolizer, struct profile_frame frame)
{
    vector_push(&symbolizer->profile->frames, frame);
    return (uint32_t)symbolizer->profile->frames.count - 1;
}

static struct profile_frame plain_frame(uint32_t code, uint64_t offset)
{
    return (struct profile_frame){code, (uint32_t)offset, 0, NO_IL_OFFSET};
}

static struct profile_frame jit_frame(struct symbolizer *symbolizer, const struct site *site)
{
    static const enum code_kind kinds[] = {
        [JITAGENT_KIND_UNKNOWN] = CODE_OTHER_JIT,   [JITAGENT_KIND_BASELINE] = CODE_BASELINE,
        [JITAGENT_KIND_OPTIMIZED] = CODE_OPTIMIZED, [JITAGENT_KIND_PRECOMPILED] = CODE_PRECOMPILED,
        [JITAGENT_KIND_STUB] = CODE_STUB,           [JITAGENT_KIND_INTERPRETED] = CODE_INTERPRETED,
        [JITAGENT_KIND_RUNTIME] = CODE_RUNTIME,
    };
    const struct jit_code *jit = site->code;
    const struct jit_module *module = jit->module;
    uint64_t key = word_of_pair(jit->id, 0);
    uint32_t number = known_code(symbolizer, key);
    if (!number) {
        struct profile_code code = {
            .address = jit->address,
            .size = jit->size,
            .load_time = jit->load_time,
            .module =
                module ? symbolizer_add_module(symbolizer, module->name, module->path, NULL) : 0,
            .tier = profile_intern(symbolizer->profile, jit->tier),
            .kind = jit->kind < COUNT_OF(kinds) ? kinds[jit->kind] : CODE_OTHER_JIT,
            .flags = CODE_IS_MANAGED | (*jit->name ? 0 : CODE_IS_UNNAMED),
        };
        number = add_code(symbolizer, key, code, *jit->name ? jit->name : UNKNOWN_NAME);
    }
    return plain_frame(number, site->offset);
}

static enum code_kind kind_of_file(const struct module *module)
{
    if (module->role == ROLE_RUNTIME || module->role == ROLE_SUPPORT)
        return CODE_RUNTIME;
    if (module->role == ROLE_COMPILER)
        return CODE_JIT_COMPILER;
    return module->is_precompiled || runtime_precompiles_into(module->name) ? CODE_PRECOMPILED
                                                                            : CODE_NATIVE;
}

static struct module_details *details_of(struct symbolizer *symbolizer, struct module *module)
{
    struct module_details *details = pointer_map_get(&symbolizer->lines.details, module->id);
    if (details)
        return details;
    module_open(module);
    details = allocate(1, sizeof *details);
    pointer_map_put(&symbolizer->lines.details, module->id, details);
    const char *name = module->name;
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_format(module->elf ? &module->elf->build_id : &module->build_id, build_id);
    details->kind = kind_of_file(module);
    details->collector_text = find_collector_text(module);
    details->native_aot = module->elf ? native_aot_open(module->elf) : NULL;
    if (module->assembly && !module->assembly->code.components.size) {
        uint8_t mvid[16];
        metadata_mvid(&module->assembly->metadata, mvid);
        details->symbols = managed_lines_open(&symbolizer->lines.managed_lines, module->path, mvid);
        name = metadata_assembly_name(&module->assembly->metadata);
    }
    if (module->assembly && module->assembly->code.major_version > READY_TO_RUN_NEWEST_VERSION)
        warn_to(symbolizer->warnings, READY_TO_RUN_IS_TOO_NEW, module->assembly->code.major_version,
                READY_TO_RUN_NEWEST_VERSION);
    details->number = symbolizer_add_module(symbolizer, name, module->path, build_id);
    return details;
}

static struct profile_code code_in_file(const struct module_details *details, uint64_t address)
{
    return (struct profile_code){
        .address = address,
        .module = details->number,
        .kind = details->kind,
        .flags = details->kind == CODE_PRECOMPILED ? CODE_IS_MANAGED : 0,
    };
}

static struct profile_frame bare_frame(struct symbolizer *symbolizer, struct module *module,
                                       uint64_t offset)
{
    struct profile_code code = code_in_file(details_of(symbolizer, module), offset);
    code.flags |= CODE_IS_AT_OFFSET;
    /* Its own series of keys, because the others of a module are addresses and not offsets. */
    uint64_t key = word_of_pair(module->id | UINT32_C(1) << 30, (uint32_t)offset);
    return plain_frame(unnamed_code(symbolizer, key, code, module->name), 0);
}

/* A stripped file still tells where its functions start, so their samples add up. */
static uint32_t stripped_code(struct symbolizer *symbolizer, const struct module *module,
                              const struct module_details *details, uint64_t address)
{
    struct profile_code code = code_in_file(details, address);
    uint64_t start;
    uint64_t size;
    if (elf_file_function_at(module->elf, address, &start, &size)) {
        code.address = start;
        code.size = size;
    }
    uint64_t key = word_of_pair(module->id, (uint32_t)code.address);
    if (known_code(symbolizer, key))
        return known_code(symbolizer, key);
    code.kind = runtime_part_of(module, &code, NULL, details->collector_text);
    const char *helper =
        code.size ? glue_notes_helper(&symbolizer->glue, &module->elf->build_id, code.address)
                  : NULL;
    return helper ? add_code(symbolizer, key, code, helper)
                  : unnamed_code(symbolizer, key, code, module->name);
}

static uint32_t function_code(struct symbolizer *symbolizer, struct module *module,
                              const struct module_details *details, uint64_t address)
{
    struct profile_code code = code_in_file(details, address);
    const struct elf_symbol *symbol = module_symbol_at(module, address);
    if (!symbol)
        return stripped_code(symbolizer, module, details, address);
    uint64_t key = word_of_pair(module->id, (uint32_t)symbol->address);
    if (known_code(symbolizer, key))
        return known_code(symbolizer, key);
    code.address = symbol->address;
    code.size = symbol->size;
    if (details->kind == CODE_PRECOMPILED)
        code.tier = profile_intern(symbolizer->profile, "AOT");
    if (details->kind == CODE_PRECOMPILED && starts_with(symbol->name, "plt_"))
        code.kind = CODE_STUB;
    code.kind = runtime_part_of(module, &code, symbol->name, details->collector_text);
    char *readable = readable_symbol(symbol->name);
    char *name = format_string("%s%s", readable, symbol->is_plt_entry ? "@plt" : "");
    uint32_t number = add_code(symbolizer, key, code, name);
    free(name);
    free(readable);
    return number;
}

/* Its symbols are mangled beyond repair, and often stripped. */
static void name_native_aot(struct symbolizer *symbolizer, const struct module *module,
                            const struct native_aot *program, struct profile_code *code)
{
    struct profile *profile = symbolizer->profile;
    if (!native_aot_has_method_at(module->elf, code->address)) {
        const char *symbol = profile_string(profile, code->name);
        if (native_aot_is_runtime_symbol(symbol))
            code->kind = native_aot_is_collector_symbol(symbol) ? CODE_GC : CODE_RUNTIME;
        return;
    }
    code->kind = CODE_PRECOMPILED;
    code->flags |= CODE_IS_MANAGED;
    code->tier = profile_intern(profile, "NativeAOT");
    char buffers[2][2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffers[0], sizeof buffers[0]);
    struct text assembly = text_over(buffers[1], sizeof buffers[1]);
    if (!native_aot_name(program, code->address, &name, &assembly))
        return;
    code->name = profile_intern(profile, name.data);
    code->flags &= (uint16_t)~CODE_IS_UNNAMED;
    code->module = symbolizer_add_module(symbolizer, assembly.data, module->path, NULL);
}

static struct profile_frame elf_frame(struct symbolizer *symbolizer, const struct site *site)
{
    struct module_details *details = details_of(symbolizer, site->module);
    uint64_t address;
    if (!elf_file_address_of_offset(site->module->elf, site->offset, &address))
        return bare_frame(symbolizer, site->module, site->offset);
    size_t known = symbolizer->profile->codes.count;
    uint32_t code = function_code(symbolizer, site->module, details, address);
    if (details->native_aot && code >= known)
        name_native_aot(symbolizer, site->module, details->native_aot,
                        &symbolizer->profile->codes.items[code]);
    return plain_frame(code, address - symbolizer->profile->codes.items[code].address);
}

static struct profile_frame label_frame(struct symbolizer *symbolizer, const struct module *module,
                                        uint32_t module_number, bool is_stub)
{
    uint64_t key = word_of_pair(module->id, 0);
    struct profile_code code = {
        .module = module_number,
        .kind = is_stub ? CODE_STUB : CODE_UNKNOWN,
        .flags = CODE_IS_MANAGED | (is_stub ? 0 : CODE_IS_UNNAMED),
    };
    uint32_t number = known_code(symbolizer, key);
    return plain_frame(
        number ? number : add_code(symbolizer, key, code, is_stub ? STUB_NAME : UNKNOWN_NAME), 0);
}

static uint32_t precompiled_code(struct symbolizer *symbolizer, struct module *module,
                                 struct module_details *details, struct precompiled_range method)
{
    uint64_t key = word_of_pair(module->id, method.start);
    if (known_code(symbolizer, key))
        return known_code(symbolizer, key);
    struct profile_code code = code_in_file(details, method.start);
    code.size = method.end - method.start;
    code.tier = profile_intern(symbolizer->profile, "ReadyToRun");
    char buffer[2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    struct method_origin origin;
    if (!ready_to_run_name(&module->assembly->code, method.index, &name, &origin))
        return unnamed_code(symbolizer, key, code, module->name);
    const struct module_details *definer =
        origin.metadata ? details_of(symbolizer, module_with_metadata(origin.metadata)) : details;
    if (origin.metadata && module->assembly->code.components.size)
        code.module = symbolizer_add_module(symbolizer, metadata_assembly_name(origin.metadata),
                                            module->path, NULL);
    uint32_t number = add_code(symbolizer, key, code, name.data);
    word_map_put(&details->methods, number, word_of_pair(method.index + 1, origin.token));
    if (definer->symbols)
        pointer_map_put(&details->method_symbols, number, definer->symbols);
    return number;
}

static struct profile_frame assembly_frame(struct symbolizer *symbolizer, const struct site *site)
{
    struct module_details *details = details_of(symbolizer, site->module);
    struct assembly *assembly = site->module->assembly;
    struct precompiled_range function;
    struct precompiled_range method;
    uint32_t rva;
    if (!assembly->has_code || !pe_rva_of_file_offset(&assembly->image, site->offset, &rva))
        return bare_frame(symbolizer, site->module, site->offset);
    if (!ready_to_run_function_at(&assembly->code, rva, &function))
        return label_frame(symbolizer, site->module, details->number, true);
    if (!ready_to_run_method_of(&assembly->code, function.index, &method))
        return bare_frame(symbolizer, site->module, site->offset);
    return plain_frame(precompiled_code(symbolizer, site->module, details, method),
                       rva - method.start);
}

static struct profile_frame frame_of(struct symbolizer *symbolizer, const struct site *site)
{
    struct module *module = site->module;
    if (site->code)
        return jit_frame(symbolizer, site);
    if (module->is_memory)
        return label_frame(symbolizer, module, 0, module->role == ROLE_STUBS);
    if (!module_open(module))
        return bare_frame(symbolizer, module, site->offset);
    return module->elf ? elf_frame(symbolizer, site) : assembly_frame(symbolizer, site);
}

uint32_t symbolize_code(struct symbolizer *symbolizer, const struct site *site)
{
    return frame_of(symbolizer, site).code;
}

uint32_t symbolize_site(struct symbolizer *symbolizer, const struct site *site)
{
    uint32_t frame = (uint32_t)word_map_get(&symbolizer->frames, site_key(site));
    if (!frame) {
        struct profile_frame added = frame_of(symbolizer, site);
        locate_frame(&symbolizer->lines, site, &added);
        frame = add_frame(symbolizer, added);
        word_map_put(&symbolizer->frames, site_key(site), frame);
    }
    return frame;
}

uint32_t symbolize_nowhere(struct symbolizer *symbolizer)
{
    if (!symbolizer->unknown_frame) {
        struct profile_code code = {.kind = CODE_UNKNOWN, .flags = CODE_IS_UNNAMED};
        symbolizer->unknown_frame =
            add_frame(symbolizer, plain_frame(add_code(symbolizer, 0, code, UNKNOWN_NAME), 0));
    }
    return symbolizer->unknown_frame;
}

static void load_kernel_symbols(struct symbolizer *symbolizer)
{
    struct kernel_symbols *symbols = &symbolizer->kernel_symbols;
    const char *path = symbolizer->kernel_symbols_path;
    symbolizer->tried_kernel_symbols = true;
    if (symbolizer->read_before) {
        *symbols = *symbolizer->read_before;
        symbols->is_borrowed = true;
    } else if (path && !kernel_symbols_load(symbols, path)) {
        warn_to(symbolizer->warnings,
                "kernel frames have no names: %s shows no addresses; 'jitagent doctor' tells what "
                "hides them",
                path);
    } else if (!path || (symbolizer->kernel_start &&
                         !kernel_symbols_start_at(symbols, symbolizer->kernel_start))) {
        warn_to(symbolizer->warnings,
                "kernel frames have no names: the recording is from another boot or machine");
        kernel_symbols_free(symbols);
    }
}

static struct profile_frame kernel_frame(struct symbolizer *symbolizer, uint64_t address)
{
    if (!symbolizer->tried_kernel_symbols)
        load_kernel_symbols(symbolizer);
    kernel_symbols_renew_for(&symbolizer->kernel_symbols, address, symbolizer->kernel_symbols_path);
    const struct kernel_symbol *symbol = kernel_symbols_find(&symbolizer->kernel_symbols, address);
    struct profile_code code = {
        .address = symbol ? symbol->address : address,
        .size = symbol ? symbol[1].address - symbol->address : 0,
        .module = symbolizer_add_module(symbolizer, symbol ? symbol->module : "kernel", NULL, NULL),
        .kind = CODE_KERNEL,
    };
    uint64_t key = code.address | UINT64_C(1) << 63;
    uint32_t number =
        symbol ? known_code(symbolizer, key) : unnamed_code(symbolizer, key, code, "kernel");
    if (symbol && !number)
        number = add_code(symbolizer, key, code, symbol->name);
    return plain_frame(number, address - code.address);
}

uint32_t symbolize_kernel(struct symbolizer *symbolizer, uint64_t address)
{
    uint32_t frame = (uint32_t)word_map_get(&symbolizer->kernel_frames, address);
    if (!frame) {
        frame = add_frame(symbolizer, kernel_frame(symbolizer, address));
        word_map_put(&symbolizer->kernel_frames, address, frame);
    }
    return frame;
}
