#include "tools/space/native_aot_reflection.h"

#include "common/dotnet/native_format.h"
#include "tools/base/hash.h"

enum {
    HAS_CODE = 0x20
};

#define SEVERAL_OWNERS UINT64_MAX

/* Each key is a number plus one. */
struct owners {
    struct word_map of_type; /* its token, or that of the generic type that it is an instance of */
    struct word_map of_record; /* the token of the generic type that has this method */
    struct word_map structs;   /* by token */
};

struct entry {
    uint32_t flags, record, type, code;
};

static bool next_entry(struct native_table *table, struct entry *entry)
{
    struct cursor bytes;
    if (!native_table_next(table, &bytes))
        return false;
    entry->flags = native_read_unsigned(&bytes);
    entry->record = native_read_unsigned(&bytes);
    entry->type = native_read_unsigned(&bytes);
    entry->code = native_read_unsigned(&bytes);
    return !bytes.failed;
}

static uint64_t key_of(uint32_t number)
{
    return number + UINT64_C(1);
}

static void add_definition(struct owners *owners, struct cursor metadata, uint32_t token)
{
    struct native_type type;
    if (!native_type_read(&type, metadata, token))
        return;
    if (type.is_struct)
        word_map_put(&owners->structs, key_of(token), true);
    while (type.is_generic && !type.methods.failed && cursor_left(&type.methods)) {
        uint64_t key = key_of(native_read_unsigned(&type.methods));
        uint64_t known = word_map_get(&owners->of_record, key);
        word_map_put(&owners->of_record, key, known && known != token ? SEVERAL_OWNERS : token);
    }
}

/* The map of types lacks the instances of generic ones. Methods that read alike share one record,
 * so an instance is told by any of its methods that only one generic type has. */
static struct owners read_owners(const struct reflection_tables *tables)
{
    struct owners owners = {0};
    struct native_table table = {.bytes = tables->type_map};
    for (struct cursor entry; native_table_next(&table, &entry);) {
        uint32_t type = native_read_unsigned(&entry);
        uint32_t token = native_read_unsigned(&entry);
        if (entry.failed || !token)
            continue;
        word_map_put(&owners.of_type, key_of(type), token);
        add_definition(&owners, tables->metadata, token);
    }
    table = (struct native_table){.bytes = tables->invoke_map};
    for (struct entry entry; next_entry(&table, &entry);) {
        uint64_t token = word_map_get(&owners.of_record, key_of(entry.record));
        if (token && token != SEVERAL_OWNERS && !word_map_get(&owners.of_type, key_of(entry.type)))
            word_map_put(&owners.of_type, key_of(entry.type), token);
    }
    return owners;
}

static uint64_t referenced_address(const struct reflection_tables *tables, uint32_t number)
{
    uint64_t offset = (uint64_t)number * sizeof(int32_t);
    struct cursor slot = cursor_from(&tables->references, offset);
    int64_t distance = (int32_t)cursor_u32(&slot);
    return slot.failed ? 0 : tables->references_address + offset + (uint64_t)distance;
}

struct reflected_methods reflected_methods_read(const struct reflection_tables *tables)
{
    struct reflected_methods methods = {0};
    struct owners owners = read_owners(tables);
    struct native_table table = {.bytes = tables->invoke_map};
    for (struct entry entry; next_entry(&table, &entry);) {
        struct native_method method = {
            .address = referenced_address(tables, entry.code),
            .owner = (uint32_t)word_map_get(&owners.of_type, key_of(entry.type)),
        };
        if (!(entry.flags & HAS_CODE) ||
            !native_method_read_record(&method, tables->metadata, entry.record))
            continue;
        method.takes_box = !method.is_static && word_map_get(&owners.structs, key_of(method.owner));
        vector_push(&methods.all, method);
    }
    word_map_free(&owners.of_type);
    word_map_free(&owners.of_record);
    word_map_free(&owners.structs);
    vector_sort(&methods.all, compare_first_word);
    return methods;
}

const struct native_method *reflected_method_at(const struct reflected_methods *methods,
                                                uint64_t address)
{
    const struct native_method *found = NULL;
    size_t count = vector_count_at_most(&methods->all, address);
    while (count-- && methods->all.items[count].address == address) {
        const struct native_method *method = &methods->all.items[count];
        if (!method->owner || (found && (found->owner != method->owner ||
                                         found->type_parameters != method->type_parameters)))
            return NULL; /* that list lies within the method's record, and so stands for it */
        found = method;
    }
    return found;
}
