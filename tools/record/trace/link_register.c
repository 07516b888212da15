#include "tools/record/trace/link_register.h"

enum {
    LARGEST_CALLER_FRAME = 1024,
};

struct search {
    const struct arch *arch;
    const struct process *process;
    uint64_t leaf;
    const struct elf_symbol *leaf_symbol; /* or NULL */
};

struct cursor function_at(const struct process *process, uint64_t address, uint64_t *start)
{
    struct site site;
    uint64_t in_file;
    uint64_t first;
    uint64_t size;
    if (!process_find(process, address, &site))
        return (struct cursor){.failed = true};
    if (site.code) {
        *start = address - site.offset;
        return cursor_over(site.code->bytes, site.code->bytes ? site.code->size : 0);
    }
    const struct elf_file *file =
        !site.module->is_memory && module_open(site.module) ? site.module->elf : NULL;
    if (!file || !elf_file_address_of_offset(file, site.offset, &in_file) ||
        !elf_file_function_at(file, in_file, &first, &size))
        return (struct cursor){.failed = true};
    *start = address - (in_file - first);
    struct cursor code = elf_file_bytes_at(file, first);
    return cursor_slice(&code, 0, size);
}

static const struct elf_symbol *symbol_at(const struct process *process, uint64_t address)
{
    struct site site;
    return process_find_mapped(process, address, &site) && site.module->elf &&
                   elf_file_address_of_offset(site.module->elf, site.offset, &address)
               ? module_symbol_at(site.module, address)
               : NULL;
}

/* What the direct call at `offset` of a function leads to, or 0. */
static uint64_t target_of_call(const struct arch *arch, struct cursor code, uint64_t start,
                               uint64_t offset)
{
    struct instruction call;
    struct cursor rest = cursor_from(&code, offset);
    return cursor_left(&rest) && arch->decode(&call, rest.data, rest.size) &&
                   call.flow == FLOW_CALL && call.distance
               ? start + offset + call.length + (uint64_t)(int64_t)call.distance
               : 0;
}

static bool is_leaf(const struct search *search, uint64_t target)
{
    const struct elf_symbol *entry = symbol_at(search->process, target);
    return target == search->leaf || (entry && entry->is_plt_entry && search->leaf_symbol &&
                                      strcmp(entry->name, search->leaf_symbol->name) == 0);
}

/* Where the function at `entry` goes on after calling the leaf, if its own return address then
 * lies `slot` bytes above the stack pointer; or 0. */
static uint64_t return_into(const struct search *search, uint64_t entry, int64_t slot)
{
    const struct arch *arch = search->arch;
    uint64_t start = 0;
    struct cursor code = function_at(search->process, entry, &start);
    for (uint64_t offset = 0; start == entry && offset < code.size; offset += CODE_ALIGNMENT) {
        uint64_t target = target_of_call(arch, code, start, offset);
        if (!target || !is_leaf(search, target))
            continue;
        struct frame_table *table = arch->frame_table_build(code, (struct frame_entry){0});
        struct saved address = arch->frame_table_rule(table, offset).saved[TRACKED_RETURN_ADDRESS];
        int64_t size = arch->frame_table_frame_size(table);
        free(table);
        bool fits = address.how == SAVED_AT_CFA && size + address.offset == slot;
        return fits ? start + offset + CODE_ALIGNMENT : 0;
    }
    return 0;
}

uint64_t link_register_of(struct rules *rules, const struct process *process,
                          const struct registers *registers, struct cursor stack)
{
    const struct arch *arch = rules_arch(rules);
    uint64_t pc = registers->values[arch->pc];
    const struct found_rule *found = rules_find(rules, process, pc);
    uint64_t leaf;
    if (!found || !rule_is_of_leaf(arch, &found->rule) || function_at(process, pc, &leaf).failed)
        return 0;
    struct search search = {arch, process, leaf, symbol_at(process, pc)};
    uint64_t mask = unwind_code_address_mask(arch, process, pc);
    struct cursor words = cursor_from(&stack, (uint64_t)found->rule.cfa_offset);
    for (int64_t slot = 0; slot < LARGEST_CALLER_FRAME && cursor_left(&words);
         slot += sizeof(uint64_t)) {
        uint64_t call = (cursor_u64(&words) & mask) - CODE_ALIGNMENT;
        uint64_t start = 0;
        struct cursor code = function_at(process, call, &start);
        uint64_t caller = target_of_call(arch, code, start, call - start);
        uint64_t link = caller ? return_into(&search, caller, slot) : 0;
        if (link)
            return link;
    }
    return 0;
}
