#include "tools/report/annotate/instructions.h"

#include <stdio.h>

/* Our own decoder finds the instructions, so one that capstone does not know costs only itself. */
static void find_rows(struct instructions *all)
{
    size_t size = all->code->byte_count;
    for (size_t offset = 0; offset < size;) {
        struct instruction_row row = {.offset = offset, .target = NO_ROW};
        row.is_valid = all->arch->decode(&row.instruction, all->bytes + offset, size - offset);
        memset(row.lanes, ' ', sizeof row.lanes);
        vector_push(&all->rows, row);
        offset += row.instruction.length;
    }
    vector_each (row, &all->rows) {
        uint64_t target =
            row->offset + row->instruction.length + (uint64_t)(int64_t)row->instruction.distance;
        size_t after = vector_count_at_most(&all->rows, target);
        bool jumps = row->instruction.flow == FLOW_BRANCH || row->instruction.flow == FLOW_JUMP;
        if (jumps && after && all->rows.items[after - 1].offset == target) {
            row->target = (long)after - 1;
            all->rows.items[after - 1].is_target = true;
        }
    }
}

struct jump {
    uint64_t length;
    size_t top;
};

/* Short jumps get the inner lanes. One that finds no free lane keeps just its two ends. */
static void draw_jumps(struct instructions *all)
{
    struct instruction_row *rows = all->rows.items;
    VECTOR(struct jump) jumps = {0};
    for (long i = 0; i < (long)all->rows.count; i++) {
        if (rows[i].target != NO_ROW && rows[i].target != i)
            vector_push(&jumps, (struct jump){(uint64_t)labs(rows[i].target - i),
                                              (size_t)SMALLER(i, rows[i].target)});
    }
    vector_sort(&jumps, compare_first_word);
    vector_each (jump, &jumps) {
        size_t bottom = jump->top + jump->length;
        for (size_t lane = JUMP_LANES; lane-- > 0;) {
            size_t row = jump->top;
            while (row <= bottom && rows[row].lanes[lane] == ' ')
                row++;
            if (row <= bottom)
                continue;
            for (row = jump->top; row <= bottom; row++)
                rows[row].lanes[lane] = (char)(row == jump->top ? ',' : row == bottom ? '`' : '|');
            break;
        }
    }
    vector_free(&jumps);
}

/* Draws the lines from the corners to the instruction. */
static void finish_lanes(struct instruction_row *row)
{
    bool is_turning = false;
    for (char *mark = row->lanes; mark < row->lanes + JUMP_LANES; mark++) {
        is_turning |= *mark == ',' || *mark == '`';
        if (*mark == ' ' && is_turning)
            *mark = '-';
    }
    row->lanes[JUMP_LANES] = (char)(row->is_target ? '>' : row->target != NO_ROW ? '-' : ' ');
    row->lanes[JUMP_LANES + 1] = '\0';
}

static const struct profile_mark *find_mark(const struct instructions *all,
                                            const struct instruction_row *row, bool is_target,
                                            size_t *next)
{
    const struct profile_mark *found = NULL;
    for (; *next < all->code->mark_count; ++*next) {
        const struct profile_mark *mark = &all->profile->marks.items[all->code->first_mark + *next];
        if ((mark->target != 0) != is_target)
            continue;
        if (mark->offset > row->offset)
            break;
        found = mark;
    }
    return found;
}

static void apply_marks(struct instructions *all)
{
    size_t next_line = 0;
    size_t next_target = 0;
    uint32_t last_position = 0;
    vector_each (row, &all->rows) {
        const struct profile_mark *line = find_mark(all, row, false, &next_line);
        const struct profile_mark *target = find_mark(all, row, true, &next_target);
        row->callee = target ? target->target : 0;
        if (!line)
            continue;
        const struct profile_position *position = &all->profile->positions.items[line->position];
        bool is_new = line->position
                          ? line->position != last_position && (position->line || position->caller)
                          : line->il_offset != NO_IL_OFFSET;
        row->line = is_new ? line : NULL;
        last_position = line->position;
    }
}

const struct arch *instructions_arch(const struct profile *profile)
{
    uint32_t name = profile->summary.architecture;
    return name ? arch_named(profile_string(profile, name)) : arch_by_default();
}

bool instructions_open(struct instructions *all, const struct profile *profile,
                       const struct profile_code *code)
{
    *all =
        (struct instructions){.arch = instructions_arch(profile), .profile = profile, .code = code};
    if (!all->arch || code->byte_count == 0 ||
        cs_open((cs_arch)all->arch->capstone_arch, (cs_mode)all->arch->capstone_mode,
                &all->capstone) != CS_ERR_OK)
        return false;
    all->bytes = profile->bytes.items + code->first_byte;
    find_rows(all);
    draw_jumps(all);
    vector_each (row, &all->rows)
        finish_lanes(row);
    apply_marks(all);
    return true;
}

void instructions_close(struct instructions *all)
{
    vector_free(&all->rows);
    cs_close(&all->capstone);
}

void instructions_spell(const struct instructions *all, const struct instruction_row *row,
                        const char *operands, char text[static LONGEST_INSTRUCTION_TEXT])
{
    const uint8_t *bytes = all->bytes + row->offset;
    cs_insn *decoded = NULL;
    size_t count = row->is_valid ? cs_disasm(all->capstone, bytes, row->instruction.length,
                                             all->code->address + row->offset, 1, &decoded)
                                 : 0;
    if (count && decoded->size == row->instruction.length) {
        operands = operands ? operands : decoded->op_str;
        snprintf(text, LONGEST_INSTRUCTION_TEXT, *operands ? "%-7s %s" : "%s%s", decoded->mnemonic,
                 operands);
    } else {
        char *end = stpcpy(text, ".byte  ");
        for (size_t i = 0; i < row->instruction.length; i++)
            end += snprintf(end, sizeof " 00", " %02x", bytes[i]);
    }
    cs_free(decoded, count);
}
