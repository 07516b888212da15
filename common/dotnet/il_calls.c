/* Opcodes and headers are those of ECMA-335, III.1.2 and II.25.4. */
#include "common/dotnet/il_calls.h"

#include "common/basics.h"

enum {
    OPCODE_CALL = 0x28,
    OPCODE_CALL_INDIRECT = 0x29,
    OPCODE_SWITCH = 0x45,
    OPCODE_CALL_VIRTUAL = 0x6f,
    OPCODE_NEW_OBJECT = 0x73,
    OPCODE_PREFIX = 0xfe,
};

static size_t operand_size(unsigned opcode)
{
    static const struct {
        uint16_t first, last, size;
    } ranges[] = {
        {0x0e, 0x13, 1},     {0x1f, 0x1f, 1},     {0x20, 0x20, 4},     {0x21, 0x21, 8},
        {0x22, 0x22, 4},     {0x23, 0x23, 8},     {0x27, 0x29, 4},     {0x2b, 0x37, 1},
        {0x38, 0x45, 4},     {0x6f, 0x75, 4},     {0x79, 0x79, 4},     {0x7b, 0x81, 4},
        {0x8c, 0x8d, 4},     {0x8f, 0x8f, 4},     {0xa3, 0xa5, 4},     {0xc2, 0xc2, 4},
        {0xc6, 0xc6, 4},     {0xd0, 0xd0, 4},     {0xdd, 0xdd, 4},     {0xde, 0xde, 1},
        {0xfe06, 0xfe07, 4}, {0xfe09, 0xfe0e, 2}, {0xfe12, 0xfe12, 1}, {0xfe15, 0xfe16, 4},
        {0xfe19, 0xfe19, 1}, {0xfe1c, 0xfe1c, 4},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && opcode >= ranges[i].first; i++) {
        if (opcode <= ranges[i].last)
            return ranges[i].size;
    }
    return 0;
}

struct cursor il_code_of(struct cursor body)
{
    const unsigned tiny = 2;
    unsigned first = cursor_u8(&body);
    if ((first & 3) == tiny)
        return cursor_slice(&body, 1, first >> 2);
    size_t header_size = (size_t)(cursor_u8(&body) >> 4) * 4;
    cursor_u16(&body);
    return cursor_slice(&body, header_size, cursor_u32(&body));
}

struct cursor il_body_in(const struct pe_image *image, const struct metadata *metadata,
                         uint32_t token)
{
    struct cursor start = pe_at(image, metadata_cell(metadata, token, 0), 1);
    return start.failed ? start
                        : cursor_from(&image->bytes, (uint64_t)(start.data - image->bytes.data));
}

const char *il_method_name(const struct metadata *metadata, uint32_t token)
{
    if (token_table(token) == TABLE_METHOD_SPEC) {
        uint32_t coded = metadata_cell(metadata, token, 0);
        token = token_of(coded & 1 ? TABLE_MEMBER_REF : TABLE_METHOD_DEF, coded >> 1);
    }
    return token_table(token) == TABLE_METHOD_DEF   ? metadata_string(metadata, token, 3)
           : token_table(token) == TABLE_MEMBER_REF ? metadata_string(metadata, token, 1)
                                                    : "";
}

/* Those that allocate, cast, throw, store what may be a reference or reach a static field. */
static bool may_need_helper(unsigned opcode)
{
    static const uint8_t opcodes[] = {0x51, 0x70, 0x72, 0x74, 0x75, 0x79, 0x7a, 0x7d, 0x7e, 0x7f,
                                      0x80, 0x81, 0x8c, 0x8d, 0x8f, 0xa2, 0xa4, 0xa5, 0xd0};
    const unsigned load_virtual_function = 0xfe07, first_for_blocks = 0xfe17, rethrow = 0xfe1a;
    return opcode > UINT8_MAX ? opcode == load_virtual_function ||
                                    (opcode >= first_for_blocks && opcode <= rethrow)
                              : memchr(opcodes, (int)opcode, sizeof opcodes) != NULL;
}

bool il_next_call(struct cursor *code, const struct metadata *metadata, struct il_call *call)
{
    while (cursor_left(code)) {
        uint32_t offset = (uint32_t)code->at;
        unsigned opcode = cursor_u8(code);
        if (opcode == OPCODE_PREFIX)
            opcode = opcode << 8 | cursor_u8(code);
        struct cursor operand = *code;
        cursor_take(code, operand_size(opcode));
        if (opcode == OPCODE_SWITCH)
            cursor_take(code, (size_t)cursor_u32(&operand) * 4);
        bool is_named =
            opcode == OPCODE_CALL || opcode == OPCODE_CALL_VIRTUAL || opcode == OPCODE_NEW_OBJECT;
        const char *name = is_named ? il_method_name(metadata, cursor_u32(&operand)) : "";
        *call = (struct il_call){
            .offset = offset,
            .name = name,
            .is_indirect = opcode == OPCODE_CALL_INDIRECT || strcmp(name, "Invoke") == 0,
            .needs_helper = opcode == OPCODE_NEW_OBJECT || may_need_helper(opcode),
        };
        if (is_named || call->is_indirect || call->needs_helper)
            return true;
    }
    return false;
}

uint32_t il_find_call(struct cursor body, const struct metadata *metadata, const char *name)
{
    struct cursor code = il_code_of(body);
    uint32_t found = UINT32_MAX;
    for (struct il_call call; il_next_call(&code, metadata, &call);) {
        if (!*call.name || strcmp(call.name, name) != 0)
            continue;
        if (found != UINT32_MAX)
            return UINT32_MAX;
        found = call.offset;
    }
    return code.failed ? UINT32_MAX : found;
}
