#include "common/dotnet/native_method.h"

#include "common/dotnet/native_format.h"

enum {
    STATIC_METHOD = 0x10
};

enum change {
    NEW_OWNER = 1,
    NEW_NAME = 2,
    NEW_SIGNATURE = 4,
    NEW_GENERIC_SIGNATURE = 8,
    IS_HIDDEN = 16,
};

void native_method_next(struct native_method *method, struct cursor *list, uint64_t list_address)
{
    uint8_t changes = cursor_u8(list);
    list->failed |= changes >= 2 * IS_HIDDEN;
    if (changes & NEW_OWNER)
        method->owner = cursor_u32(list);
    if (changes & NEW_NAME)
        method->name = native_read_unsigned(list);
    if (changes & (NEW_SIGNATURE | NEW_GENERIC_SIGNATURE)) {
        method->signature = native_read_unsigned(list);
        method->type_parameters = changes & NEW_GENERIC_SIGNATURE ? native_read_unsigned(list) : 0;
    }
    uint64_t place = list_address + list->at;
    method->address = place + (uint64_t)(int64_t)(int32_t)cursor_u32(list);
}

struct cursor native_take_list(struct cursor *record)
{
    uint32_t count = native_read_unsigned(record);
    size_t start = record->at;
    for (; count && !record->failed; count--)
        native_read_unsigned(record);
    return cursor_slice(record, start, record->at - start);
}

bool native_method_read_record(struct native_method *method, struct cursor metadata,
                               uint32_t offset)
{
    struct cursor record = cursor_from(&metadata, offset);
    method->is_static = native_read_unsigned(&record) & STATIC_METHOD;
    native_read_unsigned(&record); /* flags of its implementation */
    method->name = native_read_unsigned(&record);
    method->signature = native_read_unsigned(&record);
    native_take_list(&record); /* the parameters' names and attributes */
    method->type_parameters = offset + (uint32_t)record.at;
    method->has_parameter_records = true;
    return !record.failed;
}
