#include "common/dotnet/ready_to_run.h"

#include "common/basics.h"
#include "common/dotnet/il_map.h"
#include "common/dotnet/method_name.h"
#include "common/dotnet/native_format.h"

#include <stdlib.h>

#define IS_INSTANCE (UINT32_C(1) << 31)

enum {
    OLDEST_VERSION = 5,  /* .NET 5 and 6 */
    NEWEST_VERSION = 16, /* .NET 10 */
    FIRST_WITH_PACKED_BOUNDS = 16,
    FUNCTION_SIZE = 12,

    SECTION_FUNCTIONS = 102,
    SECTION_DEFINITIONS = 103,
    SECTION_DEBUG_INFO = 105,
    SECTION_INSTANCES = 109,
    SECTION_MANIFEST = 112,
    SECTION_HOT_COLD_MAP = 120,

    SIGNATURE_HAS_ARGUMENTS = 0x04,
    SIGNATURE_IS_SLOT = 0x08,
    SIGNATURE_IS_MEMBER_REF = 0x10,
    SIGNATURE_IS_CONSTRAINED = 0x20,
    SIGNATURE_HAS_OWNER = 0x40,
    SIGNATURE_SWITCHES_MODULE = 0x80,
};

bool ready_to_run_open(struct ready_to_run *code, const struct pe_image *image,
                       const struct metadata *metadata)
{
    *code = (struct ready_to_run){.image = image, .metadata = metadata};
    struct cursor header = pe_native_header(image);
    if (cursor_u32(&header) != 0x525452)
        return false;
    code->major_version = cursor_u16(&header);
    cursor_take(&header, 6);
    code->entries_are_complete = true;
    for (uint32_t count = cursor_u32(&header); count && !header.failed; count--) {
        uint32_t type = cursor_u32(&header);
        struct cursor section = pe_follow(image, &header);
        switch (type) {
        case SECTION_FUNCTIONS: code->functions = section; break;
        case SECTION_DEFINITIONS: code->definitions = section; break;
        case SECTION_DEBUG_INFO: code->debug_info = section; break;
        case SECTION_INSTANCES: code->instances = section; break;
        case SECTION_MANIFEST: code->manifest_bytes = section; break;
        /* A cold part is far from its method, so it cannot be told from a funclet. */
        case SECTION_HOT_COLD_MAP: code->entries_are_complete &= section.size == 0; break;
        default: break;
        }
    }
    return code->major_version >= OLDEST_VERSION && code->major_version <= NEWEST_VERSION &&
           code->functions.size >= FUNCTION_SIZE;
}

void ready_to_run_close(struct ready_to_run *code)
{
    free(code->entries);
}

static uint32_t function_count(const struct ready_to_run *code)
{
    return (uint32_t)(code->functions.size / FUNCTION_SIZE);
}

static struct precompiled_range function_range(const struct ready_to_run *code, uint32_t index)
{
    struct cursor entry = cursor_from(&code->functions, (uint64_t)index * FUNCTION_SIZE);
    uint32_t start = cursor_u32(&entry);
    return (struct precompiled_range){index, start, cursor_u32(&entry)};
}

bool ready_to_run_function_at(const struct ready_to_run *code, uint32_t rva,
                              struct precompiled_range *function)
{
    uint32_t low = 0;
    for (uint32_t high = function_count(code); high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (function_range(code, middle).start <= rva)
            low = middle;
        else
            high = middle;
    }
    *function = function_range(code, low);
    return function->start <= rva && rva < function->end;
}

/* An index counts through this assembly's references, then the manifest, then its references. */
static const struct metadata *other_module(void *context, uint32_t index)
{
    struct ready_to_run *code = context;
    const struct metadata *referrer = code->metadata;
    uint32_t own_count = referrer->layouts[TABLE_ASSEMBLY_REF].rows;
    if (index == 0)
        return referrer;
    if (index > own_count) {
        if (!code->opened_manifest && !metadata_open(&code->manifest, code->manifest_bytes))
            memset(&code->manifest, 0, sizeof code->manifest);
        code->opened_manifest = true;
        referrer = &code->manifest;
        index -= own_count + (code->major_version > 6);
        if (index == 0)
            return referrer;
    }
    const char *name = metadata_string(referrer, token_of(TABLE_ASSEMBLY_REF, index), 6);
    return code->find_assembly && *name ? code->find_assembly(code->context, name) : NULL;
}

/* Where the parts of a generic instance's signature are. */
struct instance {
    uint32_t flags;
    uint32_t module;
    struct cursor owner;
    uint32_t row;
    struct cursor arguments;
};

static struct instance read_instance(struct cursor *signature)
{
    const struct signature_scope no_scope = {0};
    struct instance instance = {.flags = metadata_read_unsigned(signature)};
    if (instance.flags & SIGNATURE_SWITCHES_MODULE)
        instance.module = metadata_read_unsigned(signature);
    if (instance.flags & SIGNATURE_HAS_OWNER) {
        instance.owner = *signature;
        type_name_read(NULL, signature, &no_scope);
    }
    instance.row = metadata_read_unsigned(signature);
    if (instance.flags & SIGNATURE_HAS_ARGUMENTS) {
        instance.arguments = *signature;
        for (uint32_t count = metadata_read_unsigned(signature); count && !signature->failed;
             count--)
            type_name_read(NULL, signature, &no_scope);
    }
    if (instance.flags & SIGNATURE_IS_CONSTRAINED)
        type_name_read(NULL, signature, &no_scope);
    return instance;
}

static void add_entry(struct ready_to_run *code, struct cursor *entry_point, uint32_t entry)
{
    uint32_t coded = native_read_unsigned(entry_point);
    uint32_t function = coded >> (coded & 1 ? 2 : 1);
    if (entry_point->failed || function >= function_count(code))
        code->entries_are_complete = false;
    else
        code->entries[function] = entry;
}

static void index_entries(struct ready_to_run *code)
{
    code->entries = calloc(function_count(code), sizeof *code->entries);
    if (!code->entries)
        return;
    uint32_t rows = code->metadata->layouts[TABLE_METHOD_DEF].rows;
    rows = SMALLER(rows, native_array_count(code->definitions));
    for (uint32_t row = 1; row <= rows; row++) {
        struct cursor entry = code->definitions;
        if (native_array_seek(&entry, row - 1))
            add_entry(code, &entry, token_of(TABLE_METHOD_DEF, row));
    }
    struct native_table table = {.bytes = code->instances};
    for (struct cursor entry; code->instances.size && native_table_next(&table, &entry);) {
        uint32_t signature = (uint32_t)entry.at;
        read_instance(&entry);
        add_entry(code, &entry, IS_INSTANCE | signature);
    }
    code->entries_are_complete &= !table.bytes.failed;
}

bool ready_to_run_method_of(struct ready_to_run *code, uint32_t function,
                            struct precompiled_range *method)
{
    if (!code->entries)
        index_entries(code);
    if (!code->entries)
        return false;
    uint32_t first = function;
    uint32_t last = function;
    /* With an entry missing, what looks like a funclet might be another method. */
    if (code->entries_are_complete) {
        while (first > 0 && !code->entries[first])
            first--;
        while (last + 1 < function_count(code) && !code->entries[last + 1] &&
               function_range(code, last + 1).start == function_range(code, last).end)
            last++;
    }
    *method = function_range(code, first);
    method->end = function_range(code, last).end;
    return code->entries[first] != 0 && method->start < method->end;
}

static void read_arguments(struct type_arguments *arguments, struct cursor *signature,
                           const struct signature_scope *scope)
{
    for (uint32_t count = metadata_read_unsigned(signature); count && !signature->failed; count--) {
        struct text text = type_arguments_begin(arguments);
        type_name_read(&text, signature, scope);
        type_arguments_end(arguments, &text);
    }
}

/* Spells the owner's type arguments and returns the module that defines the owner. */
static const struct metadata *read_owner(struct type_arguments *arguments, struct cursor owner,
                                         const struct signature_scope *scope)
{
    const struct metadata *metadata = scope->metadata;
    bool is_generic = false;
    uint8_t element = cursor_u8(&owner);
    for (; element == ELEMENT_OTHER_MODULE || element == ELEMENT_GENERIC_INSTANCE;
         element = cursor_u8(&owner)) {
        if (element == ELEMENT_OTHER_MODULE)
            metadata = other_module(scope->context, metadata_read_unsigned(&owner));
        else
            is_generic = true;
    }
    if (is_generic) {
        type_name_read_token(&owner);
        read_arguments(arguments, &owner, scope);
    }
    return metadata;
}

bool ready_to_run_name(struct ready_to_run *code, uint32_t method, struct text *name,
                       uint32_t *token)
{
    struct type_arguments type_arguments = {0};
    struct type_arguments method_arguments = {0};
    struct signature_scope scope = {
        .metadata = code->metadata, .other_module = other_module, .context = code};
    uint32_t entry = code->entries[method];
    if (entry & IS_INSTANCE) {
        struct cursor signature = cursor_from(&code->instances, entry & ~IS_INSTANCE);
        struct instance instance = read_instance(&signature);
        if (instance.flags & SIGNATURE_IS_SLOT)
            return false;
        scope.metadata = other_module(code, instance.module);
        read_arguments(&method_arguments, &instance.arguments, &scope);
        const struct metadata *owner = read_owner(&type_arguments, instance.owner, &scope);
        if (!(instance.flags & SIGNATURE_SWITCHES_MODULE))
            scope.metadata = owner;
        entry =
            token_of(instance.flags & SIGNATURE_IS_MEMBER_REF ? TABLE_MEMBER_REF : TABLE_METHOD_DEF,
                     instance.row);
    }
    *token = scope.metadata == code->metadata && token_table(entry) == TABLE_METHOD_DEF ? entry : 0;
    scope.type_arguments = &type_arguments;
    scope.method_arguments = &method_arguments;
    return method_name_from_metadata(name, entry, &scope);
}

struct offset_list {
    struct jitagent_offset *entries;
    uint32_t count;
};

/* The stored IL offset is biased, so that the negative marks are not. */
static void add_bound(struct offset_list *map, uint32_t code_offset, uint32_t stored_il_offset)
{
    struct jitagent_offset offset = {.code_offset = code_offset};
    if (il_map_translate(code_offset, (int32_t)(stored_il_offset + IL_EPILOGUE),
                         &offset.bytecode_offset))
        map->entries[map->count++] = offset;
}

static uint32_t read_bits(const struct cursor *bytes, uint64_t *position, uint32_t count)
{
    struct cursor rest = cursor_from(bytes, *position / 8);
    uint64_t word = cursor_unsigned(&rest, SMALLER(cursor_left(&rest), 8)) >> *position % 8;
    *position += count;
    return (uint32_t)(word & ((UINT64_C(1) << count) - 1));
}

static void read_packed_bounds(struct nibbles *bounds, uint32_t count, struct offset_list *map)
{
    const uint32_t source_bits = 2;
    uint32_t code_bits = nibbles_read(bounds) + 1;
    uint32_t il_bits = nibbles_read(bounds) + 1;
    struct cursor packed = cursor_from(&bounds->bytes, bounds->bytes.at);
    if (code_bits > 32 || il_bits > 32 ||
        (uint64_t)count * (source_bits + code_bits + il_bits) > cursor_left(&packed) * 8)
        return;
    uint64_t position = 0;
    for (uint32_t code_offset = 0; count; count--) {
        position += source_bits;
        code_offset += read_bits(&packed, &position, code_bits);
        add_bound(map, code_offset, read_bits(&packed, &position, il_bits));
    }
}

static void read_plain_bounds(struct nibbles *bounds, uint32_t count, struct offset_list *map)
{
    for (uint32_t code_offset = 0; count; count--) {
        code_offset += nibbles_read(bounds);
        uint32_t il_offset = nibbles_read(bounds);
        nibbles_read(bounds); /* the kind of boundary */
        if (bounds->bytes.failed)
            return;
        add_bound(map, code_offset, il_offset);
    }
}

struct jitagent_offset *ready_to_run_il_map(const struct ready_to_run *code, uint32_t method,
                                            uint32_t *count)
{
    struct cursor entry = code->debug_info;
    *count = 0;
    if (!native_array_seek(&entry, method))
        return NULL;
    /* Methods with equal information share it. */
    size_t start = entry.at;
    uint32_t distance_back = native_read_unsigned(&entry);
    if (distance_back)
        cursor_seek(&entry, start - distance_back);
    struct nibbles header = {entry, -1};
    uint32_t size = nibbles_read(&header);
    nibbles_read(&header); /* the size of the variables */
    struct nibbles bounds = {cursor_slice(&header.bytes, header.bytes.at, size), -1};
    uint32_t stored = nibbles_read(&bounds);
    /* No entry takes less than half a byte. */
    struct offset_list map = {
        stored && stored / 2 <= size ? malloc(stored * sizeof *map.entries) : NULL, 0};
    if (map.entries && code->major_version >= FIRST_WITH_PACKED_BOUNDS)
        read_packed_bounds(&bounds, stored, &map);
    else if (map.entries)
        read_plain_bounds(&bounds, stored, &map);
    *count = map.count;
    return map.entries;
}
