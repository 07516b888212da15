#include "tools/report/disassembly.h"

#include "tools/report/terminal.h"
#include "tools/unwind/x86_64/instruction.h"

#include <capstone/capstone.h>

enum {
    LANES = 6,
    CALLEES_SHOWN = 3,
    NO_ROW = -1,
};

struct row {
    uint64_t offset;
    struct instruction instruction;
    bool is_valid;
    long target; /* the row that it jumps to */
    bool is_target;
    char lanes[LANES];
};

struct printer {
    FILE *stream;
    const struct profile *profile;
    const struct profile_code *code;
    const uint8_t *bytes;
    const struct hits *hits;
    bool in_colour;
    csh capstone;
    VECTOR(struct row) rows;
    struct profile_mark last_line;
};

static void set_colour(const struct printer *printer, const char *code)
{
    if (printer->in_colour)
        fprintf(printer->stream, "\033[%sm", code);
}

/* Our own decoder finds the instructions, so one that capstone does not know costs only itself. */
static void find_rows(struct printer *printer)
{
    size_t size = printer->code->byte_count;
    for (size_t offset = 0; offset < size;) {
        struct row row = {.offset = offset, .target = NO_ROW};
        row.is_valid = instruction_decode(&row.instruction, printer->bytes + offset, size - offset);
        if (!row.is_valid)
            row.instruction = (struct instruction){.length = 1};
        memset(row.lanes, ' ', sizeof row.lanes);
        vector_push(&printer->rows, row);
        offset += row.instruction.length;
    }
    vector_each (row, &printer->rows) {
        uint64_t target =
            row->offset + row->instruction.length + (uint64_t)(int64_t)row->instruction.distance;
        size_t after = vector_count_at_most(&printer->rows, target);
        bool jumps = row->instruction.flow == FLOW_BRANCH || row->instruction.flow == FLOW_JUMP;
        if (jumps && after && printer->rows.items[after - 1].offset == target) {
            row->target = (long)after - 1;
            printer->rows.items[after - 1].is_target = true;
        }
    }
}

struct jump {
    uint64_t length;
    size_t top;
};

/* Short jumps get the inner lanes. One that finds no free lane keeps just its two ends. */
static void draw_jumps(struct printer *printer)
{
    struct row *rows = printer->rows.items;
    VECTOR(struct jump) jumps = {0};
    for (long i = 0; i < (long)printer->rows.count; i++) {
        if (rows[i].target != NO_ROW && rows[i].target != i)
            vector_push(&jumps, (struct jump){(uint64_t)labs(rows[i].target - i),
                                              (size_t)SMALLER(i, rows[i].target)});
    }
    vector_sort(&jumps, compare_first_word);
    vector_each (jump, &jumps) {
        size_t bottom = jump->top + jump->length;
        for (size_t lane = LANES; lane-- > 0;) {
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

static void print_lanes(const struct printer *printer, const struct row *row, bool is_between)
{
    bool is_turning = false;
    set_colour(printer, "36");
    for (size_t lane = 0; lane < LANES; lane++) {
        char mark = row->lanes[lane];
        if (is_between)
            mark = (char)(mark == '|' || mark == '`' ? '|' : ' ');
        fputc(mark == ' ' && is_turning ? '-' : mark, printer->stream);
        is_turning |= mark == ',' || mark == '`';
    }
    fputs(is_between              ? "  "
          : row->is_target        ? "> "
          : row->target != NO_ROW ? "- "
                                  : "  ",
          printer->stream);
    set_colour(printer, "0");
}

static const struct profile_mark *find_mark(const struct printer *printer, const struct row *row,
                                            bool is_target, size_t *next)
{
    const struct profile_mark *found = NULL;
    for (; *next < printer->code->mark_count; ++*next) {
        const struct profile_mark *mark =
            &printer->profile->marks.items[printer->code->first_mark + *next];
        if ((mark->target != 0) != is_target)
            continue;
        if (mark->offset > row->offset)
            break;
        found = mark;
    }
    return found;
}

static void print_source_line(struct printer *printer, const struct row *row,
                              const struct profile_mark *mark)
{
    const struct profile *profile = printer->profile;
    const struct profile_position *position = &profile->positions.items[mark->position];
    bool is_same = mark->position ? mark->position == printer->last_line.position
                                  : mark->il_offset == NO_IL_OFFSET;
    printer->last_line = *mark;
    if (is_same || (mark->position && !position->line))
        return;
    fprintf(printer->stream, "%*s", 16, "");
    print_lanes(printer, row, true);
    set_colour(printer, "34");
    if (mark->position) {
        print_name(printer->stream, source_file_name(profile_string(profile, position->file)), 0);
        fprintf(printer->stream, ":%u%s", position->line, position->text ? "  " : "");
        print_name(printer->stream, profile_string(profile, position->text), 0);
    } else {
        fprintf(printer->stream, "IL_%04x", mark->il_offset);
    }
    set_colour(printer, "0");
    fputc('\n', printer->stream);
}

static void print_instruction(const struct printer *printer, const struct row *row)
{
    const uint8_t *bytes = printer->bytes + row->offset;
    uint64_t address = printer->code->address + row->offset;
    cs_insn *decoded = NULL;
    size_t count = row->is_valid ? cs_disasm(printer->capstone, bytes, row->instruction.length,
                                             address, 1, &decoded)
                                 : 0;
    fprintf(printer->stream, "%llx  ", (unsigned long long)address);
    if (count && decoded->size == row->instruction.length) {
        fprintf(printer->stream, *decoded->op_str ? "%-7s %s" : "%s%s", decoded->mnemonic,
                decoded->op_str);
    } else {
        fputs(".byte  ", printer->stream);
        for (size_t i = 0; i < row->instruction.length; i++)
            fprintf(printer->stream, " %02x", bytes[i]);
    }
    cs_free(decoded, count);
}

static const char *name_of_code(const struct profile *profile, uint32_t code)
{
    return profile_string(profile, profile->codes.items[code].name);
}

/* The samples show where a call really went, also one that is indirect or was patched later. */
static void print_callees(const struct printer *printer, const struct hit *hits, size_t count,
                          uint32_t target)
{
    const struct profile *profile = printer->profile;
    struct word_map by_name = {0};
    for (size_t i = 0; i < count; i++) {
        const struct profile_code *callee = &profile->codes.items[hits[i].callee];
        if (hits[i].callee && callee->kind != CODE_KERNEL)
            word_map_put(&by_name, callee->name,
                         word_map_get(&by_name, callee->name) + hits[i].samples);
    }
    bool is_stub = profile->codes.items[target].kind == CODE_STUB;
    if (target && (!is_stub || by_name.count == 0) &&
        !word_map_get(&by_name, profile->codes.items[target].name)) {
        fputs("  ; ", printer->stream);
        print_name(printer->stream, name_of_code(profile, target), 0);
    }
    for (size_t shown = 0; by_name.count && shown < CALLEES_SHOWN; shown++) {
        struct word_entry heaviest = {0};
        for (size_t i = 0; i < by_name.capacity; i++)
            heaviest = by_name.slots[i].value > heaviest.value ? by_name.slots[i] : heaviest;
        word_map_remove(&by_name, heaviest.key);
        fputs(shown ? ", " : "  ; ", printer->stream);
        print_name(printer->stream, profile_string(profile, (uint32_t)heaviest.key), 0);
        fprintf(printer->stream, " (%llu)", (unsigned long long)heaviest.value);
    }
    word_map_free(&by_name);
}

static void print_samples(const struct printer *printer, const struct hit *hits, size_t count)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < count; i++)
        samples += hits[i].callee ? 0 : hits[i].samples;
    double share = percent(samples, printer->hits->total);
    if (samples) {
        set_colour(printer, share >= 5 ? "1;31" : "32");
        fprintf(printer->stream, "%6.2f%% %7llu ", share, (unsigned long long)samples);
        set_colour(printer, "0");
    } else {
        fprintf(printer->stream, "%*s", 16, "");
    }
}

static void print_rows(struct printer *printer)
{
    size_t next_line = 0;
    size_t next_target = 0;
    size_t first_hit = 0;
    vector_each (row, &printer->rows) {
        const struct profile_mark *line = find_mark(printer, row, false, &next_line);
        const struct profile_mark *target = find_mark(printer, row, true, &next_target);
        size_t end =
            vector_count_at_most(&printer->hits->all, row->offset + row->instruction.length - 1);
        const struct hit *hits = end > first_hit ? &printer->hits->all.items[first_hit] : NULL;
        if (line)
            print_source_line(printer, row, line);
        print_samples(printer, hits, hits ? end - first_hit : 0);
        print_lanes(printer, row, false);
        print_instruction(printer, row);
        /* What runs above any other instruction is a signal's handler. */
        bool calls = hits && row->instruction.flow == FLOW_CALL;
        print_callees(printer, hits, calls ? end - first_hit : 0, target ? target->target : 0);
        fputc('\n', printer->stream);
        first_hit = end;
    }
}

void write_disassembly(FILE *stream, const struct profile *profile, const struct profile_code *code,
                       const struct hits *hits)
{
    struct printer printer = {.stream = stream,
                              .profile = profile,
                              .code = code,
                              .hits = hits,
                              .in_colour = wants_colour(stream)};
    if (code->byte_count == 0 || cs_open(CS_ARCH_X86, CS_MODE_64, &printer.capstone) != CS_ERR_OK) {
        fputs("The profile does not have this code's bytes.\n", stream);
        return;
    }
    printer.bytes = profile->bytes.items + code->first_byte;
    find_rows(&printer);
    draw_jumps(&printer);
    fprintf(stream, "%7s %7s\n", "Share", "Samples");
    print_rows(&printer);
    vector_free(&printer.rows);
    cs_close(&printer.capstone);
}
