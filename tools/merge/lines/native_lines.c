#include "tools/merge/lines/native_lines.h"

#include "tools/base/demangle.h"
#include "tools/base/files.h"

#include <dwarf.h>

enum {
    DEEPEST_SCOPE = 200
};

/* libdw finds a unit only through .debug_aranges, which clang leaves out, and a function only by
 * walking its whole unit. So both get a sorted index; a unit's is made when it is first hit. */
struct span {
    uint64_t start;
    uint64_t end;
    Dwarf_Die entry;
};

struct spans {
    VECTOR(struct span) sorted;
};

struct native_lines {
    struct spans units;
    struct word_map functions; /* from a unit's offset to its struct spans */
};

static void add_spans(struct spans *spans, Dwarf_Die *entry)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* The linker moves code that it discards to address 0. */
        if (start && start < end)
            vector_push(&spans->sorted, (struct span){start, end, *entry});
    }
}

static Dwarf_Die *find_span(const struct spans *spans, uint64_t address)
{
    size_t before = vector_count_at_most(&spans->sorted, address);
    struct span *span = before ? &spans->sorted.items[before - 1] : NULL;
    return span && address < span->end ? &span->entry : NULL;
}

struct native_lines *native_lines_open(struct elf_file *file)
{
    Dwarf *dwarf = elf_file_dwarf(file);
    if (!dwarf)
        return NULL;
    struct native_lines *lines = allocate(1, sizeof *lines);
    Dwarf_Die entry;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, NULL) == 0;) {
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_spans(&lines->units, &entry);
    }
    vector_sort(&lines->units.sorted, compare_first_word);
    return lines;
}

void native_lines_close(struct native_lines *lines)
{
    if (!lines)
        return;
    pointer_map_each (struct spans, functions, &lines->functions) {
        vector_free(&functions->sorted);
        free(functions);
    }
    word_map_free(&lines->functions);
    vector_free(&lines->units.sorted);
    free(lines);
}

static void collect_functions(struct spans *functions, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); end == 0 && depth < DEEPEST_SCOPE;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_spans(functions, &child);
        /* A lambda's function stands in a class inside the function that holds the lambda. */
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_lexical_block)
            collect_functions(functions, &child, depth + 1);
    }
}

static Dwarf_Die *find_function(struct native_lines *lines, Dwarf_Die *unit, uint64_t address)
{
    struct spans *functions = pointer_map_get(&lines->functions, dwarf_dieoffset(unit));
    if (!functions) {
        functions = allocate(1, sizeof *functions);
        collect_functions(functions, unit, 0);
        vector_sort(&functions->sorted, compare_first_word);
        pointer_map_put(&lines->functions, dwarf_dieoffset(unit), functions);
    }
    return find_span(functions, address);
}

/* Replaces `scope` with the function that is inlined into it at `address`, if there is one. */
static bool enter_inlined(Dwarf_Die *scope, uint64_t address, unsigned depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0 && depth < DEEPEST_SCOPE;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&child, address) != 1)
            continue;
        Dwarf_Die inner = child;
        if (tag == DW_TAG_inlined_subroutine || enter_inlined(&inner, address, depth + 1)) {
            *scope = inner;
            return true;
        }
    }
    return false;
}

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

static char *function_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    if (!name || name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        name = dwarf_diename(entry);
    return readable_symbol(name && *name ? name : "[unknown]");
}

/* A file's path may be relative to where its unit was compiled. */
static uint32_t add_position(struct positions *positions, Dwarf_Die *unit, const char *function,
                             const char *file, uint32_t line, uint32_t caller)
{
    Dwarf_Attribute attribute;
    const char *directory = file && file[0] != '/'
                                ? dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute))
                                : NULL;
    char *path = directory && directory[0] == '/' ? path_join(directory, file) : NULL;
    uint32_t position = positions_add(positions, function, path ? path : file, line, caller);
    free(path);
    return position;
}

uint32_t native_lines_find(struct native_lines *lines, struct positions *positions,
                           uint64_t address)
{
    Dwarf_Die *unit = lines ? find_span(&lines->units, address) : NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return 0;
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    Dwarf_Die *function = find_function(lines, unit, address);
    Dwarf_Die scope = function ? *function : *unit;
    char *inlined = NULL;
    uint32_t caller = 0;
    for (unsigned depth = 0; function && enter_inlined(&scope, address, depth); depth++) {
        const char *file =
            dwarf_filesrc(files, number_attribute(&scope, DW_AT_call_file), NULL, NULL);
        caller = add_position(positions, unit, inlined, file,
                              (uint32_t)number_attribute(&scope, DW_AT_call_line), caller);
        free(inlined);
        inlined = function_name(&scope);
    }
    uint32_t position = add_position(positions, unit, inlined, dwarf_linesrc(row, NULL, NULL),
                                     (uint32_t)line, caller);
    free(inlined);
    return position;
}

uint32_t native_lines_find_start(struct native_lines *lines, struct positions *positions,
                                 uint64_t address, const void **last_row)
{
    Dwarf_Die *unit = find_span(&lines->units, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
    int line = 0;
    if (!row || row == *last_row || dwarf_lineno(row, &line) != 0)
        return 0;
    *last_row = row;
    return add_position(positions, unit, NULL, dwarf_linesrc(row, NULL, NULL), (uint32_t)line, 0);
}
