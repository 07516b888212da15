/* A record is a series of compact numbers. It refers to another by its offset, with the kind in the
 * low bits where more than one kind is possible. The layouts are those of SchemaDef.cs and
 * StackTraceMetadata.cs in dotnet/runtime. */
#include "common/dotnet/native_metadata.h"

#include "common/basics.h"
#include "common/dotnet/method_name.h"
#include "common/dotnet/native_format.h"

#define METADATA_SIGNATURE 0xdeaddffdU

enum {
    KIND_BITS = 7,
    MOST_RECORDS = 2000, /* for one name, since they may form a circle */
};

enum kind {
    ARRAY = 0x01,
    BY_REFERENCE = 0x02,
    FUNCTION_POINTER = 0x25,
    METHOD_PARAMETER = 0x2c,
    MODIFIED_TYPE = 0x2d,
    NAMESPACE_DEFINITION = 0x2f,
    NAMESPACE_REFERENCE = 0x30,
    POINTER = 0x32,
    SIMPLE_ARRAY = 0x37,
    ASSEMBLY_DEFINITION = 0x38,
    ASSEMBLY_REFERENCE = 0x39,
    TYPE_DEFINITION = 0x3a,
    GENERIC_INSTANCE = 0x3c,
    TYPE_REFERENCE = 0x3d,
    TYPE_SPECIFICATION = 0x3e,
    TYPE_PARAMETER = 0x3f,
};

enum type_field {
    FLAGS,
    BASE,
    NAMESPACE,
    NAME,
    SIZE,
    PACKING,
    ENCLOSING_TYPE,
    FIELD_COUNT /* lists follow */
};

struct handle {
    uint32_t kind, offset;
};

struct reader {
    struct cursor metadata;
    uint32_t type_parameters; /* the method's */
    bool has_parameter_records;
    uint32_t assembly; /* the name of the one that was last met */
    unsigned records, depth;
    bool failed;
};

/* Without a list, a generic type's own parameters are shown by their numbers. */
struct arguments {
    struct cursor *list;
    uint32_t used;
};

static struct cursor record_at(struct reader *reader, uint32_t offset)
{
    reader->failed |= ++reader->records > MOST_RECORDS;
    return cursor_from(&reader->metadata, offset);
}

static uint32_t number(struct reader *reader, struct cursor *record)
{
    uint32_t value = native_read_unsigned(record);
    reader->failed |= record->failed;
    return value;
}

static struct handle handle_of_token(uint32_t token)
{
    const unsigned offset_bits = 32 - KIND_BITS;
    return (struct handle){token >> offset_bits, token % (1U << offset_bits)};
}

static struct handle handle(struct reader *reader, struct cursor *record)
{
    uint32_t value = number(reader, record);
    return (struct handle){value % (1U << KIND_BITS), value >> KIND_BITS};
}

static void add_string(struct reader *reader, struct text *text, uint32_t offset)
{
    struct cursor record = record_at(reader, offset);
    uint32_t length = offset ? number(reader, &record) : 0;
    const uint8_t *bytes = cursor_take(&record, length);
    reader->failed |= !bytes;
    if (bytes)
        text_add_bytes(text, (const char *)bytes, length);
}

static void add_type(struct reader *reader, struct text *text, struct handle type);

/* Turns a final "`2" into that many arguments. */
static void add_arguments(struct reader *reader, struct text *text, size_t start,
                          struct arguments *arguments)
{
    const char *mark = strrchr(text->data + start, '`');
    unsigned count = 0;
    for (const char *digit = mark ? mark + 1 : ""; *digit >= '0' && *digit <= '9'; digit++)
        count = SMALLER(10 * count + (unsigned)(*digit - '0'), (unsigned)MOST_TYPE_ARGUMENTS);
    if (!count)
        return;
    text_cut(text, (size_t)(mark - text->data));
    for (unsigned i = 0; i < count; i++) {
        text_add(text, i ? ", " : "<");
        if (arguments->list) {
            add_type(reader, text, handle(reader, arguments->list));
        } else {
            text_add_char(text, 'T');
            text_add_number(text, ++arguments->used, 10);
        }
    }
    text_add_char(text, '>');
}

/* Reads what a type or a namespace lies in, and returns its own name. */
static uint32_t read_member(struct reader *reader, struct handle member, struct handle *parent)
{
    struct cursor record = record_at(reader, member.offset);
    if (member.kind != TYPE_DEFINITION) {
        reader->failed |= member.kind != TYPE_REFERENCE && member.kind != NAMESPACE_DEFINITION &&
                          member.kind != NAMESPACE_REFERENCE;
        *parent = handle(reader, &record);
        return number(reader, &record);
    }
    uint32_t fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = number(reader, &record);
    *parent = fields[ENCLOSING_TYPE] ? (struct handle){TYPE_DEFINITION, fields[ENCLOSING_TYPE]}
                                     : (struct handle){NAMESPACE_DEFINITION, fields[NAMESPACE]};
    return fields[NAME];
}

static void add_full_name(struct reader *reader, struct text *text, struct handle member,
                          struct arguments arguments)
{
    uint32_t names[2 * DEEPEST_TYPE];
    size_t count = 0;
    while (!reader->failed && member.kind != ASSEMBLY_DEFINITION &&
           member.kind != ASSEMBLY_REFERENCE) {
        names[count++] = read_member(reader, member, &member);
        reader->failed |= count == COUNT_OF(names);
    }
    struct cursor assembly = record_at(reader, member.offset);
    number(reader, &assembly); /* flags */
    reader->assembly = number(reader, &assembly);
    size_t start = text->length;
    while (count-- && !reader->failed) {
        text_add(text, text->length > start ? "." : "");
        size_t own = text->length;
        add_string(reader, text, names[count]);
        add_arguments(reader, text, own, &arguments);
    }
    type_name_use_keyword(text, start);
}

static uint32_t next_parameter_name(struct reader *reader, struct cursor *list)
{
    const int fields_before_name = 3; /* number, flags and kind */
    if (!reader->has_parameter_records)
        return handle(reader, list).offset;
    struct cursor record = record_at(reader, number(reader, list));
    for (int i = 0; i < fields_before_name; i++)
        number(reader, &record);
    return number(reader, &record);
}

/* With an `index` below 0, all of them in brackets. */
static void add_method_parameters(struct reader *reader, struct text *text, int64_t index)
{
    struct cursor list = record_at(reader, reader->type_parameters);
    uint32_t count = reader->type_parameters ? number(reader, &list) : 0;
    reader->failed |= index >= count;
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        uint32_t name = next_parameter_name(reader, &list);
        text_add(text, index >= 0 ? "" : i ? ", " : "<");
        if (index < 0 || index == i)
            add_string(reader, text, name);
    }
    text_add(text, index < 0 && count ? ">" : "");
}

static void add_type_of_kind(struct reader *reader, struct text *text, struct handle type)
{
    struct cursor record = record_at(reader, type.offset);
    switch (type.kind) {
    case MODIFIED_TYPE:
        cursor_u8(&record);
        handle(reader, &record);
        add_type(reader, text, handle(reader, &record));
        break;
    case BY_REFERENCE:
    case TYPE_SPECIFICATION:
    case POINTER:
    case SIMPLE_ARRAY:
        text_add(text, type.kind == BY_REFERENCE ? "ref " : "");
        add_type(reader, text, handle(reader, &record));
        text_add(text, type.kind == POINTER ? "*" : type.kind == SIMPLE_ARRAY ? "[]" : "");
        break;
    case ARRAY:
        add_type(reader, text, handle(reader, &record));
        text_add_char(text, '[');
        for (uint32_t rank = number(reader, &record) % 64; rank > 1; rank--)
            text_add_char(text, ',');
        text_add_char(text, ']');
        break;
    case GENERIC_INSTANCE:
        type = handle(reader, &record);
        number(reader, &record); /* the count, which the name has too */
        add_full_name(reader, text, type, (struct arguments){.list = &record});
        break;
    case TYPE_PARAMETER:
        text_add_char(text, 'T');
        text_add_number(text, number(reader, &record) + UINT64_C(1), 10);
        break;
    case METHOD_PARAMETER: add_method_parameters(reader, text, number(reader, &record)); break;
    case FUNCTION_POINTER: text_add(text, "delegate*"); break;
    default: add_full_name(reader, text, type, (struct arguments){0});
    }
}

static void add_type(struct reader *reader, struct text *text, struct handle type)
{
    reader->failed |= ++reader->depth > DEEPEST_TYPE;
    if (!reader->failed)
        add_type_of_kind(reader, text, type);
    reader->depth--;
}

/* Returns whether the result is void. */
static bool add_parameters(struct reader *reader, struct text *text, uint32_t signature)
{
    struct cursor record = record_at(reader, signature);
    number(reader, &record); /* the calling convention */
    number(reader, &record); /* the count of type parameters */
    add_type(reader, text, handle(reader, &record));
    bool is_void = strcmp(text->data, "void") == 0;
    text_cut(text, 0);
    for (uint32_t i = 0, count = number(reader, &record); i < count && !reader->failed; i++) {
        text_add(text, i ? ", " : "");
        add_type(reader, text, handle(reader, &record));
    }
    return is_void;
}

bool native_type_read(struct native_type *type, struct cursor metadata, uint32_t token)
{
    struct reader reader = {.metadata = metadata};
    struct cursor record = record_at(&reader, handle_of_token(token).offset);
    number(&reader, &record); /* flags */
    struct handle base = handle(&reader, &record);
    for (int field = NAMESPACE; field < FIELD_COUNT; field++)
        number(&reader, &record);
    native_take_list(&record); /* nested types */
    type->methods = native_take_list(&record);
    native_take_list(&record); /* fields, properties and events */
    native_take_list(&record);
    native_take_list(&record);
    type->is_generic = number(&reader, &record) > 0;
    char buffer[MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    if (base.kind == TYPE_DEFINITION)
        add_type(&reader, &name, base);
    type->is_struct = strcmp(name.data, "System.ValueType") == 0;
    return !reader.failed && handle_of_token(token).kind == TYPE_DEFINITION;
}

bool native_method_name(const struct native_method *method, struct cursor metadata,
                        struct text *name, struct text *assembly)
{
    struct reader reader = {.metadata = metadata,
                            .type_parameters = method->type_parameters,
                            .has_parameter_records = method->has_parameter_records};
    reader.failed = cursor_u32(&metadata) != METADATA_SIGNATURE;
    char buffers[3][MANAGED_NAME_SIZE];
    struct text type = text_over(buffers[0], sizeof buffers[0]);
    struct text own = text_over(buffers[1], sizeof buffers[1]);
    struct text parameters = text_over(buffers[2], sizeof buffers[2]);
    add_type(&reader, &type, handle_of_token(method->owner));
    add_string(&reader, assembly, reader.assembly);
    add_string(&reader, &own, method->name);
    add_method_parameters(&reader, &own, -1);
    bool is_void = add_parameters(&reader, &parameters, method->signature);
    if (reader.failed || !own.length)
        return false;
    method_name_compose(name,
                        &(struct method_parts){type.data, own.data, parameters.data, is_void});
    return true;
}
