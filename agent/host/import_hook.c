#include "agent/host/import_hook.h"

#include "agent/arch/arch.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct object {
    uintptr_t inside;
    uintptr_t base;
    const Elf64_Dyn *dynamic;
    uintptr_t sealed_start, sealed_end; /* what the loader made read-only after relocating it */
};

static int look_at_object(struct dl_phdr_info *loaded, size_t size, void *context)
{
    struct object *found = context;
    struct object object = {.inside = found->inside, .base = loaded->dlpi_addr};
    uintptr_t page_mask = ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    bool is_it = false;
    (void)size;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        uintptr_t start = object.base + segment->p_vaddr;
        is_it |= segment->p_type == PT_LOAD && object.inside - start < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const void *)start;
        if (segment->p_type == PT_GNU_RELRO) {
            object.sealed_start = start & page_mask;
            object.sealed_end = (start + segment->p_memsz) & page_mask;
        }
    }
    if (is_it)
        *found = object;
    return is_it;
}

static uint64_t dynamic_value(const struct object *object, int64_t tag)
{
    const Elf64_Dyn *entry = object->dynamic;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* glibc relocates these entries in place, and musl does not. */
static const void *dynamic_address(const struct object *object, int64_t tag)
{
    uint64_t value = dynamic_value(object, tag);
    return (const void *)(uintptr_t)(value && value < object->base ? object->base + value : value);
}

static bool write_slot(const struct object *object, uintptr_t slot, void (*value)(void))
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)(slot & ~(page_size - 1));
    bool is_sealed = slot >= object->sealed_start && slot < object->sealed_end;
    if (is_sealed && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy((void *)slot, &value, sizeof value);
    if (is_sealed)
        mprotect(page, page_size, PROT_READ);
    return true;
}

static bool hook_in_table(const struct object *object, int64_t table_tag, int64_t size_tag,
                          size_t first, const char *name, void (*replacement)(void))
{
    const Elf64_Rela *table = dynamic_address(object, table_tag);
    const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(object, size_tag) / sizeof *table : 0;
    for (size_t i = first; i < count; i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info);
        if ((type == RELOCATION_JUMP_SLOT || type == RELOCATION_GLOBAL_DATA) &&
            strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, name) == 0)
            return write_slot(object, object->base + table[i].r_offset, replacement);
    }
    return false;
}

bool import_hook(const void *inside, const char *name, void (*replacement)(void))
{
    struct object object = {.inside = (uintptr_t)inside};
    if (!dl_iterate_phdr(look_at_object, &object) || !object.dynamic)
        return false;
    /* Code that was built with -fno-plt calls through the other table. */
    return hook_in_table(&object, DT_JMPREL, DT_PLTRELSZ, 0, name, replacement) ||
           hook_in_table(&object, DT_RELA, DT_RELASZ, dynamic_value(&object, DT_RELACOUNT), name,
                         replacement);
}
