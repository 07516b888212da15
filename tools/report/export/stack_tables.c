#include "tools/report/export/stack_tables.h"

#include "tools/base/escape.h"
#include "tools/report/export/export.h"

// clang-format off
enum { ITEM_ID = 1 };
enum { LOCATION_MAPPING = 1, LOCATION_ADDRESS, LOCATION_LINE };
enum { FUNCTION_NAME = 1, FUNCTION_FILE = 3 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
// clang-format on

#define TRUNCATED_FRAME UINT64_MAX

static unsigned item_field(const struct stack_tables *tables, unsigned field)
{
    return field + tables->layout.has_ids;
}

/* Gives `key` the next number. */
static uint64_t begin_item(const struct stack_tables *tables, struct protobuf *item,
                           struct word_map *numbers, uint64_t key)
{
    uint64_t number = numbers->count + 1;
    word_map_put(numbers, key, number);
    if (tables->layout.has_ids)
        protobuf_add_number(item, ITEM_ID, number);
    return number;
}

/* A protocol buffer's strings have to be UTF-8, and pprof prints them on terminals. */
uint32_t stack_tables_string(struct stack_tables *tables, const char *text)
{
    char *safe = escape_for_terminal(text);
    uint32_t number = strings_intern(&tables->strings, safe);
    free(safe);
    return number;
}

uint64_t stack_tables_mapping(struct stack_tables *tables, uint32_t module, enum mapping_kind kind,
                              uint64_t address)
{
    uint64_t key = word_of_pair(module, kind);
    uint64_t number = word_map_get(&tables->mapping_numbers, key);
    if (!number) {
        vector_push(&tables->mappings, (struct table_mapping){module, kind, 0});
        word_map_put(&tables->mapping_numbers, key, number = tables->mappings.count);
    }
    struct table_mapping *mapping = &tables->mappings.items[number - 1];
    mapping->limit = LARGER(mapping->limit, address + (address < UINT64_MAX));
    return number;
}

uint32_t stack_tables_mapping_file(struct stack_tables *tables, const struct table_mapping *mapping)
{
    const struct profile *profile = tables->view->profile;
    const struct profile_module *module = &profile->modules.items[mapping->module];
    const char *path = profile_string(profile, module->path ? module->path : module->name);
    bool is_kernel_module =
        mapping->kind == MAPPING_OF_KERNEL && !module->path && *path && strcmp(path, "kernel") != 0;
    char *file = mapping->kind == MAPPING_OF_JIT
                     ? format_string("[jit%s%s]", *path ? ":" : "", base_name(path))
                 : is_kernel_module ? format_string("[kernel:%s]", path)
                                    : copy_string(*path ? path : "[unknown]");
    uint32_t number = stack_tables_string(tables, file);
    free(file);
    return number;
}

const char *stack_tables_build_id(const struct stack_tables *tables,
                                  const struct table_mapping *mapping)
{
    const struct profile *profile = tables->view->profile;
    return mapping->kind == MAPPING_OF_JIT
               ? ""
               : profile_string(profile, profile->modules.items[mapping->module].build_id);
}

/* It has no system name, or pprof would "demangle" it and drop the arguments of overloads. */
static uint64_t function_for(struct stack_tables *tables, const char *name, uint32_t file)
{
    uint32_t name_number = stack_tables_string(tables, name);
    uint64_t key = word_of_pair(name_number, file);
    uint64_t number = word_map_get(&tables->functions, key);
    if (number)
        return number;
    number = begin_item(tables, &tables->inner, &tables->functions, key);
    protobuf_add_number(&tables->inner, item_field(tables, FUNCTION_NAME), name_number);
    protobuf_add_number(&tables->inner, item_field(tables, FUNCTION_FILE),
                        stack_tables_string(tables, profile_string(tables->view->profile, file)));
    protobuf_add_part(&tables->message, tables->layout.function_field, &tables->inner);
    return number;
}

static void add_line(struct stack_tables *tables, const char *name, uint32_t file, uint32_t line)
{
    uint64_t function = function_for(tables, name, file);
    protobuf_add_number(&tables->inner, LINE_FUNCTION, function);
    protobuf_add_number(&tables->inner, LINE_NUMBER, line);
    protobuf_add_part(&tables->part, item_field(tables, LOCATION_LINE), &tables->inner);
}

static void add_address(struct stack_tables *tables, uint32_t module, enum mapping_kind kind,
                        uint64_t address)
{
    protobuf_add_number(&tables->part, item_field(tables, LOCATION_MAPPING),
                        stack_tables_mapping(tables, module, kind, address));
    protobuf_add_number(&tables->part, item_field(tables, LOCATION_ADDRESS), address);
}

static void describe_frame(struct stack_tables *tables, const struct profile_frame *frame)
{
    const struct profile *profile = tables->view->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    bool is_jit = code->load_time || (!code->module && code->flags & CODE_IS_MANAGED);
    enum mapping_kind kind = code->kind == CODE_KERNEL ? MAPPING_OF_KERNEL
                             : is_jit                  ? MAPPING_OF_JIT
                                                       : MAPPING_OF_FILE;
    add_address(tables, code->module, kind, code->address + frame->offset);
    for (const struct profile_position *position = export_position(tables->view, frame); position;
         position = export_caller(profile, position)) {
        char *name = export_function_name(tables->view, code, position);
        add_line(tables, name, position->file, position->line);
        free(name);
    }
}

static uint64_t location_for(struct stack_tables *tables, uint64_t frame)
{
    uint64_t number = word_map_get(&tables->locations, frame);
    if (number)
        return number;
    number = begin_item(tables, &tables->part, &tables->locations, frame);
    if (frame == TRUNCATED_FRAME) {
        add_address(tables, 0, MAPPING_OF_FILE, 0);
        add_line(tables, TRUNCATED_NAME, 0, 0);
    } else {
        describe_frame(tables, &tables->view->profile->frames.items[frame]);
    }
    protobuf_add_part(&tables->message, tables->layout.location_field, &tables->part);
    return number;
}

void stack_tables_pack(struct stack_tables *tables, const struct profile_sample *sample,
                       struct protobuf *packed)
{
    const struct profile *profile = tables->view->profile;
    const struct tree_node *nodes = profile->stacks.nodes.items;
    for (uint32_t node = sample->stack; node; node = nodes[node].parent)
        protobuf_pack(packed, location_for(tables, nodes[node].label));
    if (profile_lacks_cut_mark(profile, sample->end))
        protobuf_pack(packed, location_for(tables, TRUNCATED_FRAME));
}

struct protobuf stack_tables_finish(struct stack_tables *tables, unsigned string_field)
{
    for (uint32_t i = 0; i < strings_count(&tables->strings); i++)
        protobuf_add_string(&tables->message, string_field, strings_at(&tables->strings, i));
    strings_free(&tables->strings);
    vector_free(&tables->mappings);
    word_map_free(&tables->mapping_numbers);
    word_map_free(&tables->locations);
    word_map_free(&tables->functions);
    protobuf_free(&tables->part);
    protobuf_free(&tables->inner);
    return tables->message;
}
