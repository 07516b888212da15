#include "tools/unwind/rules.h"

#include "common/code_extras.h"
#include "common/text.h"
#include "tools/base/message.h"
#include "tools/space/native_aot.h"
#include "tools/unwind/bare_libc.h"
#include "tools/unwind/cfi.h"
#include "tools/unwind/entry_point.h"
#include "tools/unwind/running_code.h"
#include "tools/unwind/stated_rules.h"

enum {
    RULE_SETS = 1 << 14,
    RULE_WAYS = 4,
    TABLE_SLOTS = 1 << 14,
};

struct rules {
    const struct arch *arch;
    struct found_rule found[RULE_SETS][RULE_WAYS];
    struct {
        uint64_t key;
        struct frame_table *table;
    } tables[TABLE_SLOTS];
    unsigned evictions;
    struct running_code *running; /* or NULL */
};

struct rules *rules_create(const struct arch *arch)
{
    struct rules *rules = allocate(1, sizeof *rules);
    rules->arch = arch;
    return rules;
}

const struct arch *rules_arch(const struct rules *rules)
{
    return rules->arch;
}

void rules_free(struct rules *rules)
{
    for (size_t i = 0; rules && i < TABLE_SLOTS; i++)
        free(rules->tables[i].table);
    if (rules)
        running_code_free(rules->running);
    free(rules);
}

void rules_allow_reading_memory(struct rules *rules)
{
    rules->running = running_code_create();
}

static struct frame_table **table_slot(struct rules *rules, uint64_t key)
{
    size_t slot = hash_word(key) % TABLE_SLOTS;
    if (rules->tables[slot].key != key) {
        free(rules->tables[slot].table);
        rules->tables[slot].table = NULL;
        rules->tables[slot].key = key;
    }
    return &rules->tables[slot].table;
}

static struct rule rule_from_bytes(struct rules *rules, const struct module *module, uint64_t start,
                                   struct cursor code, uint64_t address)
{
    struct frame_table **table = table_slot(rules, word_of_pair(module->id, (uint32_t)start));
    if (!*table)
        *table = rules->arch->frame_table_build(code, (struct frame_entry){0});
    return rules->arch->frame_table_rule(*table, address - start);
}

static struct rule linked_rule(const struct arch *arch, struct frame_table **table,
                               struct cursor code, struct frame_entry entry, uint64_t offset)
{
    /* No instruction starts at the last byte of a call, so this is a caller's frame. */
    struct cursor before = cursor_slice(&code, 0, offset + 1);
    if (!before.failed && arch->ends_with_call(before))
        return arch->frame_pointer_rule();
    if (!*table)
        *table = arch->frame_table_build(code, entry);
    struct rule rule = arch->frame_table_rule(*table, offset);
    return rule.type == RULE_NONE ? (struct rule){.type = RULE_STUB} : rule;
}

static int32_t baseline_frame_size(const struct arch *arch, const struct process *process,
                                   const struct jit_code *osr)
{
    const struct jit_code *baseline = NULL;
    jit_map_each (code, &process->jit) {
        /* Code from before an attach is logged in no particular order. */
        bool is_better =
            !baseline ||
            (code->load_time <= osr->load_time &&
             (code->load_time > baseline->load_time || baseline->load_time > osr->load_time));
        if (code->method == osr->method && code->bytes && is_better &&
            (code->kind == JITAGENT_KIND_BASELINE || code->kind == JITAGENT_KIND_UNKNOWN))
            baseline = code;
    }
    if (!baseline)
        return 0;
    struct frame_table *table = arch->frame_table_build(
        cursor_over(baseline->bytes, baseline->size), (struct frame_entry){0});
    int32_t size = arch->frame_table_frame_size(table);
    free(table);
    return size;
}

static struct rule jit_rule(struct rules *rules, const struct process *process,
                            const struct site *site)
{
    const struct jit_code *code = site->code;
    struct rule rule = stated_rule(rules->arch, code, site->offset);
    if (rule.type != RULE_NONE)
        return rule;
    if (!code->bytes)
        return (struct rule){.type = RULE_FRAME_POINTER};
    struct frame_table **table = table_slot(rules, word_of_pair(code->id, 0));
    struct cursor bytes = cursor_over(code->bytes, code->size);
    struct frame_entry entry = {.is_osr = code->flags & JITAGENT_CODE_OSR,
                                .is_linked_at_calls = code->flags & JITAGENT_CODE_FRAME_POINTER,
                                .has_one_frame = code->flags & JITAGENT_CODE_ONE_FRAME};
    if (entry.is_linked_at_calls)
        return linked_rule(rules->arch, table, bytes, entry, site->offset);
    if (!*table) {
        *table = rules->arch->frame_table_build(bytes, entry);
        if (entry.is_osr && !rules->arch->frame_table_frame_size(*table)) {
            free(*table);
            entry.inherited_size = baseline_frame_size(rules->arch, process, code);
            *table = rules->arch->frame_table_build(bytes, entry);
        }
    }
    return rules->arch->frame_table_rule(*table, site->offset);
}

static struct rule assembly_rule(struct rules *rules, const struct module *module, uint64_t offset)
{
    const struct assembly *assembly = module->assembly;
    struct precompiled_range function;
    uint32_t rva;
    if (!assembly->has_code || !pe_rva_of_file_offset(&assembly->image, offset, &rva))
        return (struct rule){.type = RULE_FRAME_POINTER};
    if (!ready_to_run_function_at(&assembly->code, rva, &function))
        return (struct rule){.type = RULE_STUB};
    return rule_from_bytes(rules, module, function.start,
                           pe_at(&assembly->image, function.start, function.end - function.start),
                           rva);
}

static struct cursor bytes_of_symbol(const struct module *module, const struct elf_symbol *symbol)
{
    struct cursor code = elf_file_bytes_at(module->elf, symbol->address);
    return cursor_slice(&code, 0, symbol->size);
}

static struct rule symbol_rule(struct rules *rules, const struct module *module,
                               const struct elf_symbol *symbol, uint64_t address)
{
    return rule_from_bytes(rules, module, symbol->address, bytes_of_symbol(module, symbol),
                           address);
}

/* NativeAOT's unwind information leaves out the epilogues. */
static struct rule method_rule(struct rules *rules, const struct module *module, uint64_t address)
{
    struct elf_symbol method = {0};
    if (!native_aot_has_method_at(module->elf, address) ||
        !elf_file_function_at(module->elf, address, &method.address, &method.size))
        return (struct rule){.type = RULE_NONE};
    return symbol_rule(rules, module, &method, address);
}

static struct rule elf_rule(struct rules *rules, struct module *module, uint64_t offset)
{
    struct elf_file *file = module->elf;
    uint64_t address;
    if (file->header.e_machine != rules->arch->elf_machine ||
        !elf_file_address_of_offset(file, offset, &address))
        return (struct rule){.type = RULE_NONE};
    /* The .debug_frame of a Mono AOT image puts each epilogue's rows just behind the prologue, so
     * it is right only at calls. The code itself is the better witness. */
    const struct elf_symbol *symbol =
        module->is_precompiled ? module_symbol_at(module, address) : NULL;
    if (symbol)
        return symbol_rule(rules, module, symbol, address);
    const char *linked = module->runtime ? module->runtime->linked_symbols : NULL;
    symbol = linked ? module_symbol_at(module, address) : NULL;
    if (symbol && starts_with(symbol->name, linked))
        return linked_rule(
            rules->arch, table_slot(rules, word_of_pair(module->id, (uint32_t)symbol->address)),
            bytes_of_symbol(module, symbol), (struct frame_entry){.is_linked_at_calls = true},
            address - symbol->address);
    uint64_t start = 0;
    uint64_t size = 0;
    struct rule rule = method_rule(rules, module, address);
    rule = rule.type == RULE_STEP ? rule : cfi_rule(rules->arch, file, address);
    if (rule.type != RULE_NONE)
        return rule;
    symbol = module_symbol_at(module, address);
    bool is_described = elf_file_function_at(file, address, &start, &size) ||
                        (symbol && symbol->address == start && size == 0);
    if (is_described && !module->told_of_damage) {
        module->told_of_damage = true;
        warn_to(
            module->owner->warnings,
            "%s: the unwind information for 0x%llx is damaged or unusual; reading the code instead",
            module->path, (unsigned long long)address);
    }
    if (is_at_entry_point(rules->arch, module, address))
        return (struct rule){.type = RULE_ROOT};
    if (symbol)
        return symbol_rule(rules, module, symbol, address);
    rule = bare_libc_rule(rules->arch, module, offset, address);
    return rule.type != RULE_NONE ? rule : (struct rule){.type = RULE_FRAME_POINTER};
}

/* A handler returns to its start, and while the kernel returns from the signal the thread stands
 * just behind it. Neither musl's nor that of arm64's vdso has unwind information. */
static bool is_at_signal_return(const struct arch *arch, struct cursor bytes, uint64_t offset)
{
    for (uint64_t back = 0; back <= arch->signal_return_size + 1; back++) {
        if (arch->returns_from_signal(cursor_from(&bytes, offset + 1 - back)))
            return true;
    }
    return false;
}

static void look_up(struct rules *rules, const struct process *process, const struct site *site,
                    struct found_rule *found)
{
    struct module *module = site->module;
    struct cursor bytes = {.failed = true};
    if (site->code) {
        found->rule = jit_rule(rules, process, site);
        found->is_interpreter = code_extra(site->code->extras, EXTRA_INTERPRETER).size > 0;
        /* Some versions of CPython write other bytes than the code's beside their right rules. */
        if (site->code->eh_frame.size && !found->rule.is_inferred)
            return;
        bytes = cursor_over(site->code->bytes, site->code->size);
        /* An interpreter pushes the addresses that it wants to go on at. */
        if (site->code->kind == JITAGENT_KIND_INTERPRETED && has_stated_rules(site->code))
            return;
    } else if (module->is_memory) {
        found->rule.type = module->role == ROLE_STUBS ? RULE_STUB : RULE_FRAME_POINTER;
    } else if (!module_open(module)) {
        found->rule.type = RULE_UNREADABLE;
    } else {
        found->rule = module->elf ? elf_rule(rules, module, site->offset)
                                  : assembly_rule(rules, module, site->offset);
        bytes = mapped_file_cursor(&module->file);
    }
    struct cursor before = cursor_slice(&bytes, 0, site->offset + 1);
    if (before.failed)
        return;
    found->call = rules->arch->ends_with_call(before) ? CALL_SEEN : CALL_ABSENT;
    /* A frame that is to be deoptimised has its return address changed to a stub in its code. */
    unsigned flags = site->code && found->call == CALL_ABSENT ? site->code->flags : 0;
    if (flags & JITAGENT_CODE_FRAME_POINTER)
        found->call = CALL_ABSENT_IN_CHAIN;
    else if (flags & JITAGENT_CODE_ONE_FRAME &&
             rules->arch->starts_with_call(cursor_from(&bytes, site->offset + 1)))
        found->call = CALL_UNSEEN;
    if ((found->rule.type != RULE_STEP || found->rule.is_inferred) && found->call == CALL_ABSENT &&
        is_at_signal_return(rules->arch, bytes, site->offset))
        found->rule.type = RULE_SIGNAL;
}

/* What a code log leaves out are stubs, which jump on instead of returning. */
static bool is_only_in_memory(const struct process *process, const struct site *site)
{
    if (site->code ? site->code->bytes || site->code->eh_frame.size : !site->module->is_memory)
        return false;
    /* A runtime that has memory of its own keeps nothing in any other. */
    if (!site->code && module_may_hold_any_code(site->module) &&
        (process->has_guest || process->has_stub_memory))
        return true;
    return (site->code || site->module->role != ROLE_STUBS) &&
           !(process->stream && process->stream->format == SOURCE_LOG);
}

const struct found_rule *rules_find(struct rules *rules, const struct process *process,
                                    uint64_t address)
{
    struct site site;
    if (!process_find(process, address, &site))
        return NULL;
    if (rules->running && is_only_in_memory(process, &site))
        return running_code_rule(rules->running, process, address);
    uint64_t key = site_key(&site);
    struct found_rule *set = rules->found[hash_word(key) % RULE_SETS];
    size_t way = 0;
    for (; way < RULE_WAYS && set[way].key; way++) {
        if (set[way].key == key)
            return &set[way];
    }
    struct found_rule *found = &set[way < RULE_WAYS ? way : rules->evictions++ % RULE_WAYS];
    *found = (struct found_rule){.key = key};
    look_up(rules, process, &site, found);
    return found;
}
