#include "common/dotnet/type_name.h"

#include "common/basics.h"

#include <stdlib.h>

static const struct {
    const char *keyword;
    const char *name;
} primitives[] = {
    [0x01] = {"void", "Void"},
    [0x02] = {"bool", "Boolean"},
    [0x03] = {"char", "Char"},
    [0x04] = {"sbyte", "SByte"},
    [0x05] = {"byte", "Byte"},
    [0x06] = {"short", "Int16"},
    [0x07] = {"ushort", "UInt16"},
    [0x08] = {"int", "Int32"},
    [0x09] = {"uint", "UInt32"},
    [0x0a] = {"long", "Int64"},
    [0x0b] = {"ulong", "UInt64"},
    [0x0c] = {"float", "Single"},
    [0x0d] = {"double", "Double"},
    [0x0e] = {"string", "String"},
    [0x16] = {"System.TypedReference", "TypedReference"},
    [0x18] = {"nint", "IntPtr"},
    [0x19] = {"nuint", "UIntPtr"},
    [0x1c] = {"object", "Object"},
};

struct text type_arguments_begin(struct type_arguments *arguments)
{
    /* Once the storage is full, every further argument lands on its last bytes. */
    size_t start = SMALLER(arguments->used, sizeof arguments->storage - 4);
    return text_over(arguments->storage + start, sizeof arguments->storage - start);
}

void type_arguments_end(struct type_arguments *arguments, const struct text *text)
{
    if (arguments->count == MOST_TYPE_ARGUMENTS)
        return;
    arguments->names[arguments->count++] = text->data;
    arguments->used = (size_t)(text->data - arguments->storage) + text->length + 1;
}

static void add_stored_argument(void *context, uint32_t index, struct text *text)
{
    text_add(text, ((const struct type_arguments *)context)->names[index]);
}

struct argument_source type_arguments_source(const struct type_arguments *arguments)
{
    return (struct argument_source){arguments->count, add_stored_argument, (void *)arguments};
}

uint32_t enclosing_type(const struct metadata *metadata, uint32_t token)
{
    if (token_table(token) == TABLE_TYPE_REF) {
        uint32_t scope = metadata_cell(metadata, token, 0);
        return (scope & 3) == 3 ? token_of(TABLE_TYPE_REF, scope >> 2) : 0;
    }
    uint32_t nesting = token_of(TABLE_NESTED_CLASS,
                                metadata_search(metadata, TABLE_NESTED_CLASS, 0, token_row(token)));
    if (!token_row(nesting) || metadata_cell(metadata, nesting, 0) != token_row(token))
        return 0;
    return token_of(TABLE_TYPE_DEF, metadata_cell(metadata, nesting, 1));
}

static void add_arguments(struct text *text, struct argument_source arguments, uint32_t first,
                          uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        text_add(text, i == first ? "<" : ", ");
        arguments.add(arguments.context, i, text);
    }
    if (first < end)
        text_add_char(text, '>');
}

void type_name_add(struct text *text, const struct metadata *metadata, uint32_t token,
                   struct argument_source arguments)
{
    uint32_t chain[DEEPEST_TYPE];
    size_t depth = 0;
    if (!metadata || (token_table(token) != TABLE_TYPE_DEF && token_table(token) != TABLE_TYPE_REF))
        token = 0;
    for (; token && depth < COUNT_OF(chain); token = enclosing_type(metadata, token))
        chain[depth++] = token;
    if (depth == 0) {
        text_add_char(text, '?');
        add_arguments(text, arguments, 0, arguments.count);
    }
    for (uint32_t next = 0; depth--;) {
        const char *name = metadata_string(metadata, chain[depth], 1);
        const char *space = metadata_string(metadata, chain[depth], 2);
        const char *arity = strrchr(name, '`');
        text_add(text, space);
        text_add(text, *space ? "." : "");
        text_add_bytes(text, name, arity ? (size_t)(arity - name) : strlen(name));
        uint64_t own = depth == 0 ? arguments.count : arity ? strtoul(arity + 1, NULL, 10) : 0;
        uint32_t end = next + (uint32_t)SMALLER(own, arguments.count - next);
        add_arguments(text, arguments, next, end);
        next = end;
        text_add(text, depth ? "." : "");
    }
}

void type_name_use_keyword(struct text *text, size_t start)
{
    if (!starts_with(text->data + start, "System."))
        return;
    const char *name = text->data + start + strlen("System.");
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (primitives[i].name && strcmp(name, primitives[i].name) == 0) {
            text_cut(text, start);
            text_add(text, primitives[i].keyword);
            return;
        }
    }
}

uint32_t type_name_read_token(struct cursor *signature)
{
    static const enum table tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC,
                                        TABLE_MODULE};
    uint32_t coded = metadata_read_unsigned(signature);
    return token_of(tables[coded & 3], coded >> 2);
}

struct reading {
    struct cursor *signature;
    const struct signature_scope *scope;
    unsigned depth;
};

static void read_type(struct text *text, struct reading reading, const struct metadata *metadata);

static void add(struct text *text, const char *string)
{
    if (text)
        text_add(text, string);
}

/* Arguments are in the signature's own module even where their generic type is in another. */
static void read_argument(void *context, uint32_t index, struct text *text)
{
    const struct reading *reading = context;
    (void)index;
    read_type(text, *reading, reading->scope->metadata);
}

static uint32_t read_count(struct cursor *signature)
{
    uint32_t count = metadata_read_unsigned(signature);
    if (count > cursor_left(signature))
        signature->failed = true;
    return signature->failed ? 0 : count;
}

static const struct metadata *read_module(struct reading reading, bool wanted)
{
    uint32_t index = metadata_read_unsigned(reading.signature);
    const struct signature_scope *scope = reading.scope;
    return wanted && scope->other_module ? scope->other_module(scope->context, index) : NULL;
}

static void read_generic_instance(struct text *text, struct reading reading,
                                  const struct metadata *metadata)
{
    if (cursor_u8(reading.signature) == ELEMENT_OTHER_MODULE) {
        metadata = read_module(reading, text != NULL);
        cursor_u8(reading.signature);
    }
    uint32_t token = type_name_read_token(reading.signature);
    struct argument_source arguments = {read_count(reading.signature), read_argument, &reading};
    if (text)
        type_name_add(text, metadata, token, arguments);
    for (uint32_t i = 0; !text && i < arguments.count; i++)
        read_argument(&reading, i, NULL);
}

static void read_array_shape(struct text *text, struct cursor *signature)
{
    uint32_t rank = metadata_read_unsigned(signature);
    add(text, "[");
    for (uint32_t i = 1; i < SMALLER(rank, 32); i++)
        add(text, ",");
    add(text, "]");
    for (int list = 0; rank && list < 2; list++) {
        for (uint32_t count = read_count(signature); count; count--)
            metadata_read_unsigned(signature);
    }
}

static void read_parameter(struct text *text, struct cursor *signature,
                           const struct type_arguments *arguments, const char *prefix)
{
    uint32_t index = metadata_read_unsigned(signature);
    if (text && arguments && index < arguments->count) {
        text_add(text, arguments->names[index]);
    } else if (text) {
        text_add(text, prefix);
        text_add_number(text, index, 10);
    }
}

static void read_type(struct text *text, struct reading reading, const struct metadata *metadata)
{
    struct cursor *signature = reading.signature;
    if (++reading.depth > DEEPEST_TYPE)
        signature->failed = true;
    uint8_t element = cursor_u8(signature);
    switch (element) {
    case ELEMENT_POINTER:
    case ELEMENT_VECTOR:
        read_type(text, reading, metadata);
        add(text, element == ELEMENT_POINTER ? "*" : "[]");
        return;
    case ELEMENT_BY_REF:
        add(text, "ref ");
        read_type(text, reading, metadata);
        return;
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS: {
        uint32_t token = type_name_read_token(signature);
        if (text)
            type_name_add(text, metadata, token, (struct argument_source){0});
        return;
    }
    case ELEMENT_TYPE_PARAMETER:
        read_parameter(text, signature, reading.scope->type_arguments, "!");
        return;
    case ELEMENT_METHOD_PARAMETER:
        read_parameter(text, signature, reading.scope->method_arguments, "!!");
        return;
    case ELEMENT_ARRAY:
        read_type(text, reading, metadata);
        read_array_shape(text, signature);
        return;
    case ELEMENT_GENERIC_INSTANCE: read_generic_instance(text, reading, metadata); return;
    case ELEMENT_FUNCTION_POINTER:
        add(text, "delegate*");
        cursor_u8(signature);
        for (uint32_t count = read_count(signature) + 1; count; count--)
            read_type(NULL, reading, metadata);
        return;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        type_name_read_token(signature);
        read_type(text, reading, metadata);
        return;
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED:
    case ELEMENT_NATIVE_VALUE_TYPE: read_type(text, reading, metadata); return;
    case ELEMENT_CANON: add(text, "System.__Canon"); return;
    case ELEMENT_OTHER_MODULE: read_type(text, reading, read_module(reading, text != NULL)); return;
    default:
        if (element < COUNT_OF(primitives) && primitives[element].keyword)
            add(text, primitives[element].keyword);
        else
            signature->failed = true;
    }
}

void type_name_read(struct text *text, struct cursor *signature,
                    const struct signature_scope *scope)
{
    read_type(text, (struct reading){signature, scope, 0}, scope->metadata);
}
