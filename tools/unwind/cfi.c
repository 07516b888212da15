#include "tools/unwind/cfi.h"

#include <dwarf.h>

enum {
    BASE_NONE = -1,
    BASE_CFA = -2,
    DEEPEST_EXPRESSION = 8,
};

/* DWARF expressions are worked out once, as far as that goes without the registers' values:
 * to `base + constant`, or to `*(base + index * scale + inner) + constant`. */
struct value {
    int base;
    bool is_indirect;
    uint64_t inner;
    uint64_t constant;
    uint8_t index;
    uint8_t scale; /* 0 if there is no index */
};

struct evaluation {
    struct value stack[DEEPEST_EXPRESSION];
    size_t depth;
    unsigned pc; /* its number */
    uint64_t address;
};

static bool push(struct evaluation *evaluation, int base, uint64_t constant)
{
    if (evaluation->depth == DEEPEST_EXPRESSION)
        return false;
    evaluation->stack[evaluation->depth++] = (struct value){.base = base, .constant = constant};
    return true;
}

/* A PLT's expression looks at the low bits of the instruction pointer, which the file has too. */
static bool push_register(struct evaluation *evaluation, uint64_t number, uint64_t offset)
{
    if (number == evaluation->pc)
        return push(evaluation, BASE_NONE, evaluation->address + offset);
    return number < evaluation->pc && push(evaluation, (int)number, offset);
}

static bool is_constant(const struct value *value)
{
    return value->base == BASE_NONE && !value->scale && !value->is_indirect;
}

/* OpenSSL keeps the caller's stack pointer behind an array whose length is in a register. */
static bool make_index(struct value *value, const struct value *scale)
{
    if (value->base < 0 || value->is_indirect || value->scale || value->constant ||
        !is_constant(scale) || scale->constant > UINT8_MAX)
        return false;
    *value = (struct value){
        .base = BASE_NONE, .index = (uint8_t)value->base, .scale = (uint8_t)scale->constant};
    return true;
}

static bool add(struct value *left, const struct value *right)
{
    left->constant += right->constant;
    if (right->base != BASE_NONE || right->is_indirect || !right->scale)
        return is_constant(right);
    if (left->scale || left->is_indirect)
        return false;
    left->index = right->index;
    left->scale = right->scale;
    return true;
}

static bool combine(struct evaluation *evaluation, uint8_t operation)
{
    if (evaluation->depth < 2)
        return false;
    struct value right = evaluation->stack[--evaluation->depth];
    struct value *left = &evaluation->stack[evaluation->depth - 1];
    switch (operation) {
    case DW_OP_plus: return add(left, &right);
    case DW_OP_mul: return make_index(left, &right);
    case DW_OP_minus: left->constant -= right.constant; return is_constant(&right);
    case DW_OP_and: left->constant &= right.constant; break;
    case DW_OP_ge: left->constant = left->constant >= right.constant; break;
    case DW_OP_shl: left->constant <<= right.constant & 63; break;
    default: return false;
    }
    return is_constant(left) && is_constant(&right);
}

static bool apply(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(evaluation, BASE_NONE, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(evaluation, BASE_NONE, operation->number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(evaluation, atom - DW_OP_breg0, operation->number);
    if (atom == DW_OP_bregx)
        return push_register(evaluation, operation->number, operation->number2);
    if (atom == DW_OP_call_frame_cfa)
        return push(evaluation, BASE_CFA, 0);
    if (atom == DW_OP_plus_uconst)
        return push(evaluation, BASE_NONE, operation->number) && combine(evaluation, DW_OP_plus);
    if (atom != DW_OP_deref)
        return combine(evaluation, atom);
    if (evaluation->depth == 0 || evaluation->stack[evaluation->depth - 1].is_indirect)
        return false;
    struct value *top = &evaluation->stack[evaluation->depth - 1];
    *top = (struct value){top->base, true, top->constant, 0, top->index, top->scale};
    return true;
}

static bool fits(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

static bool evaluate(const struct arch *arch, const Dwarf_Op *operations, size_t count,
                     uint64_t address, struct value *value)
{
    struct evaluation evaluation = {.pc = arch->pc, .address = address};
    for (size_t i = 0; i < count; i++) {
        if (!apply(&evaluation, &operations[i]))
            return false;
    }
    if (evaluation.depth == 0)
        return false;
    *value = evaluation.stack[evaluation.depth - 1];
    return value->base != BASE_NONE && fits(value->inner) && fits(value->constant);
}

/* `is_undefined` is set when the information says that the register has no value. */
static struct saved saved_register(const struct arch *arch, Dwarf_Frame *frame, unsigned number,
                                   uint64_t address, bool *is_undefined)
{
    Dwarf_Op storage[3];
    Dwarf_Op *operations;
    size_t count;
    struct value value;
    const struct saved lost = {.how = SAVED_LOST};
    if (dwarf_frame_register(frame, (int)number, storage, &operations, &count) != 0)
        return lost;
    /* libdw's defaults may call a register undefined where a function does not mention it. */
    *is_undefined = count == 0 && operations;
    if (count == 0 && number == arch->link_register)
        return (struct saved){0, SAVED_IN_REGISTER, (uint8_t)number};
    if (count == 0)
        return (struct saved){.how = SAVED_UNCHANGED};
    if (operations[0].atom == DW_OP_regx && operations[0].number < arch->pc)
        return (struct saved){0, SAVED_IN_REGISTER, (uint8_t)operations[0].number};
    if (!evaluate(arch, operations, count, address, &value) || value.is_indirect || value.scale)
        return lost;
    if (value.base == BASE_CFA)
        return (struct saved){(int32_t)value.constant, SAVED_AT_CFA, 0};
    return (struct saved){(int32_t)value.constant, SAVED_AT_REGISTER, (uint8_t)value.base};
}

/* glibc's lazy binder for arm64 does not count what the PLT has pushed, and so states a return
 * address above its frame. */
static struct rule with_return_address_inside(struct rule rule)
{
    struct saved address = rule.saved[TRACKED_RETURN_ADDRESS];
    const int32_t slot = sizeof(uint64_t);
    if (address.how != SAVED_AT_CFA || address.offset != slot || rule.cfa_is_indirect)
        return rule;
    rule.cfa_addend = 2 * slot;
    rule.saved[TRACKED_RETURN_ADDRESS].offset = -slot;
    return rule;
}

static struct rule rule_of_frame(const struct arch *arch, Dwarf_Frame *frame, uint64_t address)
{
    bool is_signal;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (return_register < 0 || is_signal)
        return (struct rule){.type = return_register < 0 ? RULE_NONE : RULE_SIGNAL};
    struct rule rule = {.type = RULE_STEP};
    bool is_undefined = false;
    rule.saved[TRACKED_RETURN_ADDRESS] =
        saved_register(arch, frame, (unsigned)return_register, address, &is_undefined);
    if (is_undefined)
        return (struct rule){.type = RULE_ROOT};
    rule.saved[TRACKED_FRAME_POINTER] =
        saved_register(arch, frame, arch->frame_pointer, address, &is_undefined);
    rule.saved[TRACKED_BASE_POINTER] =
        saved_register(arch, frame, arch->base_pointer, address, &is_undefined);

    Dwarf_Op *operations;
    size_t count;
    struct value cfa;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !evaluate(arch, operations, count, address, &cfa) || cfa.base < 0 ||
        rule.saved[TRACKED_RETURN_ADDRESS].how <= SAVED_LOST)
        return (struct rule){.type = RULE_NONE};
    rule.cfa_register = (uint8_t)cfa.base;
    rule.cfa_index = cfa.index;
    rule.cfa_scale = cfa.scale;
    rule.cfa_is_indirect = cfa.is_indirect;
    rule.cfa_offset = (int32_t)(cfa.is_indirect ? cfa.inner : cfa.constant);
    rule.cfa_addend = (int32_t)(cfa.is_indirect ? cfa.constant : 0);
    return with_return_address_inside(rule);
}

static struct rule rule_from(const struct arch *arch, Dwarf_CFI *information, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (!information || dwarf_cfi_addrframe(information, address, &frame) != 0)
        return (struct rule){.type = RULE_NONE};
    struct rule rule = rule_of_frame(arch, frame, address);
    free(frame);
    return rule;
}

struct rule cfi_rule(const struct arch *arch, struct elf_file *file, uint64_t address)
{
    struct rule rule = rule_from(arch, elf_file_eh_frame(file), address);
    return rule.type != RULE_NONE ? rule : rule_from(arch, elf_file_debug_frame(file), address);
}

/* libdw takes its information only from an ELF file, so the section is wrapped in one. */
struct rule cfi_rule_in_section(const struct arch *arch, struct cursor section,
                                uint64_t section_address, uint64_t address)
{
    static const char names[] = "\0.eh_frame";
    struct wrapping {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
    } head = {
        .header =
            {
                .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                            EV_CURRENT},
                .e_type = ET_EXEC,
                .e_machine = arch->elf_machine,
                .e_version = EV_CURRENT,
                .e_shoff = offsetof(struct wrapping, sections),
                .e_ehsize = sizeof head.header,
                .e_shentsize = sizeof *head.sections,
                .e_shnum = COUNT_OF(head.sections),
                .e_shstrndx = 1,
            },
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct wrapping, names),
                        .sh_size = sizeof names},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_addr = section_address,
                        .sh_offset = sizeof head,
                        .sh_size = section.size},
    };
    memcpy(head.names, names, sizeof names);
    char *image = allocate(1, sizeof head + section.size);
    memcpy(image, &head, sizeof head);
    memcpy(image + sizeof head, section.data, section.size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image, sizeof head + section.size);
    Dwarf_CFI *information = elf ? dwarf_getcfi_elf(elf) : NULL;
    struct rule rule = rule_from(arch, information, address);
    dwarf_cfi_end(information);
    elf_end(elf);
    free(image);
    return rule;
}
