#include "common/dotnet/source_classes.h"

enum {
    TABLE_CUSTOM_ATTRIBUTE = 0x0c,
    ATTRIBUTE_OF_TYPE_DEF = 3, /* these three are the tags of coded indexes */
    CONSTRUCTOR_IN_MEMBER_REF = 3,
    IN_TYPE_REF = 1,
    ELEMENT_STRING = 0x0e,
    NULL_STRING = 0xff,
};

static bool is_tracing_type(const struct metadata *metadata, uint32_t row, const char *name)
{
    uint32_t token = token_of(TABLE_TYPE_REF, row);
    return strcmp(metadata_string(metadata, token, 1), name) == 0 &&
           strcmp(metadata_string(metadata, token, 2), "System.Diagnostics.Tracing") == 0;
}

static struct cursor read_string(struct cursor *blob)
{
    if (cursor_peek(blob) == NULL_STRING)
        return cursor_over(cursor_take(blob, 1), 0);
    uint32_t size = metadata_read_unsigned(blob);
    const uint8_t *bytes = cursor_take(blob, size);
    return cursor_over(bytes, bytes ? size : 0);
}

/* The attribute's constructor takes nothing, and all of its properties are strings. */
bool source_name_from_attribute(struct text *name, struct cursor arguments)
{
    cursor_u16(&arguments); /* the prologue */
    for (unsigned count = cursor_u16(&arguments); count-- && !arguments.failed;) {
        cursor_u8(&arguments); /* field or property */
        if (cursor_u8(&arguments) != ELEMENT_STRING)
            return false;
        struct cursor key = read_string(&arguments);
        struct cursor value = read_string(&arguments);
        if (key.size == 4 && memcmp(key.data, "Name", 4) == 0 && value.size) {
            text_add_bytes(name, (const char *)value.data, value.size);
            return true;
        }
    }
    return false;
}

/* The token of the [EventSource] on a class, or 0. */
static uint32_t find_attribute(const struct metadata *metadata, uint32_t type)
{
    enum table attributes = (enum table)TABLE_CUSTOM_ATTRIBUTE;
    uint32_t parent = token_row(type) << 5 | ATTRIBUTE_OF_TYPE_DEF;
    for (uint32_t row = metadata_search(metadata, attributes, 0, parent);
         row && metadata_cell(metadata, token_of(attributes, row), 0) == parent; row--) {
        uint32_t constructor = metadata_cell(metadata, token_of(attributes, row), 1);
        uint32_t owner = metadata_cell(metadata, token_of(TABLE_MEMBER_REF, constructor >> 3), 0);
        if ((constructor & 7) == CONSTRUCTOR_IN_MEMBER_REF && (owner & 7) == IN_TYPE_REF &&
            is_tracing_type(metadata, owner >> 3, "EventSourceAttribute"))
            return token_of(attributes, row);
    }
    return 0;
}

void source_classes_each(const struct metadata *metadata, void (*found)(const char *name))
{
    const uint32_t is_abstract = 0x80;
    for (uint32_t row = 1; row <= metadata->layouts[TABLE_TYPE_DEF].rows; row++) {
        uint32_t type = token_of(TABLE_TYPE_DEF, row);
        uint32_t base = metadata_cell(metadata, type, 3);
        bool derives =
            (base & 3) == IN_TYPE_REF && is_tracing_type(metadata, base >> 2, "EventSource");
        uint32_t attribute = find_attribute(metadata, type);
        if ((metadata_cell(metadata, type, 0) & is_abstract) || (!derives && !attribute))
            continue;
        char buffer[256];
        struct text name = text_over(buffer, sizeof buffer);
        if (!attribute || !source_name_from_attribute(&name, metadata_blob(metadata, attribute, 2)))
            text_add(&name, metadata_string(metadata, type, 1));
        found(name.data);
    }
}
