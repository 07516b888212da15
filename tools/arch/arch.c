#include "tools/arch/arch.h"

#include "agent/arch/arch.h"
#include "common/basics.h"

typedef const struct arch *const arch_pointer;
extern arch_pointer ARCHITECTURES; /* a comma list from part.mk */

static const struct arch *find(const char *name, unsigned machine)
{
    arch_pointer all[] = {ARCHITECTURES};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (name ? strcmp(all[i]->name, name) == 0 : all[i]->elf_machine == machine)
            return all[i];
    }
    return NULL;
}

const struct arch *arch_named(const char *name)
{
    return find(name, EM_NONE);
}

const struct arch *arch_of_elf_machine(unsigned machine)
{
    return find(NULL, machine);
}

const struct arch *arch_of_host(void)
{
    return arch_of_elf_machine(ARCH_ELF_MACHINE);
}

const struct arch *arch_by_default(void)
{
    return arch_of_elf_machine(EM_X86_64);
}
