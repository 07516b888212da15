#include "tools/merge/lines/source_positions.h"

#include "common/dotnet/il_map.h"
#include "tools/merge/lines/inlined_frames.h"

/* What a managed method's lines are worked out from. */
struct managed_source {
    struct jitagent_offset *offsets; /* the holder's to free */
    uint32_t count;
    uint32_t token;
    struct symbol_file *symbols;
};

static struct managed_source managed_source_of(struct line_finder *finder, const struct site *site,
                                               uint32_t code)
{
    struct managed_source source = {0};
    const struct jit_code *jit = site->code;
    if (jit && jit->offset_count) {
        source.offsets = copy_bytes(jit->offsets, jit->offset_count * sizeof *jit->offsets);
        source.count = jit->offset_count;
        source.token = jit->token;
        if (jit->module && jit->token)
            source.symbols =
                managed_lines_open(&finder->managed_lines, jit->module->path, jit->module->guid);
    } else if (!jit && site->module->assembly) {
        const struct module_details *details = pointer_map_get(&finder->details, site->module->id);
        uint64_t method = word_map_get(&details->methods, code);
        if (method)
            source.offsets = ready_to_run_il_map(&site->module->assembly->code,
                                                 (uint32_t)(method >> 32) - 1, &source.count);
        source.token = (uint32_t)method;
        source.symbols = pointer_map_get(&details->method_symbols, code);
    }
    return source;
}

static uint32_t managed_position(struct line_finder *finder, const struct managed_source *source,
                                 uint32_t il_offset)
{
    char buffer[PATH_MAX];
    struct text file = text_over(buffer, sizeof buffer);
    uint32_t line = managed_lines_find(&finder->managed_lines, source->symbols, source->token,
                                       il_offset, &file);
    return line ? positions_add(&finder->positions, NULL, file.data, line, 0) : 0;
}

/* The DWARF of a Mono AOT image describes no lines. */
static struct native_lines *native_lines_of(struct line_finder *finder, const struct site *site)
{
    if (site->code || !site->module->elf || site->module->is_precompiled)
        return NULL;
    struct module_details *details = pointer_map_get(&finder->details, site->module->id);
    if (!details->opened_lines)
        details->lines = native_lines_open(site->module->elf);
    details->opened_lines = true;
    return details->lines;
}

/* Where the lines of a moved code are counted from is where it was loaded. */
static uint32_t logged_position(struct line_finder *finder, const struct jit_code *jit,
                                uint64_t offset)
{
    struct cursor lines = jit->lines;
    struct source_line best = {0};
    for (struct source_line line = {0}; source_line_next(&lines, &line);) {
        if (line.address <= jit->first_address + offset && line.address >= best.address)
            best = line;
    }
    return best.line ? positions_add(&finder->positions, NULL, best.file, best.line, 0) : 0;
}

void locate_frame(struct line_finder *finder, const struct site *site, struct profile_frame *frame)
{
    struct managed_source source = managed_source_of(finder, site, frame->code);
    frame->il_offset = il_offset_at(source.offsets, source.count, frame->offset);
    if (source.count)
        frame->position = managed_position(finder, &source, frame->il_offset);
    else if (site->code && has_inlined_frames(site->code))
        frame->position = inlined_frames_find(&finder->positions, site->code, frame->offset);
    else if (site->code)
        frame->position = logged_position(finder, site->code, frame->offset);
    else
        frame->position = native_lines_find(
            native_lines_of(finder, site), &finder->positions,
            finder->positions.profile->codes.items[frame->code].address + frame->offset);
    free(source.offsets);
}

static void add_mark(struct profile *profile, uint64_t offset, uint32_t position,
                     uint32_t il_offset)
{
    vector_push(&profile->marks, (struct profile_mark){(uint32_t)offset, position, il_offset, 0});
}

void mark_lines(struct line_finder *finder, const struct site *site, uint32_t code)
{
    struct profile *profile = finder->positions.profile;
    struct managed_source source = managed_source_of(finder, site, code);
    size_t count = il_map_sort(source.offsets, source.count);
    for (size_t i = 0; source.offsets && i < count; i++) {
        uint32_t il_offset = source.offsets[i].bytecode_offset;
        add_mark(profile, source.offsets[i].code_offset,
                 managed_position(finder, &source, il_offset), il_offset);
    }
    free(source.offsets);

    if (site->code && !count && has_inlined_frames(site->code)) {
        inlined_frames_mark(&finder->positions, site->code);
        return;
    }

    struct cursor logged = site->code && !count ? site->code->lines : (struct cursor){0};
    for (struct source_line line = {0}; site->code && source_line_next(&logged, &line);)
        add_mark(profile, line.address - site->code->first_address,
                 line.line ? positions_add(&finder->positions, NULL, line.file, line.line, 0) : 0,
                 NO_IL_OFFSET);

    struct native_lines *lines = native_lines_of(finder, site);
    uint64_t start = profile->codes.items[code].address;
    const void *row = NULL;
    for (uint64_t offset = 0; lines && offset < profile->codes.items[code].size; offset++) {
        uint32_t position =
            native_lines_find_start(lines, &finder->positions, start + offset, &row);
        if (position)
            add_mark(profile, offset, position, NO_IL_OFFSET);
    }
}
