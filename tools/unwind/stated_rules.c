#include "tools/unwind/stated_rules.h"

#include "common/code_extras.h"
#include "tools/unwind/cfi.h"

static struct saved saved_of(const struct arch *arch, struct jitagent_value value)
{
    bool is_register = value.base < arch->pc;
    if (value.how == JITAGENT_STORED && is_register)
        return (struct saved){value.offset, SAVED_AT_REGISTER, (uint8_t)value.base};
    if (value.how == JITAGENT_SUM && is_register && value.offset == 0)
        return (struct saved){0, SAVED_IN_REGISTER, (uint8_t)value.base};
    return (struct saved){.how = value.how == JITAGENT_UNSTATED ? SAVED_UNCHANGED : SAVED_LOST};
}

static struct rule rule_from_table(const struct arch *arch, struct cursor table, uint64_t offset)
{
    struct jitagent_unwind_rule stated;
    if (!code_extra_item_at(table, offset, &stated, sizeof stated))
        return (struct rule){.type = RULE_NONE};
    struct jitagent_value stack = stated.stack_pointer;
    struct rule rule = {
        .type = RULE_STEP,
        .is_inferred = true, /* the table is written by hand, and may be coarse */
        .cfa_register = (uint8_t)stack.base,
        .cfa_is_indirect = stack.how == JITAGENT_STORED,
        .cfa_offset = stack.offset,
        .saved[TRACKED_RETURN_ADDRESS] = saved_of(arch, stated.return_address),
        .saved[TRACKED_FRAME_POINTER] = saved_of(arch, stated.frame_pointer),
        .saved[TRACKED_BASE_POINTER].how = SAVED_LOST,
    };
    bool is_usable = (stack.how == JITAGENT_SUM || stack.how == JITAGENT_STORED) &&
                     stack.base < arch->pc && rule.saved[TRACKED_RETURN_ADDRESS].how > SAVED_LOST;
    return is_usable ? rule : (struct rule){.type = RULE_NONE};
}

bool has_stated_rules(const struct jit_code *code)
{
    return code_extra(code->extras, EXTRA_UNWIND_RULES).size > 0;
}

struct rule stated_rule(const struct arch *arch, const struct jit_code *code, uint64_t offset)
{
    struct rule rule = rule_from_table(arch, code_extra(code->extras, EXTRA_UNWIND_RULES), offset);
    struct cursor section = code_extra(code->extras, EXTRA_EH_FRAME);
    uint64_t address = cursor_u64(&section);
    if (code->eh_frame.size) {
        section = code->eh_frame;
        address = code->first_address + align_up(code->size, sizeof address);
    }
    if (rule.type != RULE_NONE || !cursor_left(&section))
        return rule;
    return cfi_rule_in_section(arch, cursor_from(&section, section.at), address,
                               code->first_address + offset);
}
