/* The table of architectures. */
#include "tests/unit/unit.h"

#include "agent/arch/arch.h"
#include "tools/arch/arch.h"

#include <sys/utsname.h>

TEST(the_agent_and_the_tools_agree_on_the_host)
{
    struct utsname system;
    CHECK(uname(&system) == 0 && arch_named(system.machine) == arch_of_host());
    CHECK(__builtin_popcountll(arch_of_host()->sampled_registers) == ARCH_SAMPLED_REGISTER_COUNT);
    CHECK(!arch_named("vax") && !arch_of_elf_machine(EM_VAX));
}
