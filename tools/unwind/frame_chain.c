#include "tools/unwind/frame_chain.h"

struct cursor chain_of_kernel(struct cursor chain)
{
    for (struct cursor rest = chain; cursor_left(&rest);) {
        size_t before = rest.at;
        if (cursor_u64(&rest) == (uint64_t)PERF_CONTEXT_USER)
            return cursor_over(chain.data, before);
    }
    return chain;
}

struct frame_chain frame_chain_beyond_copy(const struct arch *arch, struct cursor chain,
                                           const struct registers *sampled, struct cursor stack)
{
    struct cursor returns = cursor_from(&chain, chain_of_kernel(chain).size);
    cursor_u64(&returns); /* the mark */
    if (cursor_u64(&returns) != sampled->values[arch->pc] || returns.failed)
        return (struct frame_chain){0};
    uint64_t link = sampled->values[arch->frame_pointer];
    while (cursor_left(&returns)) {
        struct cursor frame = cursor_from(&stack, link - sampled->values[arch->stack_pointer]);
        uint64_t next = cursor_u64(&frame);
        uint64_t return_address = cursor_u64(&frame);
        if (frame.failed)
            return (struct frame_chain){link, returns};
        if ((return_address ^ cursor_u64(&returns)) & arch->code_address_mask)
            break;
        link = next;
    }
    return (struct frame_chain){0};
}

static bool is_saved_at(const struct rule *rule, enum tracked tracked, int32_t offset)
{
    struct saved saved = rule->saved[tracked];
    return saved.how == SAVED_AT_CFA && (int64_t)rule->cfa_offset + saved.offset == offset;
}

struct rule rule_by_frame_pointer(const struct arch *arch, struct rule rule)
{
    struct saved pointer = rule.saved[TRACKED_FRAME_POINTER];
    struct saved address = rule.saved[TRACKED_RETURN_ADDRESS];
    if (arch->link_register != NO_REGISTER && rule.type == RULE_STEP && !rule.is_inferred &&
        rule.cfa_register == arch->stack_pointer && pointer.how == SAVED_AT_CFA &&
        address.how == SAVED_AT_CFA && pointer.offset > INT32_MIN &&
        (int64_t)address.offset - pointer.offset == sizeof(uint64_t)) {
        rule.cfa_register = (uint8_t)arch->frame_pointer;
        rule.cfa_offset = -pointer.offset;
    }
    return rule;
}

bool frame_is_linked(const struct arch *arch, const struct rule *stated)
{
    if (stated->type != RULE_STEP)
        return stated->type == RULE_FRAME_POINTER;
    struct rule rule = rule_by_frame_pointer(arch, *stated);
    return rule.cfa_register == arch->frame_pointer && !rule.cfa_is_indirect && !rule.cfa_scale &&
           !rule.cfa_addend && is_saved_at(&rule, TRACKED_FRAME_POINTER, 0) &&
           is_saved_at(&rule, TRACKED_RETURN_ADDRESS, sizeof(uint64_t));
}
