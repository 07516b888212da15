#include "common/dotnet/ready_to_run.h"

#include "common/basics.h"
#include "common/dotnet/il_map.h"
#include "common/dotnet/method_name.h"
#include "common/dotnet/native_format.h"

#include <stdlib.h>

#define IS_INSTANCE (UINT32_C(1) << 31)

struct precompiled_entry {
    uint32_t method; /* 0, a MethodDef, or IS_INSTANCE and the offset of a signature */
    uint32_t module; /* of a MethodDef, as signatures count them */
};

enum {
    OLDEST_VERSION = 5, /* .NET 5 and 6 */
    FIRST_WITH_MANIFEST_AS_MODULE = 7,
    FIRST_WITH_PACKED_BOUNDS = 16,
    COMPONENT_SIZE = 16,
    MVID_SIZE = 16,

    SECTION_FUNCTIONS = 102,
    SECTION_DEFINITIONS = 103,
    SECTION_DEBUG_INFO = 105,
    SECTION_INSTANCES = 109,
    SECTION_MANIFEST = 112,
    SECTION_COMPONENTS = 115,
    SECTION_OWNER = 116,
    SECTION_MANIFEST_MVIDS = 118,
    SECTION_INLINING = 119,
    SECTION_HOT_COLD_MAP = 120,

    FLAG_SPANS_ASSEMBLIES = 0x40,

    SIGNATURE_HAS_ARGUMENTS = 0x04,
    SIGNATURE_IS_SLOT = 0x08,
    SIGNATURE_IS_MEMBER_REF = 0x10,
    SIGNATURE_IS_CONSTRAINED = 0x20,
    SIGNATURE_HAS_OWNER = 0x40,
    SIGNATURE_SWITCHES_MODULE = 0x80,
};

/* `header` is at its flags, which the list of sections follows. Empty if there is none. */
static struct cursor find_section(const struct pe_image *image, struct cursor header, uint32_t type)
{
    cursor_u32(&header);
    for (uint32_t count = cursor_u32(&header); count && !header.failed; count--) {
        if (cursor_u32(&header) == type)
            return pe_follow(image, &header);
        cursor_u64(&header);
    }
    return (struct cursor){0};
}

bool ready_to_run_open(struct ready_to_run *code, const struct pe_image *image,
                       const struct metadata *metadata)
{
    *code = (struct ready_to_run){.image = image, .metadata = metadata, .composite_name = ""};
    struct cursor header = pe_native_header(image);
    if (cursor_u32(&header) != 0x525452)
        return false;
    code->major_version = cursor_u16(&header);
    cursor_u16(&header);
    code->functions =
        function_table_over(find_section(image, header, SECTION_FUNCTIONS), image->machine);
    code->definitions = find_section(image, header, SECTION_DEFINITIONS);
    code->debug_info = find_section(image, header, SECTION_DEBUG_INFO);
    struct cursor flags = header;
    code->spans_assemblies = cursor_u32(&flags) & FLAG_SPANS_ASSEMBLIES;
    code->inlining = find_section(image, header, SECTION_INLINING);
    code->instances = find_section(image, header, SECTION_INSTANCES);
    code->manifest_bytes = find_section(image, header, SECTION_MANIFEST);
    code->components = find_section(image, header, SECTION_COMPONENTS);
    struct cursor owner = find_section(image, header, SECTION_OWNER);
    code->composite_name = cursor_string(&owner);
    code->manifest_mvids = find_section(image, header, SECTION_MANIFEST_MVIDS);
    /* A cold part is far from its method, so it cannot be told from a funclet. */
    code->entries_are_complete = find_section(image, header, SECTION_HOT_COLD_MAP).size == 0;
    return code->major_version >= OLDEST_VERSION &&
           code->major_version <= READY_TO_RUN_NEWEST_VERSION && code->functions.count > 0;
}

void ready_to_run_close(struct ready_to_run *code)
{
    free(code->entries);
}

static struct precompiled_range function_range(const struct ready_to_run *code, uint32_t index)
{
    struct function_entry entry = function_table_entry(&code->functions, index);
    if (entry.length_at) {
        struct cursor unwind_data = pe_at(code->image, entry.length_at, sizeof(uint32_t));
        entry.end = entry.start + function_length(cursor_u32(&unwind_data));
    }
    return (struct precompiled_range){index, entry.start, entry.end};
}

bool ready_to_run_function_at(const struct ready_to_run *code, uint32_t rva,
                              struct precompiled_range *function)
{
    uint32_t low = 0;
    for (uint32_t high = code->functions.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (function_table_entry(&code->functions, middle).start <= rva)
            low = middle;
        else
            high = middle;
    }
    *function = function_range(code, low);
    return function->start <= rva && rva < function->end;
}

static const struct metadata *find_reference(struct ready_to_run *code,
                                             const struct metadata *referrer, uint32_t row)
{
    const char *name = metadata_string(referrer, token_of(TABLE_ASSEMBLY_REF, row), 6);
    return code->find_assembly && *name ? code->find_assembly(code->context, name) : NULL;
}

/* Tokens of another build of the assembly would give other methods' names. */
static const struct metadata *find_in_manifest(struct ready_to_run *code, uint32_t row)
{
    static const uint8_t any_build[MVID_SIZE];
    const struct metadata *found = find_reference(code, &code->manifest, row);
    struct cursor stated =
        cursor_slice(&code->manifest_mvids, (row - UINT64_C(1)) * MVID_SIZE, MVID_SIZE);
    if (!found || stated.failed || memcmp(stated.data, any_build, MVID_SIZE) == 0)
        return found;
    uint8_t mvid[MVID_SIZE] = {0};
    metadata_mvid(found, mvid);
    return memcmp(stated.data, mvid, MVID_SIZE) == 0 ? found : NULL;
}

/* An index counts through this assembly's references, of which a composite image has none, then
 * the manifest, then its references. This is the one before the first of those. */
static uint32_t index_of_manifest(const struct ready_to_run *code)
{
    return (code->components.size ? 0 : code->metadata->layouts[TABLE_ASSEMBLY_REF].rows) +
           (code->major_version >= FIRST_WITH_MANIFEST_AS_MODULE);
}

static const struct metadata *other_module(void *context, uint32_t index)
{
    struct ready_to_run *code = context;
    uint32_t manifest = index_of_manifest(code);
    if (index == 0)
        return code->metadata;
    if (index + (code->major_version >= FIRST_WITH_MANIFEST_AS_MODULE) <= manifest)
        return find_reference(code, code->metadata, index);
    if (!code->opened_manifest && !metadata_open(&code->manifest, code->manifest_bytes))
        memset(&code->manifest, 0, sizeof code->manifest);
    code->opened_manifest = true;
    return index == manifest ? &code->manifest : find_in_manifest(code, index - manifest);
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

static void add_entry(struct ready_to_run *code, struct cursor *entry_point,
                      struct precompiled_entry entry)
{
    uint32_t coded = native_read_unsigned(entry_point);
    uint32_t function = coded >> (coded & 1 ? 2 : 1);
    if (entry_point->failed || function >= code->functions.count)
        code->entries_are_complete = false;
    else
        code->entries[function] = entry;
}

static void add_definitions(struct ready_to_run *code, struct cursor definitions, uint32_t module)
{
    const size_t most_rows_a_byte = 16;
    size_t rows = SMALLER(native_array_count(definitions), definitions.size * most_rows_a_byte);
    for (uint32_t row = 1; row <= rows; row++) {
        struct cursor entry = definitions;
        if (native_array_seek(&entry, row - 1))
            add_entry(code, &entry,
                      (struct precompiled_entry){token_of(TABLE_METHOD_DEF, row), module});
    }
}

static void add_components(struct ready_to_run *code)
{
    struct cursor components = code->components;
    for (uint32_t row = 1; cursor_left(&components) >= COMPONENT_SIZE; row++) {
        cursor_u64(&components); /* where its IL would be, if that were embedded */
        struct cursor header = pe_follow(code->image, &components);
        code->entries_are_complete &= !header.failed;
        add_definitions(code, find_section(code->image, header, SECTION_DEFINITIONS),
                        index_of_manifest(code) + row);
    }
}

static void index_entries(struct ready_to_run *code)
{
    code->entries = calloc(code->functions.count, sizeof *code->entries);
    if (!code->entries)
        return;
    add_definitions(code, code->definitions, 0);
    add_components(code);
    struct native_table table = {.bytes = code->instances};
    for (struct cursor entry; code->instances.size && native_table_next(&table, &entry);) {
        uint32_t signature = (uint32_t)entry.at;
        read_instance(&entry);
        add_entry(code, &entry, (struct precompiled_entry){IS_INSTANCE | signature, 0});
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
        while (first > 0 && !code->entries[first].method)
            first--;
        while (last + 1 < code->functions.count && !code->entries[last + 1].method &&
               function_range(code, last + 1).start == function_range(code, last).end)
            last++;
    }
    *method = function_range(code, first);
    method->end = function_range(code, last).end;
    return code->entries[first].method && method->start < method->end;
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
    struct ready_to_run *code = scope->context;
    bool is_built_in = !owner.failed && element != ELEMENT_CLASS && element != ELEMENT_VALUE_TYPE;
    if (is_built_in && code->components.size && code->find_assembly)
        return code->find_assembly(code->context, "System.Private.CoreLib");
    return metadata;
}

bool ready_to_run_name(struct ready_to_run *code, uint32_t method, struct text *name,
                       struct method_origin *origin)
{
    struct type_arguments type_arguments = {0};
    struct type_arguments method_arguments = {0};
    struct signature_scope scope = {.metadata = other_module(code, code->entries[method].module),
                                    .other_module = other_module,
                                    .context = code};
    uint32_t entry = code->entries[method].method;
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
    bool is_defined = token_table(entry) == TABLE_METHOD_DEF && scope.metadata != &code->manifest;
    *origin =
        is_defined ? (struct method_origin){scope.metadata, entry} : (struct method_origin){0};
    scope.type_arguments = &type_arguments;
    scope.method_arguments = &method_arguments;
    return method_name_from_metadata(name, entry, &scope);
}

bool ready_to_run_is_own_module(struct ready_to_run *code, uint32_t index)
{
    return other_module(code, index) == code->metadata;
}

bool ready_to_run_is_plain(const struct ready_to_run *code, uint32_t method)
{
    return !(code->entries[method].method & IS_INSTANCE) && !code->components.size;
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
