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

static struct inlined_frames inlined_frames_of(struct line_finder *finder, const struct site *site)
{
    return inlined_frames_open(&finder->positions, &finder->managed_lines, site->map, site->code);
}

/* Not all code begins a span, so one holds only until the code's own function goes on to another
 * statement, or to code that has none. */
static uint32_t position_within(struct inlined_frames *inlined, struct jitagent_span span,
                                bool is_same_statement, uint32_t own)
{
    return inlined->definitions.size && is_same_statement
               ? inlined_frames_position(inlined, span.frame, own)
               : own;
}

void locate_frame(struct line_finder *finder, const struct site *site, struct profile_frame *frame)
{
    struct managed_source source = managed_source_of(finder, site, frame->code);
    struct inlined_frames inlined = inlined_frames_of(finder, site);
    struct jitagent_span span = inlined_frames_span_at(&inlined, frame->offset);
    frame->il_offset = il_offset_at(source.offsets, source.count, frame->offset);
    if (source.count)
        frame->position = position_within(
            &inlined, span,
            span.frame != JITAGENT_NO_FRAME &&
                il_offset_at(source.offsets, source.count, span.code_offset) == frame->il_offset,
            managed_position(finder, &source, frame->il_offset));
    else if (inlined.spans.size)
        frame->position = inlined_frames_position(&inlined, span.frame, 0);
    else if (site->code)
        frame->position = logged_position(finder, site->code, frame->offset);
    else
        frame->position = native_lines_find(
            native_lines_of(finder, site), &finder->positions,
            finder->positions.profile->codes.items[frame->code].address + frame->offset);
    inlined_frames_close(&inlined);
    free(source.offsets);
}

static void add_mark(struct profile *profile, uint64_t offset, uint32_t position,
                     uint32_t il_offset)
{
    vector_push(&profile->marks, (struct profile_mark){(uint32_t)offset, position, il_offset, 0});
}

/* Goes through the IL map and the spans together. */
static void mark_managed_lines(struct line_finder *finder, struct managed_source *source,
                               struct inlined_frames *inlined)
{
    size_t count = il_map_sort(source->offsets, source->count);
    struct cursor spans = inlined->spans;
    struct jitagent_span span = {0, JITAGENT_NO_FRAME};
    uint32_t il_offset = NO_IL_OFFSET;
    uint32_t il_offset_of_span = NO_IL_OFFSET;
    uint32_t own = 0;
    for (size_t i = 0; i < count || cursor_left(&spans) >= sizeof span;) {
        struct cursor ahead = spans;
        uint64_t next_span = cursor_left(&ahead) >= sizeof span ? cursor_u32(&ahead) : UINT64_MAX;
        uint64_t offset = next_span;
        if (i < count && source->offsets[i].code_offset <= next_span) {
            offset = source->offsets[i].code_offset;
            il_offset = source->offsets[i++].bytecode_offset;
            own = managed_position(finder, source, il_offset);
        }
        if (offset == next_span) {
            cursor_copy(&spans, &span, sizeof span);
            il_offset_of_span = il_offset;
        }
        add_mark(finder->positions.profile, offset,
                 position_within(inlined, span, il_offset == il_offset_of_span, own), il_offset);
    }
}

static void mark_logged_lines(struct line_finder *finder, const struct jit_code *jit)
{
    struct cursor logged = jit->lines;
    for (struct source_line line = {0}; source_line_next(&logged, &line);)
        add_mark(finder->positions.profile, line.address - jit->first_address,
                 line.line ? positions_add(&finder->positions, NULL, line.file, line.line, 0) : 0,
                 NO_IL_OFFSET);
}

static void mark_native_lines(struct line_finder *finder, const struct site *site, uint32_t code)
{
    struct profile *profile = finder->positions.profile;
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

/* The table is by definition, so it does not tell what one instance of a generic method has. */
static void mark_precompiled_inlining(struct line_finder *finder, const struct site *site,
                                      uint32_t code)
{
    struct module_details *details = pointer_map_get(&finder->details, site->module->id);
    uint64_t method = word_map_get(&details->methods, code);
    struct assembly *assembly = site->module->assembly;
    if (method && ready_to_run_is_plain(&assembly->code, (uint32_t)(method >> 32) - 1))
        precompiled_inlining_mark(&details->inlining, &finder->positions, assembly,
                                  (uint32_t)method,
                                  finder->positions.profile->codes.items[code].size);
}

void mark_lines(struct line_finder *finder, const struct site *site, uint32_t code)
{
    struct managed_source source = managed_source_of(finder, site, code);
    struct inlined_frames inlined = inlined_frames_of(finder, site);
    if (source.count)
        mark_managed_lines(finder, &source, &inlined);
    else if (inlined.spans.size)
        inlined_frames_mark(&inlined, site->code->size);
    else if (site->code)
        mark_logged_lines(finder, site->code);
    else
        mark_native_lines(finder, site, code);
    if (site->code)
        inlined_frames_mark_unplaced(&inlined, site->code->size);
    else if (site->module->assembly)
        mark_precompiled_inlining(finder, site, code);
    inlined_frames_close(&inlined);
    free(source.offsets);
}
