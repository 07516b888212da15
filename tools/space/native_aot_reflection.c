#include "tools/space/native_aot_reflection.h"

#include "common/dotnet/native_format.h"
#include "tools/base/hash.h"

enum {
    HAS_CODE = 0x20
};

/* By the number of a type plus one. An instance of a generic type has none. */
static struct word_map read_tokens(struct cursor type_map)
{
    struct word_map tokens = {0};
    struct native_table table = {.bytes = type_map};
    for (struct cursor entry; native_table_next(&table, &entry);) {
        uint64_t type = native_read_unsigned(&entry);
        uint32_t token = native_read_unsigned(&entry);
        if (!entry.failed && token)
            word_map_put(&tokens, type + 1, token);
    }
    return tokens;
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
    struct word_map tokens = read_tokens(tables->type_map);
    struct native_table table = {.bytes = tables->invoke_map};
    for (struct cursor entry; native_table_next(&table, &entry);) {
        uint32_t flags = native_read_unsigned(&entry);
        uint32_t record = native_read_unsigned(&entry);
        uint64_t type = native_read_unsigned(&entry);
        struct native_method method = {
            .address = referenced_address(tables, native_read_unsigned(&entry)),
            .owner = (uint32_t)word_map_get(&tokens, type + 1),
        };
        if (flags & HAS_CODE && !entry.failed &&
            native_method_read_record(&method, tables->metadata, record))
            vector_push(&methods.all, method);
    }
    word_map_free(&tokens);
    vector_sort(&methods.all, compare_first_word);
    return methods;
}

const struct native_method *reflected_method_at(const struct reflected_methods *methods,
                                                uint64_t address)
{
    size_t count = vector_count_at_most(&methods->all, address);
    const struct native_method *method = count ? &methods->all.items[count - 1] : NULL;
    bool is_shared = count > 1 && method[-1].address == address;
    return method && method->address == address && method->owner && !is_shared ? method : NULL;
}
