#include "tools/report/annotate/disassembly.h"

#include "tools/report/annotate/instructions.h"
#include "tools/report/inlining.h"
#include "tools/report/terminal/names.h"

enum {
    CALLEES_SHOWN = 3
};

struct printer {
    FILE *stream;
    const struct profile *profile;
    const struct hits *hits;
    bool in_colour;
    size_t room; /* for the name of a callee */
};

static int weight_width(const struct hits *hits)
{
    return strcmp(hits->unit.name, "samples") == 0 ? 7 : 13;
}

static void set_colour(const struct printer *printer, const char *code)
{
    if (printer->in_colour)
        fprintf(printer->stream, "\033[%sm", code);
}

static void print_lanes(const struct printer *printer, const char *lanes, bool is_between)
{
    set_colour(printer, "36");
    for (; *lanes; lanes++)
        fputc(!is_between ? *lanes : *lanes == '|' || *lanes == '`' ? '|' : ' ', printer->stream);
    fputc(' ', printer->stream);
    set_colour(printer, "0");
}

static void print_source_line(const struct printer *printer, const struct instruction_row *row)
{
    const struct profile *profile = printer->profile;
    const struct profile_position *position = &profile->positions.items[row->line->position];
    fprintf(printer->stream, "%*s", 9 + weight_width(printer->hits), "");
    print_lanes(printer, row->lanes, true);
    set_colour(printer, "34");
    if (position->caller) {
        fputs("inlined ", printer->stream);
        print_name(printer->stream, profile_string(profile, position->function), printer->room);
        fputs(position->line ? "  " : "", printer->stream);
    }
    if (position->line) {
        print_name(printer->stream, source_file_name(profile_string(profile, position->file)), 0);
        fprintf(printer->stream, ":%u%s", position->line, position->text ? "  " : "");
        print_name(printer->stream, profile_string(profile, position->text), 0);
    } else if (!position->caller) {
        fprintf(printer->stream, "IL_%04x", row->line->il_offset);
    }
    set_colour(printer, "0");
    fputc('\n', printer->stream);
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
        print_name(printer->stream, name_of_code(profile, target), printer->room);
    }
    for (size_t shown = 0; by_name.count && shown < CALLEES_SHOWN; shown++) {
        struct word_entry heaviest = {0};
        for (size_t i = 0; i < by_name.capacity; i++)
            heaviest = by_name.slots[i].value > heaviest.value ? by_name.slots[i] : heaviest;
        word_map_remove(&by_name, heaviest.key);
        fputs(shown ? ", " : "  ; ", printer->stream);
        print_name(printer->stream, profile_string(profile, (uint32_t)heaviest.key), printer->room);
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
    int width = weight_width(printer->hits);
    if (samples) {
        set_colour(printer, share >= 5 ? "1;31" : "32");
        fprintf(printer->stream, "%6.2f%% %*llu ", share, width, (unsigned long long)samples);
        set_colour(printer, "0");
    } else {
        fprintf(printer->stream, "%*s", 9 + width, "");
    }
}

static void print_rows(const struct printer *printer, const struct instructions *all)
{
    size_t first_hit = 0;
    vector_each (row, &all->rows) {
        size_t end =
            vector_count_at_most(&printer->hits->all, row->offset + row->instruction.length - 1);
        const struct hit *hits = end > first_hit ? &printer->hits->all.items[first_hit] : NULL;
        if (row->line)
            print_source_line(printer, row);
        print_samples(printer, hits, hits ? end - first_hit : 0);
        print_lanes(printer, row->lanes, false);
        char text[LONGEST_INSTRUCTION_TEXT];
        instructions_spell(all, row, NULL, text);
        uint64_t address = all->code->address + row->offset;
        fprintf(printer->stream, "%llx  %s", (unsigned long long)address, text);
        /* What runs above any other instruction is a signal's handler. */
        bool calls = hits && row->instruction.flow == FLOW_CALL;
        print_callees(printer, hits, calls ? end - first_hit : 0, row->callee);
        fputc('\n', printer->stream);
        first_hit = end;
    }
}

static void print_unplaced(FILE *stream, const struct profile *profile,
                           const struct profile_code *code)
{
    struct word_map shown = {0};
    for (uint32_t i = 0; i < code->mark_count; i++) {
        uint32_t name = inlining_unplaced(profile, code, i);
        if (!name || word_map_get(&shown, name))
            continue;
        fputs(shown.count ? "  " : "Inlined at places that the runtime does not tell:\n  ", stream);
        print_name(stream, profile_string(profile, name), 0);
        fputc('\n', stream);
        word_map_put(&shown, name, true);
    }
    fputs(shown.count ? "\n" : "", stream);
    word_map_free(&shown);
}

void write_disassembly(FILE *stream, const struct profile *profile, const struct profile_code *code,
                       const struct hits *hits)
{
    struct instructions all;
    if (!instructions_open(&all, profile, code)) {
        fputs("The profile does not have this code's bytes.\n", stream);
        return;
    }
    print_unplaced(stream, profile, code);
    fprintf(stream, "%7s %*s\n", "Share", weight_width(hits), hits->unit.heading);
    const size_t columns_of_a_call = 72;
    size_t room = room_after(terminal_width(stream), columns_of_a_call);
    print_rows(&(struct printer){stream, profile, hits, wants_colour(stream), room}, &all);
    instructions_close(&all);
}
