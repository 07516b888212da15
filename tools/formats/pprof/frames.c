#include "tools/formats/pprof/frames.h"

#include "common/runtimes.h"
#include "common/text.h"
#include "tools/base/demangle.h"
#include "tools/base/patterns.h"

#include <inttypes.h>

struct mapping {
    uint64_t bias; /* an address less its offset in the file */
    enum code_kind kind;
};

struct function {
    uint32_t name, file;
};

struct line {
    struct function function;
    uint32_t number;
};

struct reader {
    struct profile *profile;
    struct pprof_message *message;
    VECTOR(struct mapping) mappings;
    VECTOR(struct function) functions;
    VECTOR(struct line) lines; /* of one location, innermost first */
    struct word_map codes;     /* by name and module */
};

static enum code_kind kind_of_native_file(const char *name)
{
    for (const struct runtime *runtime = runtimes; runtime < runtimes + runtime_count; runtime++) {
        if (MATCHES_ANY(runtime->runtime_files, name) || MATCHES_ANY(runtime->support_files, name))
            return CODE_RUNTIME;
        if (MATCHES_ANY(runtime->compiler_files, name))
            return CODE_JIT_COMPILER;
    }
    return CODE_NATIVE;
}

static enum code_kind kind_of_file(const char *file)
{
    if (starts_with(file, "[kernel") || strcmp(file, "kernel") == 0 || ends_with(file, ".ko") ||
        starts_with(base_name(file), "vmlinu"))
        return CODE_KERNEL;
    if (starts_with(file, "[jit") || strcmp(file, "//anon") == 0)
        return CODE_OTHER_JIT;
    if (ends_with(file, ".dll") || ends_with(file, ".exe"))
        return CODE_PRECOMPILED;
    return *file && strcmp(file, "[unknown]") != 0 ? kind_of_native_file(base_name(file))
                                                   : CODE_UNKNOWN;
}

/* Our own export has compiled code in "[jit:app.dll]". */
static void add_mapping(struct reader *reader, struct cursor part)
{
    struct profile *profile = reader->profile;
    struct pprof_numbers numbers = pprof_numbers(reader->message, part);
    const char *file = pprof_string(reader->message, numbers.of[MAPPING_FILE]);
    enum code_kind kind = kind_of_file(file);
    struct profile_module module = {0};
    if (starts_with(file, "[jit:")) {
        char *name = format_string("%.*s", (int)strcspn(file + 5, "]"), file + 5);
        module.name = profile_intern(profile, name);
        free(name);
    } else if (kind != CODE_OTHER_JIT && kind != CODE_UNKNOWN) {
        module.name = profile_intern(profile, base_name(file));
        module.path = profile_intern(profile, file);
        module.build_id =
            profile_intern(profile, pprof_string(reader->message, numbers.of[MAPPING_BUILD_ID]));
    }
    vector_push(&profile->modules, module);
    vector_push(&reader->mappings,
                (struct mapping){numbers.of[MAPPING_START] - numbers.of[MAPPING_OFFSET], kind});
}

static void add_function(struct reader *reader, struct cursor part)
{
    struct pprof_numbers numbers = pprof_numbers(reader->message, part);
    const char *name = pprof_string(reader->message, numbers.of[FUNCTION_NAME]);
    const char *symbol = pprof_string(reader->message, numbers.of[FUNCTION_SYSTEM_NAME]);
    name = *name ? name : symbol;
    char *readable = starts_with(name, "_Z") ? readable_symbol(name) : copy_string(name);
    struct function function = {
        profile_intern(reader->profile, readable),
        profile_intern(reader->profile, pprof_string(reader->message, numbers.of[FUNCTION_FILE]))};
    vector_push(&reader->functions, function);
    free(readable);
}

static void read_lines(struct reader *reader, struct cursor location)
{
    reader->lines.count = 0;
    for (struct cursor part; pprof_next_part(&location, LOCATION_LINE, &part);) {
        struct pprof_numbers numbers = pprof_numbers(reader->message, part);
        uint64_t id = numbers.of[LINE_FUNCTION];
        size_t function = id ? pprof_find(reader->message, &reader->message->functions, id) : 0;
        uint64_t number = numbers.of[LINE_NUMBER];
        struct line line = {reader->functions.items[function],
                            number <= INT32_MAX ? (uint32_t)number : 0};
        if (line.function.name)
            vector_push(&reader->lines, line);
    }
}

static uint32_t name_by_address(struct reader *reader, uint32_t module, uint64_t address)
{
    struct profile *profile = reader->profile;
    const char *file = profile_string(profile, profile->modules.items[module].name);
    char *text = *file ? format_string("[%s+0x%" PRIx64 "]", file,
                                       address - reader->mappings.items[module].bias)
                       : copy_string("[unknown]");
    uint32_t name = profile_intern(profile, text);
    free(text);
    return name;
}

static uint32_t code_for(struct reader *reader, uint32_t name, uint32_t module)
{
    struct profile *profile = reader->profile;
    uint32_t number = (uint32_t)word_map_get(&reader->codes, word_of_pair(name, module));
    if (number)
        return number;
    const char *text = profile_string(profile, name);
    unsigned kind =
        strcmp(text, UNSAMPLED_NAME) == 0 ? CODE_UNSAMPLED : reader->mappings.items[module].kind;
    bool is_unnamed = *text == '[' && (strstr(text, "+0x") || strcmp(text, "[unknown]") == 0);
    bool is_managed = kind == CODE_OTHER_JIT || kind == CODE_PRECOMPILED;
    vector_push(&profile->codes,
                (struct profile_code){.load_time = kind == CODE_OTHER_JIT,
                                      .name = name,
                                      .module = profile->modules.items[module].name ? module : 0,
                                      .kind = (uint16_t)kind,
                                      .flags = CODE_SHOWS_INLINED |
                                               (is_unnamed ? CODE_IS_UNNAMED : 0) |
                                               (is_managed ? CODE_IS_MANAGED : 0)});
    word_map_put(&reader->codes, word_of_pair(name, module), profile->codes.count - 1);
    return (uint32_t)profile->codes.count - 1;
}

static uint32_t add_positions(struct reader *reader)
{
    uint32_t caller = 0;
    for (size_t i = reader->lines.count; i-- > 0;) {
        const struct line *line = &reader->lines.items[i];
        vector_push(&reader->profile->positions,
                    (struct profile_position){.function = caller ? line->function.name : 0,
                                              .file = line->function.file,
                                              .line = line->number,
                                              .caller = caller});
        caller = (uint32_t)reader->profile->positions.count - 1;
    }
    return caller;
}

static void add_location(struct reader *reader, struct cursor part)
{
    struct pprof_numbers numbers = pprof_numbers(reader->message, part);
    /* Several producers give the id of a mapping that they do not list. */
    uint32_t module =
        (uint32_t)word_map_get(&reader->message->mappings.by_id, numbers.of[LOCATION_MAPPING]);
    read_lines(reader, part);
    size_t depth = reader->lines.count;
    uint32_t code = code_for(reader,
                             depth ? reader->lines.items[depth - 1].function.name
                                   : name_by_address(reader, module, numbers.of[LOCATION_ADDRESS]),
                             module);
    struct profile_frame frame = {code, 0, add_positions(reader), NO_IL_OFFSET};
    vector_push(&reader->profile->frames, frame);
}

void pprof_add_frames(struct profile *profile, struct pprof_message *message)
{
    struct reader reader = {.profile = profile, .message = message};
    vector_push(&reader.mappings, (struct mapping){0});
    vector_push(&reader.functions, (struct function){0});
    vector_each (part, &message->mappings.list)
        add_mapping(&reader, *part);
    vector_each (part, &message->functions.list)
        add_function(&reader, *part);
    vector_each (part, &message->locations.list)
        add_location(&reader, *part);
    vector_free(&reader.mappings);
    vector_free(&reader.functions);
    vector_free(&reader.lines);
    word_map_free(&reader.codes);
}
