#include "tools/space/native_aot.h"

#include "tools/arch/arch.h"

#define METHODS_SECTION "__managedcode"
#define HEADERS_SECTION "__modules"

enum {
    HEADER_SIGNATURE = 0x525452, /* "RTR" */
    TYPE_MAP_PART = 301,
    INVOKE_MAP_PART = 306,
    REFERENCES_PART = 308,
    METADATA_PART = 313,
    METHOD_LIST_PART = 327,
};

/* A row of the table that follows the header. */
struct part {
    uint32_t id, flags;
    uint64_t start, end;
};

bool native_aot_has_method_at(const struct elf_file *file, uint64_t address)
{
    GElf_Shdr section;
    return elf_section_named(file->elf, METHODS_SECTION, &section) &&
           address - section.sh_addr < section.sh_size;
}

/* Some linkers leave a pointer's value to its relocation. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
    struct cursor bytes = elf_file_bytes_at(file, address);
    uint64_t value = cursor_u64(&bytes);
    GElf_Shdr header;
    Elf_Scn *section = value ? NULL : elf_section_named(file->elf, ".rela.dyn", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Rela relocation;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        if (relocation.r_offset == address)
            return (uint64_t)relocation.r_addend;
    }
    return value;
}

static struct cursor find_part(const struct elf_file *file, uint64_t header_address, uint32_t id,
                               uint64_t *start)
{
    struct cursor header = elf_file_bytes_at(file, header_address);
    bool is_known = cursor_u32(&header) == HEADER_SIGNATURE;
    cursor_u64(&header); /* version and flags */
    unsigned count = cursor_u16(&header);
    is_known &= cursor_u8(&header) == sizeof(struct part);
    cursor_u8(&header);
    for (struct part part; is_known && count--;) {
        uint64_t row = header_address + header.at;
        cursor_copy(&header, &part, sizeof part);
        if (header.failed || part.id != id)
            continue;
        *start = pointer_at(file, row + offsetof(struct part, start));
        struct cursor bytes = elf_file_bytes_at(file, *start);
        return cursor_slice(&bytes, 0, pointer_at(file, row + offsetof(struct part, end)) - *start);
    }
    return (struct cursor){.failed = true};
}

/* Where the first jump or call leads, if at most `most` plain instructions precede it; or 0. */
static uint64_t target_of_stub(const struct elf_file *file, uint64_t address, unsigned most)
{
    const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
    struct cursor code = elf_file_bytes_at(file, address);
    struct instruction instruction = {.flow = FLOW_NEXT};
    size_t at = 0;
    for (unsigned i = 0; i <= most && instruction.flow == FLOW_NEXT; i++) {
        if (!arch || code.failed || at >= code.size ||
            !arch->decode(&instruction, code.data + at, code.size - at))
            return 0;
        at += instruction.length;
    }
    bool is_direct =
        instruction.flow == FLOW_JUMP || (instruction.flow == FLOW_CALL && instruction.distance);
    return is_direct ? address + at + (uint64_t)(int64_t)instruction.distance : 0;
}

/* Methods with equal code keep one copy, and each gets a jump to it for an address of its own. */
static uint64_t behind_jump(const struct elf_file *file, uint64_t address)
{
    uint64_t target =
        native_aot_has_method_at(file, address) ? 0 : target_of_stub(file, address, 0);
    return target ? target : address;
}

/* Reflection knows a method by the stub in front of it. Nothing is ever inlined into those. */
static void add_bodies(struct reflected_methods *methods, const struct elf_file *file)
{
    const unsigned longest_unboxing = 64; /* shared code has its arguments moved along by one */
    for (size_t i = methods->all.count; i--;) {
        struct native_method body = methods->all.items[i];
        body.address = behind_jump(file, body.address);
        if (body.takes_box)
            body.address = behind_jump(file, target_of_stub(file, body.address, longest_unboxing));
        if (body.address && body.address != methods->all.items[i].address)
            vector_push(&methods->all, body);
    }
    vector_sort(&methods->all, compare_first_word);
}

static void add_reflected_methods(struct native_aot *program, const struct elf_file *file,
                                  uint64_t header)
{
    uint64_t start;
    struct reflection_tables tables = {
        .metadata = program->metadata,
        .type_map = find_part(file, header, TYPE_MAP_PART, &start),
        .invoke_map = find_part(file, header, INVOKE_MAP_PART, &start),
    };
    tables.references = find_part(file, header, REFERENCES_PART, &tables.references_address);
    program->reflected = reflected_methods_read(&tables);
    add_bodies(&program->reflected, file);
}

struct native_aot *native_aot_open(const struct elf_file *file)
{
    GElf_Shdr headers;
    GElf_Shdr code;
    if (!elf_section_named(file->elf, METHODS_SECTION, &code) ||
        !elf_section_named(file->elf, HEADERS_SECTION, &headers))
        return NULL;
    struct native_aot *program = allocate(1, sizeof *program);
    uint64_t header = pointer_at(file, headers.sh_addr);
    uint64_t start = 0;
    program->metadata = find_part(file, header, METADATA_PART, &start);
    struct cursor list = find_part(file, header, METHOD_LIST_PART, &start);
    uint32_t count = cursor_u32(&list);
    for (struct native_method method = {0}; !list.failed && cursor_left(&list);) {
        native_method_next(&method, &list, start);
        list.failed |= method.address - code.sh_addr >= code.sh_size;
        vector_push(&program->methods, method);
    }
    if (list.failed || count != program->methods.count)
        program->methods.count = 0;
    vector_sort(&program->methods, compare_first_word);
    if (program->methods.count)
        add_reflected_methods(program, file, header);
    return program;
}

void native_aot_close(struct native_aot *program)
{
    if (!program)
        return;
    vector_free(&program->methods);
    vector_free(&program->reflected.all);
    free(program);
}

bool native_aot_name(const struct native_aot *program, uint64_t address, struct text *name,
                     struct text *assembly)
{
    size_t count = vector_count_at_most(&program->methods, address);
    const struct native_method *method =
        count && program->methods.items[count - 1].address == address
            ? &program->methods.items[count - 1]
            : reflected_method_at(&program->reflected, address);
    return method && native_method_name(method, program->metadata, name, assembly);
}

bool native_aot_is_runtime_symbol(const char *name)
{
    return starts_with(name, "WKS::") || starts_with(name, "SVR::") || starts_with(name, "Rh");
}

bool native_aot_is_collector_symbol(const char *name)
{
    return strstr(name, "::gc_heap::garbage_collect") || strstr(name, "::gc_heap::gc1");
}
