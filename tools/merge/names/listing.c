#include "tools/merge/names/listing.h"

#include "common/text.h"

enum {
    LARGEST_LISTING = 1 << 20,
    LONGEST_SOURCE_LINE = 300,
};

static void add_targets(const struct arch *arch, struct symbolizer *symbolizer,
                        const struct process *process, struct cursor code, uint64_t start)
{
    struct instruction instruction;
    for (size_t offset = 0; offset < code.size; offset += instruction.length) {
        if (!arch->decode(&instruction, code.data + offset, code.size - offset))
            continue;
        uint64_t target = offset + instruction.length + (uint64_t)(int64_t)instruction.distance;
        bool is_direct = instruction.flow >= FLOW_CALL && instruction.flow <= FLOW_JUMP;
        struct site site;
        if (!is_direct || target < code.size || !instruction.distance ||
            !process_find(process, start + target, &site))
            continue;
        struct profile_mark mark = {.offset = (uint32_t)offset,
                                    .target = symbolize_code(symbolizer, &site)};
        vector_push(&symbolizer->profile->marks, mark);
    }
}

static void add_listing(const struct arch *arch, struct symbolizer *symbolizer,
                        const struct process *process, const struct site *site, uint64_t address,
                        uint32_t frame)
{
    struct profile *profile = symbolizer->profile;
    uint32_t number = profile->frames.items[frame].code;
    uint32_t offset = profile->frames.items[frame].offset;
    uint64_t size = profile->codes.items[number].size;
    struct cursor all =
        site->code ? cursor_over(site->code->bytes, size) : mapped_file_cursor(&site->module->file);
    struct cursor bytes = cursor_slice(&all, site->offset - offset, size);
    if (profile->codes.items[number].byte_count || bytes.failed || size == 0 ||
        size > LARGEST_LISTING || profile->bytes.count > UINT32_MAX - LARGEST_LISTING)
        return;
    size_t first_mark = profile->marks.count;
    mark_lines(&symbolizer->lines, site, number);
    add_targets(arch, symbolizer, process, bytes, address - offset);
    struct profile_code *code = &profile->codes.items[number];
    code->first_byte = (uint32_t)profile->bytes.count;
    code->byte_count = (uint32_t)size;
    code->first_mark = (uint32_t)first_mark;
    code->mark_count = (uint32_t)(profile->marks.count - first_mark);
    vector_append(&profile->bytes, bytes.data, size);
}

void listing_add(const struct arch *arch, struct symbolizer *symbolizer,
                 const struct process *process, const struct site *site, uint64_t address,
                 uint32_t frame)
{
    struct profile *profile = symbolizer->profile;
    add_listing(arch, symbolizer, process, site, address, frame);
    while (profile->position_roots.count < profile->positions.count)
        vector_push(&profile->position_roots, process->container.root);
}

/* The paths come from the profiled program, and a profile gets passed on. */
static bool is_source_file(const char *path)
{
    static const char *const endings[] = {
        ".cs",  ".fs",  ".vb",  ".razor", ".cshtml", ".c",   ".h",   ".cc",   ".cpp",
        ".cxx", ".hh",  ".hpp", ".rs",    ".go",     ".S",   ".s",   ".java", ".js",
        ".mjs", ".cjs", ".jsx", ".ts",    ".mts",    ".cts", ".tsx", ".py"};
    for (size_t i = 0; path[0] == '/' && i < COUNT_OF(endings); i++) {
        if (ends_with(path, endings[i]))
            return true;
    }
    return false;
}

struct wanted_line {
    uint64_t file_and_line;
    uint32_t position;
};

static void add_text_from(struct profile *profile, const struct wanted_line *wanted, size_t count,
                          struct cursor source)
{
    const char *at = (const char *)source.data;
    const char *end = at + source.size;
    uint32_t line = 1;
    for (size_t i = 0; i < count; i++) {
        for (const char *next; line < (uint32_t)wanted[i].file_and_line; at = next + 1, line++) {
            if (!(next = memchr(at, '\n', (size_t)(end - at))))
                return;
        }
        char buffer[LONGEST_SOURCE_LINE];
        struct text text = text_over(buffer, sizeof buffer);
        for (const char *letter = at; letter < end && !strchr("\r\n", *letter) && !text.full;
             letter++) {
            if (text.length || (*letter != ' ' && *letter != '\t'))
                text_add_char(&text, (char)(*letter == '\t' ? ' ' : *letter));
        }
        profile->positions.items[wanted[i].position].text = profile_intern(profile, text.data);
    }
}

void listing_add_source_text(struct profile *profile, uint64_t wall_time)
{
    VECTOR(struct wanted_line) wanted = {0};
    for (uint32_t i = 1; i < profile->positions.count; i++) {
        const struct profile_position *position = &profile->positions.items[i];
        if (position->line)
            vector_push(&wanted,
                        (struct wanted_line){word_of_pair(position->file, position->line), i});
    }
    vector_sort(&wanted, compare_first_word);
    for (size_t first = 0, end; first < wanted.count; first = end) {
        uint32_t name = (uint32_t)(wanted.items[first].file_and_line >> 32);
        end = vector_count_at_most(&wanted, word_of_pair(name, UINT32_MAX));
        const struct root *root = NULL;
        for (size_t i = first; i < end && !root; i++) {
            if (wanted.items[i].position < profile->position_roots.count)
                root = profile->position_roots.items[wanted.items[i].position];
        }
        struct mapped_file file;
        struct rooted_path path = {root, profile_string(profile, name)};
        if (!is_source_file(path.inside) || !mapped_file_open_in(&file, path))
            continue;
        if (nanoseconds_of(file.status.st_mtim) <= wall_time)
            add_text_from(profile, wanted.items + first, end - first, mapped_file_cursor(&file));
        mapped_file_close(&file);
    }
    vector_free(&wanted);
}
