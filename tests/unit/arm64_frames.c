/* The prologues and epilogues of arm64's compilers and JITs. */
#include "tests/unit/unit.h"

#include "common/basics.h"
#include "tools/arch/aarch64/arch.h"

/* An instruction and its rule. "s48" is CFA = sp + 48, "f48" is x29 + 48, and a "+" makes that a
 * lower bound. Then come the return address and, if it has moved, the caller's x29: each a register
 * or a distance below the CFA. */
struct row {
    uint32_t word;
    const char *rule;
};

static void add_place(char *text, size_t size, struct saved saved)
{
    size_t length = strlen(text);
    if (saved.how == SAVED_IN_REGISTER)
        snprintf(text + length, size - length, " x%d", saved.base);
    else if (saved.how == SAVED_AT_CFA)
        snprintf(text + length, size - length, " %d", -saved.offset);
    else if (saved.how != SAVED_UNCHANGED)
        snprintf(text + length, size - length, " ?");
}

static void check_rule(struct rule rule, const char *expected)
{
    char found[64] = "none";
    if (rule.type == RULE_STEP) {
        snprintf(found, sizeof found, "%c%d%s", rule.cfa_register == A64_STACK ? 's' : 'f',
                 rule.cfa_offset, rule.cfa_is_lower_bound ? "+" : "");
        add_place(found, sizeof found, rule.saved[TRACKED_RETURN_ADDRESS]);
        add_place(found, sizeof found, rule.saved[TRACKED_FRAME_POINTER]);
    }
    CHECK_TEXT(found, expected);
}

static struct cursor code_of(const struct row *rows, size_t count)
{
    static uint32_t words[32];
    for (size_t i = 0; i < count; i++)
        words[i] = rows[i].word;
    return cursor_over(words, count * sizeof *words);
}

static void check_table(const struct row *rows, size_t count, struct frame_entry entry)
{
    struct frame_table *table = a64_frame_table_build(code_of(rows, count), entry);
    for (size_t i = 0; i < count; i++)
        check_rule(a64_frame_table_rule(table, i * A64_INSTRUCTION_SIZE), rows[i].rule);
    free(table);
}

static void check_scan(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_rule(a64_epilogue_scan_rule(code_of(rows, count), i * A64_INSTRUCTION_SIZE),
                   rows[i].rule);
}

TEST(an_arm64_leaf_and_a_frame_of_dotnet)
{
    static const struct row rows[] = {
        {0xb4000100, "s0 x30"},    /* cbz x0, .+32 */
        {0xa9bd7bfd, "s0 x30"},    /* stp x29, x30, [sp, #-48]! */
        {0xf90017f3, "s48 40 48"}, /* str x19, [sp, #40] */
        {0x910003fd, "s48 40 48"}, /* mov x29, sp */
        {0xd63f0020, "f48 40 48"}, /* blr x1 */
        {0xa8c37bfd, "f48 40 48"}, /* ldp x29, x30, [sp], #48 */
        {0xd65f03c0, "s0 x30"},    /* ret */
        {0xd4200000, "f48 40 48"}, /* brk #0 */
        {0xd65f03c0, "s0 x30"},    /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(a_large_arm64_frame_with_outgoing_arguments_and_a_signature)
{
    static const struct row rows[] = {
        {0xd503233f, "s0 x30"},             /* paciasp */
        {0xa9bf53f3, "s0 x30"},             /* stp x19, x20, [sp, #-16]! */
        {0xd2822e09, "s16 x30"},            /* mov x9, #0x1170 */
        {0xf2a00029, "s16 x30"},            /* movk x9, #1, lsl #16 */
        {0xcb2963ff, "s16 x30"},            /* sub sp, sp, x9 */
        {0xa9027bfd, "s70016 x30"},         /* stp x29, x30, [sp, #32] */
        {0x910083fd, "s70016 69976 69984"}, /* add x29, sp, #32 */
        {0xcb2063ff, "f69984 69976 69984"}, /* sub sp, sp, x0 */
        {0xd63f0020, "f69984 69976 69984"}, /* blr x1 */
        {0xd10083bf, "f69984 69976 69984"}, /* sub sp, x29, #32 */
        {0xa9427bfd, "f69984 69976 69984"}, /* ldp x29, x30, [sp, #32] */
        {0x914047ff, "s70016 69976 69984"}, /* add sp, sp, #0x11, lsl #12 */
        {0x910603ff, "s384 x30"},           /* add sp, sp, #0x180 */
        {0xd65f0bff, "s0 x30"},             /* retaa */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(arm64_switch_cases_and_funclets)
{
    static const struct row rows[] = {
        {0xa9be7bfd, "s0 x30"},    /* stp x29, x30, [sp, #-32]! */
        {0x910003fd, "s32 24 32"}, /* mov x29, sp */
        {0xd61f0000, "f32 24 32"}, /* br x0 */
        {0x94000003, "f32 24 32"}, /* bl .+12 */
        {0xa8c27bfd, "f32 24 32"}, /* ldp x29, x30, [sp], #32 */
        {0xd65f03c0, "s0 x30"},    /* ret */
        {0xd10103ff, "s0 x30"},    /* sub sp, sp, #64 */
        {0xa9017bfd, "s64 x30"},   /* stp x29, x30, [sp, #16] */
        {0xd61f0000, "s64 40 48"}, /* br x0 */
        {0xa9417bfd, "s64 40 48"}, /* ldp x29, x30, [sp, #16] */
        {0x910103ff, "s64 40 48"}, /* add sp, sp, #64 */
        {0xd65f03c0, "s0 x30"},    /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(monos_large_frames_and_finally_handlers_on_arm64)
{
    static const struct row rows[] = {
        {0x910003f0, "s0 x30"},             /* mov x16, sp */
        {0xd28a0011, "s0 x30"},             /* mov x17, #0x5000 */
        {0xcb110210, "s0 x30"},             /* sub x16, x16, x17 */
        {0x9100021f, "s0 x30"},             /* mov sp, x16 */
        {0xa9007bfd, "s20480 x30"},         /* stp x29, x30, [sp] */
        {0x910003fd, "s20480 20472 20480"}, /* mov x29, sp */
        {0x94000002, "f20480 20472 20480"}, /* bl .+8 */
        {0x14000004, "f20480 20472 20480"}, /* b .+16 */
        {0xf9000fbe, "f20480 20472 20480"}, /* str x30, [x29, #24] */
        {0xf9400fbe, "f20480 20472 20480"}, /* ldr x30, [x29, #24] */
        {0xd61f03c0, "f20480 20472 20480"}, /* br x30 */
        {0x910003bf, "f20480 20472 20480"}, /* mov sp, x29 */
        {0xa9407bfd, "f20480 20472 20480"}, /* ldp x29, x30, [sp] */
        {0x914017ff, "s20480 20472 20480"}, /* add sp, sp, #5, lsl #12 */
        {0xd65f03c0, "s0 x30"},             /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(an_arm64_call_that_does_not_return_is_followed_by_other_code)
{
    static const struct row rows[] = {
        {0xb4000060, "s0 x30"},   /* cbz x0, .+12 */
        {0xa9bf7bfd, "s0 x30"},   /* stp x29, x30, [sp, #-16]! */
        {0xd63f0020, "s16 8 16"}, /* blr x1 */
        {0xd65f03c0, "s0 x30"},   /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(an_arm64_osr_method_frees_its_baselines_frame)
{
    static const struct row rows[] = {
        {0xa9bf7bfd, "s80 x30"},   /* stp x29, x30, [sp, #-16]! */
        {0x910003fd, "s96 88 96"}, /* mov x29, sp */
        {0xa8c17bfd, "f96 88 96"}, /* ldp x29, x30, [sp], #16 */
        {0x910143ff, "s80 x30"},   /* add sp, sp, #80 */
        {0xd65f03c0, "s0 x30"},    /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){.is_osr = true});
}

TEST(an_endless_arm64_osr_method_is_told_that_frames_size)
{
    static const struct row rows[] = {
        {0xa9bf7bfd, "s80 x30"},   /* stp x29, x30, [sp, #-16]! */
        {0x910003fd, "s96 88 96"}, /* mov x29, sp */
        {0x14000000, "f96 88 96"}, /* b . */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){.is_osr = true, .inherited_size = 80});
}

TEST(or_else_its_frame_has_no_known_end)
{
    static const struct row rows[] = {
        {0xa9bf7bfd, "s0+ x30"},   /* stp x29, x30, [sp, #-16]! */
        {0x910003fd, "s16+ 8 16"}, /* mov x29, sp */
        {0x14000000, "f16+ 8 16"}, /* b . */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){.is_osr = true});
}

TEST(hotspots_frames_polls_and_further_entries_on_arm64)
{
    static const struct row rows[] = {
        {0xd14053e9, "s0 x30"},   /* sub x9, sp, #0x14, lsl #12 */
        {0xf900013f, "s0 x30"},   /* str xzr, [x9] */
        {0xd100c3ff, "s0 x30"},   /* sub sp, sp, #48 */
        {0xa9027bfd, "s48 x30"},  /* stp x29, x30, [sp, #32] */
        {0xaa0103fd, "s48 8 16"}, /* mov x29, x1 */
        {0xd63f0100, "s48 8 16"}, /* blr x8 */
        {0xa9427bfd, "s48 8 16"}, /* ldp x29, x30, [sp, #32] */
        {0x9100c3ff, "s48 8 16"}, /* add sp, sp, #48 */
        {0x54000048, "s0 x30"},   /* b.hi .+8 */
        {0xd65f03c0, "s0 x30"},   /* ret */
        {0xd61f0100, "s0 x30"},   /* br x8 */
        {0xf90007fe, "s48 8 16"}, /* str x30, [sp, #8] */
        {0xd61f0100, "s48 8 16"}, /* br x8 */
        {0xd100c3ff, "s0 x30"},   /* sub sp, sp, #48 */
        {0xa9027bfd, "s48 x30"},  /* stp x29, x30, [sp, #32] */
        {0x17fffff6, "s48 8 16"}, /* b .-40 */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){.has_one_frame = true});
}

TEST(v8_builds_frames_elsewhere_and_frees_arguments_on_arm64)
{
    static const struct row rows[] = {
        {0xd63f0200, "s0+ x30"},   /* blr x16 */
        {0x910003bf, "f16+ 8 16"}, /* mov sp, x29 */
        {0xa8c17bfd, "f16+ 8 16"}, /* ldp x29, x30, [sp], #16 */
        {0x8b236fff, "s0+ x30"},   /* add sp, sp, x3, lsl #3 */
        {0xd65f03c0, "s0+ x30"},   /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){.is_linked_at_calls = true});
}

TEST(an_arm64_frame_that_cannot_be_followed_has_no_rule)
{
    static const struct row rows[] = {
        {0xd14007ff, "s0+ x30"}, /* sub sp, sp, #1, lsl #12 */
        {0xeb2c63ff, "s0+ x30"}, /* cmp sp, x12 */
        {0x54ffffc1, "s0+ x30"}, /* b.ne .-8 */
        {0xa9007bfd, "s0+ x30"}, /* stp x29, x30, [sp] */
        {0xd63f0000, "s0+ x30"}, /* blr x0 */
        {0xd65f03c0, "none"},    /* ret */
    };
    check_table(rows, COUNT_OF(rows), (struct frame_entry){0});
}

TEST(the_arm64_scan_follows_a_frame_to_its_return)
{
    static const struct row rows[] = {
        {0xa9be7bfd, "s0 x30"},    /* stp x29, x30, [sp, #-32]! */
        {0x910003fd, "s32 24 32"}, /* mov x29, sp */
        {0xb4000060, "f32 24 32"}, /* cbz x0, .+12 */
        {0xd63f0020, "none"},      /* blr x1 */
        {0xd4200000, "none"},      /* brk #0 */
        {0x910003bf, "f32 24 32"}, /* mov sp, x29 */
        {0xa8c27bfd, "s32 24 32"}, /* ldp x29, x30, [sp], #32 */
        {0xd65f03c0, "s0 x30"},    /* ret */
    };
    check_scan(rows, COUNT_OF(rows));
}

TEST(the_arm64_scan_takes_a_plt_entry_for_a_leaf_and_no_other_jump)
{
    static const struct row rows[] = {
        {0xf9400e11, "s0 x30"}, /* ldr x17, [x16, #24] */
        {0xd61f0220, "s0 x30"}, /* br x17 */
        {0xd61f0000, "none"},   /* br x0 */
    };
    check_scan(rows, COUNT_OF(rows));
}

TEST(the_arm64_scan_counts_what_the_head_of_a_plt_has_pushed)
{
    static const struct row rows[] = {
        {0xa9bf7bf0, "none"},    /* stp x16, x30, [sp, #-16]! */
        {0x90000bd0, "s16 x30"}, /* adrp x16, ... */
        {0xf947fe11, "s16 x30"}, /* ldr x17, [x16, #4088] */
        {0x913fe210, "s16 x30"}, /* add x16, x16, #4088 */
        {0xd61f0220, "s16 x30"}, /* br x17 */
        {0xf9400e11, "s0 x30"},  /* ldr x17, [x16, #24] */
        {0xd61f0220, "s0 x30"},  /* br x17 */
    };
    check_scan(rows, COUNT_OF(rows));
}

TEST(the_arm64_scan_does_not_take_the_next_functions_frame)
{
    static const struct row rows[] = {
        {0xd63f0000, "none"},     /* blr x0 */
        {0xa9bf7bfd, "none"},     /* stp x29, x30, [sp, #-16]! */
        {0xa8c17bfd, "s16 8 16"}, /* ldp x29, x30, [sp], #16 */
        {0xd65f03c0, "s0 x30"},   /* ret */
    };
    check_scan(rows, COUNT_OF(rows));
}
