#include "tools/merge/names/cached_names.h"

#include "tools/base/demangle.h"
#include "tools/merge/lines/native_lines.h"
#include "tools/space/checked_file.h"
#include "tools/space/elf_symbols.h"

struct naming {
    struct profile *profile;
    struct positions *positions;
    uint32_t module;
    struct checked_file debug, binary;
    struct elf_symbols symbols;
    struct word_map codes; /* the named ones, by their address plus one */
    bool was_read; /* by the merge, which shows where release 0.1.0 marked no offsets as such */
    bool has_named;
};

static bool is_in_file(const struct naming *naming, const struct profile_code *code)
{
    return code->module == naming->module && !code->load_time;
}

static bool address_of(const struct naming *naming, const struct profile_code *code,
                       uint64_t *address)
{
    *address = code->address;
    if (!(code->flags & CODE_IS_AT_OFFSET))
        return naming->was_read;
    return naming->binary.elf &&
           elf_file_address_of_offset(naming->binary.elf, code->address, address);
}

static void give_name(struct naming *naming, uint32_t number, const struct elf_symbol *symbol)
{
    struct profile_code *code = &naming->profile->codes.items[number];
    char *name = readable_symbol(symbol->name);
    code->name = profile_intern(naming->profile, name);
    code->flags &= (uint16_t) ~(CODE_IS_UNNAMED | CODE_IS_AT_OFFSET);
    free(name);
    word_map_put(&naming->codes, symbol->address + 1, number);
    naming->has_named = true;
}

/* The merge knew the bounds of most functions. These keep their listings. */
static void name_whole_functions(struct naming *naming)
{
    for (uint32_t number = 1; number < naming->profile->codes.count; number++) {
        const struct profile_code *code = &naming->profile->codes.items[number];
        if (!is_in_file(naming, code) || !code->size)
            continue;
        naming->was_read = true;
        const struct elf_symbol *symbol =
            elf_symbols_find(&naming->symbols, naming->debug.elf, code->address);
        if (!(code->flags & CODE_IS_UNNAMED))
            word_map_put(&naming->codes, code->address + 1, number);
        else if (symbol && symbol->address == code->address && symbol->size >= code->size &&
                 symbol->is_sized)
            give_name(naming, number, symbol);
    }
}

static void move_to_symbol(struct naming *naming, struct profile_frame *frame, uint64_t address)
{
    struct profile *profile = naming->profile;
    const struct profile_code *old = &profile->codes.items[frame->code];
    const struct elf_symbol *symbol =
        elf_symbols_find(&naming->symbols, naming->debug.elf, address);
    /* A symbol without a size reaches only as far as its own function. */
    if (!symbol || (!symbol->is_sized && old->size && old->address > symbol->address))
        return;
    if (!word_map_get(&naming->codes, symbol->address + 1)) {
        struct profile_code code = {.address = symbol->address,
                                    .size = symbol->size,
                                    .module = old->module,
                                    .kind = old->kind,
                                    .flags = old->flags};
        vector_push(&profile->codes, code);
        give_name(naming, (uint32_t)profile->codes.count - 1, symbol);
    }
    frame->code = (uint32_t)word_map_get(&naming->codes, symbol->address + 1);
    frame->offset = (uint32_t)(address - symbol->address);
    naming->has_named = true;
}

static void name_module(struct naming *naming)
{
    struct profile *profile = naming->profile;
    elf_symbols_load(&naming->symbols, naming->debug.elf);
    name_whole_functions(naming);
    struct native_lines *lines = native_lines_open(naming->debug.elf);
    vector_each (frame, &profile->frames) {
        const struct profile_code *code = &profile->codes.items[frame->code];
        uint64_t address;
        if (!is_in_file(naming, code) || !address_of(naming, code, &address))
            continue;
        address += frame->offset;
        bool has_lines = !(code->flags & CODE_IS_MANAGED);
        if (code->flags & CODE_IS_UNNAMED)
            move_to_symbol(naming, frame, address);
        if (has_lines && !frame->position)
            frame->position = native_lines_find(lines, naming->positions, address);
    }
    native_lines_close(lines);
    vector_free(&naming->symbols.sorted);
    word_map_free(&naming->codes);
}

bool name_from_cache(struct profile *profile)
{
    bool *lacks_names = allocate(profile->modules.count, sizeof *lacks_names);
    vector_each (code, &profile->codes)
        lacks_names[code->module] |= (code->flags & CODE_IS_UNNAMED) != 0;
    struct positions positions = {.profile = profile};
    bool has_named = false;
    for (uint32_t module = 1; module < profile->modules.count; module++) {
        struct naming naming = {.profile = profile, .positions = &positions, .module = module};
        const char *build_id = profile_string(profile, profile->modules.items[module].build_id);
        if (!lacks_names[module] ||
            !checked_file_open_cached(&naming.debug, build_id, CACHED_SYMBOLS))
            continue;
        checked_file_open_cached(&naming.binary, build_id, CACHED_BINARY);
        name_module(&naming);
        has_named |= naming.has_named;
        checked_file_close(&naming.binary);
        checked_file_close(&naming.debug);
    }
    hash_index_free(&positions.index);
    free(lacks_names);
    return has_named;
}
