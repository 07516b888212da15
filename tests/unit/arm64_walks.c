/* The unwinder on arm64, and what else the tools know of it. */
#include "tests/unit/unit.h"

#include "tools/arch/aarch64/arch.h"
#include "tools/unwind/cfi.h"
#include "tools/unwind/frame_chain.h"
#include "tools/unwind/unwinder.h"

enum {
    LEAF = 0,
    CALLER = 8,
    BEHIND_CALL = 20,
    SIGNAL_RETURN = 32,
    UNREAD = 40, /* code whose bytes are not known */
    STACK = 0x8000,
    SIGNAL_REGISTERS = 39, /* in words */
};

static const uint32_t code[] = {
    0xd503201f, 0xd65f03c0, /* nop; ret */
    0xa9be7bfd, 0x910003fd, /* stp x29, x30, [sp, #-32]!; mov x29, sp */
    0xd63f0000, 0xa8c27bfd, /* blr x0; ldp x29, x30, [sp], #32 */
    0xd65f03c0, 0xd503201f, /* ret; nop */
    0xd2801168, 0xd4000001, /* mov x8, #139; svc #0 */
};

static struct walk walk;

static struct process process_with_code_at(uint64_t address)
{
    static struct code_stream stream = {.references = 1};
    const size_t starts[] = {LEAF, CALLER, SIGNAL_RETURN - 4, UNREAD, UNREAD + 8};
    struct process process = {0};
    uint32_t last_id = 0;
    for (size_t i = 0; i + 1 < COUNT_OF(starts); i++) {
        struct code_record record = {
            .type = JITAGENT_LOG_CODE_LOAD,
            .code = {.address = address + starts[i], .size = starts[i + 1] - starts[i]},
            .bytes = starts[i] == UNREAD ? NULL : (const uint8_t *)code + starts[i],
        };
        jit_map_apply(&process.jit, &record, &stream, &last_id);
    }
    return process;
}

static void walk_from(uint64_t address, uint64_t pc, uint64_t link, struct cursor stack)
{
    struct process process = process_with_code_at(address);
    struct registers registers = {.known = UINT64_MAX};
    registers.values[A64_PC] = address + pc;
    registers.values[A64_LINK] = link;
    registers.values[A64_STACK] = registers.values[A64_FRAME] = STACK;
    struct rules *rules = rules_create(arch_aarch64);
    unwind(rules, &process, &registers, stack, &walk);
    rules_free(rules);
    jit_map_clear(&process.jit);
}

TEST(signatures_and_tags_come_off_in_every_size_of_address_space)
{
    static const unsigned sizes[] = {36, 39, 42, 47, 48, 52};
    for (size_t i = 0; i < 20 * COUNT_OF(sizes); i++) {
        unsigned bits = sizes[i % COUNT_OF(sizes)];
        uint64_t address = (UINT64_C(1) << bits) - 0x10000;
        uint64_t behind = address + BEHIND_CALL;
        const uint64_t stack[] = {STACK + 32, behind | random_below(UINT32_MAX) << bits, 0, 0};
        walk_from(address, LEAF, behind | random_below(UINT32_MAX) << bits,
                  cursor_over(stack, sizeof stack));
        CHECK(walk.count == 3 && walk.addresses[1] == behind && walk.addresses[2] == behind);
    }
}

TEST(the_link_register_counts_only_in_the_first_frame_and_behind_a_call)
{
    const uint64_t stack[] = {0, 0, 0, 0};
    walk_from(0x1000, LEAF, 0x1000 + LEAF + 4, cursor_over(stack, sizeof stack));
    CHECK(walk.count == 1 && walk.end == STACK_BAD_RETURN_ADDRESS);
    walk_from(0x1000, BEHIND_CALL, 0x1000 + BEHIND_CALL, cursor_over(stack, sizeof stack));
    CHECK(walk.count == 1);
}

TEST(code_that_cannot_be_read_is_a_leaf_if_the_link_register_says_so)
{
    const uint64_t behind = 0x1000 + BEHIND_CALL;
    const uint64_t of_leaf[] = {0, 0x1000 + UNREAD + 4, 0, 0};
    walk_from(0x1000, UNREAD, behind, cursor_over(of_leaf, sizeof of_leaf));
    CHECK(walk.count == 3 && walk.addresses[1] == behind && walk.addresses[2] == of_leaf[1]);
    const uint64_t of_linked[] = {0, behind, 0, 0};
    walk_from(0x1000, UNREAD, behind, cursor_over(of_linked, sizeof of_linked));
    CHECK(walk.count == 2 && walk.addresses[1] == behind);
}

TEST(an_arm64_signal_frame_gives_the_link_register_back)
{
    uint64_t stack[SIGNAL_REGISTERS + A64_REGISTER_COUNT] = {0};
    stack[SIGNAL_REGISTERS + A64_PC] = 0x1000 + LEAF + 4;
    stack[SIGNAL_REGISTERS + A64_LINK] = 0x1000 + BEHIND_CALL;
    stack[SIGNAL_REGISTERS + A64_STACK] = stack[SIGNAL_REGISTERS + A64_FRAME] =
        STACK + sizeof stack;
    walk_from(0x1000, LEAF, 0x1000 + SIGNAL_RETURN, cursor_over(stack, sizeof stack));
    CHECK(walk.count == 4 && walk.addresses[2] == 0x1000 + LEAF + 5);
    CHECK(walk.addresses[3] == 0x1000 + BEHIND_CALL);
    for (uint64_t pc = SIGNAL_RETURN; pc < sizeof code; pc += 4) {
        walk_from(0x1000, pc, 0, cursor_over(stack, sizeof stack));
        CHECK(walk.count == 3 && walk.addresses[2] == 0x1000 + BEHIND_CALL);
    }
}

TEST(monos_fault_on_arm64_does_not_give_the_caller_twice)
{
    enum {
        CONTEXT = 4,
        TOP = CONTEXT + 100, /* in words */
    };
    uint64_t words[TOP + 2] = {[TOP] = 0x9000, [TOP + 1] = 0x1014};
    struct cursor stack = {(const uint8_t *)words, sizeof words, TOP * sizeof *words, false};
    struct registers left = {.known = UINT64_MAX};
    left.values[A64_STACK] = left.values[A64_FRAME] = STACK;
    left.values[A64_PC] = 0x1014;
    struct registers found = left;
    CHECK(!arch_aarch64->resume_at_fault(NULL, stack, false, &found));
    CHECK(found.values[A64_PC] == 0x1014 && found.values[A64_FRAME] == 0x9000);
    memcpy(words + CONTEXT + A64_FRAME, (uint64_t[]){STACK, 0x1014, STACK}, 3 * sizeof *words);
    words[CONTEXT + 96] = 0x2008;
    found = left;
    CHECK(arch_aarch64->resume_at_fault(NULL, stack, false, &found));
    CHECK(found.values[A64_PC] == 0x2008 && found.values[A64_FRAME] == STACK);
}

TEST(stock_perfs_chain_gets_the_caller_of_a_leaf)
{
    struct process process = process_with_code_at(0x1000);
    struct rules *rules = rules_create(arch_aarch64);
    const uint64_t link = 0x1000 + BEHIND_CALL;
    struct perf_sample sample = {.register_abi = PERF_SAMPLE_REGS_ABI_64,
                                 .register_mask = 1 << A64_LINK,
                                 .registers = cursor_over(&link, sizeof link)};
    walk = (struct walk){{0x1000 + LEAF, 0x77}, .count = 2};
    unwind_add_caller_of_leaf(rules, &process, &sample, &walk);
    CHECK(walk.count == 3 && walk.addresses[1] == link && walk.addresses[2] == 0x77);
    walk = (struct walk){{0x1000 + BEHIND_CALL, 0x77}, .count = 2};
    unwind_add_caller_of_leaf(rules, &process, &sample, &walk);
    CHECK(walk.count == 2 && walk.addresses[1] == 0x77);
    rules_free(rules);
    jit_map_clear(&process.jit);
}

static struct rule stated_at(uint64_t offset)
{
    static const char section[] =
        "\x0c\0\0\0\0\0\0\0\x01\0\x04\x78\x1e" /* a CIE that returns to x30 */
        "\x0c\x1f\0"                           /* the CFA is sp */
        "\x24\0\0\0\x14\0\0\0"                 /* an FDE */
        "\0\x10\0\0\0\0\0\0\x10\0\0\0\0\0\0\0" /* for 16 bytes at 0x1000 */
        "\x41\x2d"                             /* the first instruction signs x30 */
        "\x41\x0e\x30\x9d\x06\x9e\x05"         /* the second saves x29 and x30 */
        "\x41\x0e\0\xdd\x11\x1e\x7f"           /* then it is as in glibc's lazy binder */
        "\0\0\0";
    return cfi_rule_in_section(arch_aarch64, cursor_over(section, sizeof section), 0x2000,
                               0x1000 + offset);
}

TEST(a_return_address_is_in_the_link_register_until_it_is_saved)
{
    for (uint64_t offset = 0; offset <= 4; offset += 4) {
        struct rule rule = stated_at(offset);
        CHECK(rule_is_of_leaf(arch_aarch64, &rule) && !frame_is_linked(arch_aarch64, &rule));
        CHECK(rule.cfa_register == A64_STACK && rule.cfa_offset == 0);
    }
    struct rule rule = stated_at(8);
    struct saved address = rule.saved[TRACKED_RETURN_ADDRESS];
    CHECK(rule.cfa_offset == 48 && address.how == SAVED_AT_CFA && address.offset == -40);
    CHECK(frame_is_linked(arch_aarch64, &rule));
    rule = rule_by_frame_pointer(arch_aarch64, rule);
    CHECK(rule.cfa_register == A64_FRAME && rule.cfa_offset == 48);
    rule = stated_at(12);
    CHECK(rule.cfa_offset + rule.cfa_addend == 16 &&
          rule.saved[TRACKED_RETURN_ADDRESS].offset == -8);
}

TEST(an_arm64_plt_entry_names_its_slot)
{
    /* bti c; adrp x16, .-0x2000; ldr x17, [x16, #24]; add x16, x16, #24; br x17 */
    const uint32_t entry[] = {0xd503245f, 0xd0fffff0, 0xf9400e11, 0x91006210, 0xd61f0220};
    CHECK(arch_aarch64->plt_slot(cursor_over(entry, sizeof entry), 0x5ffc) == 0x4018);
    CHECK(arch_aarch64->plt_slot(cursor_over(code, sizeof code), 0x5ffc) == 0);
}

TEST(coreclrs_arm64_stubs_are_known_at_each_instruction)
{
    static const uint32_t stubs[] = {
        0x5802000b, 0xd61f0160, 0x5802000c, 0x5802002b, 0xd61f0160, 0, /* a precode */
        0xf940000d, 0x100000e9, 0xa940312a, 0xeb0a01bf,                /* for one type */
        0x54000041, 0xd61f0180, 0x580000c9, 0xd61f0120, 0,
    };
    for (size_t i = 0; i < COUNT_OF(stubs); i++) {
        struct stub stub = a64_stub_at(cursor_over(stubs, sizeof stubs), 0x1000, 4 * i);
        CHECK_TEXT(stub.kind ? stub.kind : "", !stubs[i] ? ""
                                               : i < 6   ? "precode"
                                                         : "virtual dispatch");
        CHECK(!stubs[i] || (stub.target_is_slot && stub.target == (i < 6 ? 0x5000 : 0x1040)));
    }
}

TEST(coreclrs_arm64_helpers_are_known_at_each_instruction)
{
    static const struct {
        const char *kind;
        uint32_t words[16];
    } stubs[] = {
        {"ReadyToRun helper", {0x10000088, 0xa8c13100, 0xd61f0180}},
        {"ReadyToRun helper", {0x91000001, 0x10000068, 0xa8c13100, 0xd61f0180}},
        {"ReadyToRun helper", {0x58000040, 0xd61f03c0}},
        {"ReadyToRun helper", {0x58000080, 0xf9400000, 0x91002000, 0xd61f03c0}},
        {"generic lookup",
         {0x91000009, 0xf9400c00, 0xf9400800, 0xb4000040, 0xd65f03c0, 0x91000120, 0x10000068,
          0xa8c13101, 0xd61f0180}},
        {"far jump", {0x58000050, 0xd61f0200}},
    };
    for (size_t i = 0; i < COUNT_OF(stubs); i++) {
        struct cursor bytes = cursor_over(stubs[i].words, sizeof stubs[i].words);
        for (size_t at = 0; at < COUNT_OF(stubs[i].words); at++) {
            const char *kind = a64_stub_at(bytes, 0x1000, 4 * at).kind;
            CHECK_TEXT(kind ? kind : "", stubs[i].words[at] ? stubs[i].kind : "");
        }
    }
}
