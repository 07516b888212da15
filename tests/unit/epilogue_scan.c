#include "tests/unit/unit.h"

#include "tools/arch/x86_64/arch.h"

struct function {
    uint8_t bytes[512];
    size_t size;
    int32_t depth_at[512]; /* of the CFA above rsp, where an instruction starts; otherwise 0 */
    int32_t depth;
};

static void emit(struct function *function, const char *bytes, size_t size, int32_t growth)
{
    function->depth_at[function->size] = function->depth;
    memcpy(function->bytes + function->size, bytes, size);
    function->size += size;
    function->depth += growth;
}

TEST(the_epilogue_scan_gives_the_frame_at_every_instruction)
{
    for (int round = 0; round < 500; round++) {
        struct function function = {.depth = 8};
        char locals = (char)(8 * random_below(15));
        unsigned pushes = (unsigned)random_below(4);
        emit(&function, "\x55", 1, 8);
        for (unsigned i = 0; i < pushes; i++)
            emit(&function, "\x53", 1, 8);
        emit(&function, (char[]){0x48, (char)0x83, (char)0xec, locals}, 4, locals);
        for (uint64_t i = random_below(20); i > 0; i--) {
            /* A call, a use of rbp, a loop, and a branch over a trap. */
            static const char *const body[] = {"\xff\xd0", "\x31\xed", "\x75\xfe", "\x74\x01\xcc"};
            const char *bytes = body[random_below(4)];
            emit(&function, bytes, strlen(bytes), 0);
        }
        emit(&function, (char[]){0x48, (char)0x83, (char)0xc4, locals}, 4, -locals);
        for (unsigned i = 0; i < pushes; i++)
            emit(&function, "\x5b", 1, -8);
        emit(&function, "\x5d", 1, -8);
        emit(&function, "\xc3", 1, -8);
        for (size_t at = 0; at < function.size; at++) {
            int32_t depth = function.depth_at[at];
            if (!depth)
                continue;
            struct rule rule =
                x86_epilogue_scan_rule(cursor_over(function.bytes, function.size), at);
            struct saved rbp = rule.saved[TRACKED_FRAME_POINTER];
            CHECK(rule.type == RULE_STEP && rule.cfa_register == REGISTER_STACK);
            CHECK(rule.cfa_offset == depth);
            CHECK(depth == 8 ? rbp.how == SAVED_UNCHANGED
                             : rbp.how == SAVED_AT_REGISTER && rbp.offset == depth - 16);
        }
    }
}

TEST(code_that_never_returns_has_no_epilogue)
{
    CHECK(x86_epilogue_scan_rule(cursor_over("\xeb\xfe\xc3", 3), 0).type == RULE_NONE);
    CHECK(x86_epilogue_scan_rule(cursor_over("\xff\xe0\xc3", 3), 0).type == RULE_NONE);
    CHECK(x86_epilogue_scan_rule(cursor_over("\x48\x01\xc4\xc3", 4), 0).type == RULE_NONE);
}
