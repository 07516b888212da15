#include "tools/record/glue/dotnet_helpers.h"

#include "common/text.h"
#include "tools/unwind/running_code.h"

#define NAME_PREFIX "CORINFO_HELP_"
#define FIRST_NAME NAME_PREFIX "UNDEF"
#define WRITE_BARRIER_NAME NAME_PREFIX "ASSIGN_REF"

enum {
    FIXED_ARRAY = 6,
    CHOSEN_ARRAY = 7,
    FEWEST_HELPERS = 100,
    MOST_HELPERS = 512,
    /* On arm64 the later helpers for references enter the barrier further up. */
    FARTHEST_BARRIER_ENTRY = 128,
};

struct library {
    struct module *module;
    uint64_t bias;
};

static struct library find_library(const struct process *process, enum module_role role)
{
    for (const struct range *range = range_map_first_ending_after(&process->mappings, 0); range;
         range = range_map_first_ending_after(&process->mappings, range->end)) {
        struct module *module = range->value;
        /* Its first page may begin before the segment, and its last end after it. */
        uint64_t middle = range->start + (range->end - range->start) / 2;
        uint64_t address;
        if (module->role == role && module->runtime == process->runtime && module_open(module) &&
            module->elf && elf_file_address_of_offset(module->elf, middle - range->extra, &address))
            return (struct library){module, middle - address};
    }
    return (struct library){0};
}

/* The array of names is a run of relocations. */
static void read_names(struct helpers *helpers, const struct elf_file *compiler)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(compiler->elf, ".rela.dyn", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Rela relocation;
    uint64_t next_slot = 0;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        struct cursor bytes = elf_file_bytes_at(compiler, (uint64_t)relocation.r_addend);
        const char *name = cursor_peek(&bytes) == *NAME_PREFIX ? cursor_string(&bytes) : NULL;
        bool is_helper = name && starts_with(name, NAME_PREFIX);
        if (next_slot && (!is_helper || relocation.r_offset != next_slot))
            return;
        if (!next_slot && (!is_helper || strcmp(name, FIRST_NAME) != 0))
            continue;
        vector_push(&helpers->all, (struct helper){.name = name});
        next_slot = relocation.r_offset + sizeof(uint64_t);
    }
}

static bool read_words(const struct process *process, uint64_t address, uint64_t *words,
                       size_t count)
{
    return running_code_read(process, address, words, count * sizeof *words) ==
           count * sizeof *words;
}

static bool is_in_file(struct library library, uint64_t address)
{
    return !elf_file_bytes_at(library.module->elf, address - library.bias).failed;
}

static bool read_addresses(struct helpers *helpers, const struct process *process,
                           struct library runtime)
{
    uint64_t table = elf_file_export_address(runtime.module->elf, process->runtime->helper_table);
    size_t count = helpers->all.count;
    uint64_t arrays[CHOSEN_ARRAY + 1];
    uint64_t fixed[MOST_HELPERS];
    if (!table || count < FEWEST_HELPERS || count > MOST_HELPERS ||
        !read_words(process, runtime.bias + table, arrays, COUNT_OF(arrays)) ||
        !read_words(process, arrays[FIXED_ARRAY], fixed, count) || fixed[0])
        return false;
    uint64_t chosen = 0;
    bool has_chosen_barrier = false;
    for (size_t i = 1; i < count; i++) {
        uint64_t address = fixed[i];
        bool is_chosen = address == chosen + 1;
        if (is_chosen ? !read_words(process, arrays[CHOSEN_ARRAY] + chosen++ * sizeof address,
                                    &address, 1)
                      : address && !is_in_file(runtime, address))
            return false;
        bool is_barrier = strcmp(helpers->all.items[i].name, WRITE_BARRIER_NAME) == 0;
        has_chosen_barrier |= is_barrier && is_chosen;
        if (is_in_file(runtime, address))
            helpers->all.items[i].address = address - runtime.bias;
        else if (is_barrier || helpers->write_barrier - address < FARTHEST_BARRIER_ENTRY)
            helpers->write_barrier = address;
    }
    return has_chosen_barrier;
}

struct helpers dotnet_helpers_read(const struct process *process)
{
    struct library runtime = find_library(process, ROLE_RUNTIME);
    struct library compiler = find_library(process, ROLE_COMPILER);
    struct helpers helpers = {.runtime = runtime.module};
    if (!runtime.module)
        return helpers;
    /* A single-file app has both in one file. */
    read_names(&helpers, (compiler.module ? compiler : runtime).module->elf);
    if (read_addresses(&helpers, process, runtime))
        return helpers;
    bool lacks_compiler = !compiler.module && !helpers.all.count;
    vector_free(&helpers.all);
    return (struct helpers){.lacks_compiler = lacks_compiler};
}
