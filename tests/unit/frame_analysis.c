/* Shapes of code that the runtimes make too seldom for the sampled tests to be sure of meeting. */
#include "tests/unit/unit.h"

#include "common/basics.h"
#include "tools/arch/x86_64/arch.h"

/* Each row is an instruction in hexadecimal and its rule: "s8" is CFA = rsp + 8, "b16" is
 * rbp + 16, and "/16" says where below the CFA the caller's rbp is. */
static void check_rules(const char *const rows[][2], size_t count, struct frame_entry entry)
{
    uint8_t code[256];
    size_t offsets[64];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = size;
        for (const char *digits = rows[i][0]; *digits; digits += 2)
            code[size++] = (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    }
    struct frame_table *table = x86_frame_table_build(cursor_over(code, size), entry);
    for (size_t i = 0; i < count; i++) {
        struct rule rule = x86_frame_table_rule(table, offsets[i]);
        struct saved rbp = rule.saved[TRACKED_FRAME_POINTER];
        char found[64] = "none";
        if (rule.type == RULE_STEP)
            snprintf(found, sizeof found, rbp.how == SAVED_AT_CFA ? "%c%d/%d" : "%c%d",
                     rule.cfa_register == REGISTER_STACK ? 's' : 'b', rule.cfa_offset, -rbp.offset);
        CHECK_TEXT(found, rows[i][1]);
    }
    free(table);
}

TEST(rbp_as_an_ordinary_register)
{
    static const char *const rows[][2] = {
        {"4883ec18", "s8"},       /* sub rsp, 24 */
        {"48896c2408", "s32"},    /* mov [rsp+8], rbp */
        {"488d2c24", "s32/24"},   /* lea rbp, [rsp] */
        {"ffd0", "s32/24"},       /* call rax */
        {"488b6c2408", "s32/24"}, /* mov rbp, [rsp+8] */
        {"4883c418", "s32/24"},   /* add rsp, 24 */
        {"c3", "s8"},
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(switch_cases_and_funclets)
{
    static const char *const rows[][2] = {
        {"55", "s8"},         /* push rbp */
        {"4889e5", "s16/16"}, /* mov rbp, rsp */
        {"ffe0", "b16/16"},   /* jmp rax */
        {"4829c4", "b16/16"}, /* a case: sub rsp, rax */
        {"c9", "b16/16"},     /* leave */
        {"c3", "s8"},         /* ret */
        {"50", "s8"},         /* a funclet: push rax */
        {"ffd0", "s16"},      /* call rax */
        {"4883c408", "s16"},  /* add rsp, 8 */
        {"c3", "s8"},
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(data_that_reads_as_a_jump_back_makes_no_probing_loop)
{
    static const char *const rows[][2] = {
        {"4883ec28", "s8"},  /* sub rsp, 40 */
        {"ffd0", "s48"},     /* call rax */
        {"4883c428", "s48"}, /* add rsp, 40 */
        {"c3e0fd", "s8"},    /* ret, and part of an address: loopne to the ret */
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(frame_probed_in_a_loop)
{
    static const char *const rows[][2] = {
        {"b803000000", "s8"},         /* mov eax, 3 */
        {"4881ec00100000", "none"},   /* sub rsp, 4096 */
        {"ffc8", "none"},             /* dec eax */
        {"75f5", "none"},             /* jnz */
        {"ffd0", "s12296"},           /* call rax */
        {"4881c400300000", "s12296"}, /* add rsp, 12288 */
        {"c3", "s8"},
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(osr_frame_includes_the_baselines)
{
    static const char *const rows[][2] = {
        {"488b4500", "b16/16"}, /* mov rax, [rbp] */
        {"50", "b16/16"},       /* push rax */
        {"488bec", "b16/16"},   /* mov rbp, rsp */
        {"ffd0", "b96/16"},     /* call rax */
        {"4883c450", "b96/16"}, /* add rsp, 80 */
        {"5d", "b96/16"},       /* pop rbp */
        {"c3", "s8"},
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){.is_osr = true});
    check_rules(rows, 4, (struct frame_entry){.is_osr = true, .inherited_size = 80});
}

TEST(a_stack_switch_has_no_rule)
{
    static const char *const rows[][2] = {{"488b27", "s8"}, {"ffe0", "none"}};
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(one_frame_with_a_site_to_patch_and_a_second_entry)
{
    static const char *const rows[][2] = {
        {"55", "s8"},             /* push rbp */
        {"4883ec10", "s16/16"},   /* sub rsp, 16 */
        {"7400", "s32/16"},       /* je to the next */
        {"57", "s32/16"},         /* push rdi */
        {"ffd0", "s40/16"},       /* call rax */
        {"5f", "s40/16"},         /* pop rdi */
        {"e900100000", "s32/16"}, /* jmp to the stub that patches this */
        {"000000", "s32/16"},     /* the rest of what it replaced */
        {"50", "s32/16"},         /* push rax */
        {"ffe0", "s40/16"},       /* jmp rax */
        {"89842400c0feff", "s8"}, /* mov [rsp-0x14000], eax */
        {"55", "s8"},             /* push rbp */
        {"f4", "s16/16"},
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){.has_one_frame = true});
}

TEST(a_frame_that_a_call_builds_and_a_return_address_that_moves)
{
    static const char *const rows[][2] = {
        {"ffd0", "s8"},       /* call rax */
        {"488be5", "b16/16"}, /* mov rsp, rbp */
        {"5d", "b16/16"},     /* pop rbp */
        {"59", "s8"},         /* pop rcx */
        {"488d24c4", "s0"},   /* lea rsp, [rsp+rax*8] */
        {"51", "s0"},         /* push rcx */
        {"c3", "s8"},
    };
    check_rules(rows, COUNT_OF(rows), (struct frame_entry){.is_linked_at_calls = true});
}
