/* The table of architectures, and the unwinder on one that is unlike x86-64. */
#include "tests/unit/unit.h"

#include "agent/arch/arch.h"
#include "tools/unwind/cfi.h"
#include "tools/unwind/unwinder.h"

#include <sys/utsname.h>

TEST(the_agent_and_the_tools_agree_on_the_host)
{
    struct utsname system;
    CHECK(uname(&system) == 0 && arch_named(system.machine) == arch_of_host());
    CHECK(__builtin_popcountll(arch_of_host()->sampled_registers) == ARCH_SAMPLED_REGISTER_COUNT);
    CHECK(!arch_named("vax") && !arch_of_elf_machine(EM_VAX));
}

TEST(a_return_address_is_in_the_link_register_until_it_is_saved)
{
    const struct arch arm64 = {.elf_machine = EM_AARCH64,
                               .pc = 32,
                               .stack_pointer = 31,
                               .frame_pointer = 29,
                               .base_pointer = 19,
                               .link_register = 30};
    static const char section[] =
        "\x0c\0\0\0\0\0\0\0\x01\0\x04\x78\x1e" /* a CIE that returns to x30 */
        "\x0c\x1f\0"                           /* the CFA is sp */
        "\x1c\0\0\0\x14\0\0\0"                 /* an FDE */
        "\0\x10\0\0\0\0\0\0\x10\0\0\0\0\0\0\0" /* for 16 bytes at 0x1000 */
        "\x41\x0e\x10\x9e\x01\0\0\0"           /* the first instruction saves x30 */
        "\0\0\0";
    struct cursor bytes = cursor_over(section, sizeof section);
    struct rule rule = cfi_rule_in_section(&arm64, bytes, 0x2000, 0x1000);
    struct saved address = rule.saved[TRACKED_RETURN_ADDRESS];
    CHECK(rule.type == RULE_STEP && rule.cfa_register == 31 && rule.cfa_offset == 0);
    CHECK(address.how == SAVED_IN_REGISTER && address.base == 30);
    rule = cfi_rule_in_section(&arm64, bytes, 0x2000, 0x1004);
    address = rule.saved[TRACKED_RETURN_ADDRESS];
    CHECK(rule.cfa_offset == 16 && address.how == SAVED_AT_CFA && address.offset == -8);
}

TEST(a_signed_return_address_is_followed_with_the_pc_in_the_last_register)
{
    static struct walk walk;
    struct arch arch = *arch_of_host();
    arch.pc = MOST_REGISTERS - 1;
    arch.code_address_mask = UINT64_MAX >> 16;
    struct code_stream stream = {.references = 1};
    struct code_record record = {.type = JITAGENT_LOG_CODE_LOAD,
                                 .code = {.address = 0x1000, .size = 0x100}};
    struct process process = {0};
    jit_map_apply(&process.jit, &record, &stream, &(uint32_t){0});
    const uint64_t stack[] = {0, 0x002a000000001080};
    struct registers registers = {.known = UINT64_MAX};
    registers.values[arch.pc] = 0x1010;
    registers.values[arch.stack_pointer] = registers.values[arch.frame_pointer] = 0x8000;
    struct rules *rules = rules_create(&arch);
    unwind(rules, &process, &registers, cursor_over(stack, sizeof stack), &walk);
    CHECK(walk.count == 2 && walk.addresses[0] == 0x1010 && walk.addresses[1] == 0x1080);
    rules_free(rules);
    jit_map_clear(&process.jit);
}

TEST(code_refers_only_to_the_address_that_it_forms)
{
    /* nop; lea -0x1008(%rip), %rsi */
    struct cursor x86 = cursor_over("\x90\x48\x8d\x35\xf8\xef\xff\xff", 8);
    CHECK(arch_named("x86_64")->refers_to(x86, 0x5000, 0x4000));
    CHECK(!arch_named("x86_64")->refers_to(x86, 0x5000, 0x4001));

    /* adrp x3, .-0x1000; adr x0, .+0x21; add x1, x3, #0x123; add x1, x2, #0x456 */
    static const uint32_t words[] = {0xf0ffffe3, 0x30000100, 0x91048c61, 0x91115841};
    struct cursor arm = cursor_over(words, sizeof words);
    const struct arch *arm64 = arch_named("aarch64");
    CHECK(arm64->refers_to(arm, 0x5010, 0x4123) && arm64->refers_to(arm, 0x5010, 0x5035));
    CHECK(!arm64->refers_to(arm, 0x5010, 0x5123) && !arm64->refers_to(arm, 0x5010, 0x4456));
}
