/* The tables of strings, functions, locations and mappings that stacks refer to. pprof has them,
 * and OTLP took them over with other numbers for their fields. Items count from 1. */
#ifndef TOOLS_REPORT_EXPORT_STACK_TABLES_H
#define TOOLS_REPORT_EXPORT_STACK_TABLES_H

#include "tools/formats/protobuf.h"
#include "tools/report/view.h"

struct stack_table_fields {
    unsigned location_field, function_field;
    bool has_ids; /* an item begins with its number, which moves its other fields up by one */
};

/* A profile keeps addresses in their file, so every mapping starts at 0. */
enum mapping_kind {
    MAPPING_OF_FILE,
    MAPPING_OF_JIT, /* its addresses are those of the process */
    MAPPING_OF_KERNEL,
};

struct table_mapping {
    uint32_t module;
    enum mapping_kind kind;
    uint64_t limit;
};

/* Set the first two, and zero the rest. */
struct stack_tables {
    const struct view *view; /* of which only the profile and the options are used */
    struct stack_table_fields layout;
    struct protobuf message; /* gets each location and function when it is first needed */
    struct strings strings;
    VECTOR(struct table_mapping) mappings;
    struct word_map mapping_numbers, locations, functions;
    struct protobuf part, inner;
};

uint32_t stack_tables_string(struct stack_tables *tables, const char *text);

/* Packs the locations of the sample's stack, leaf first. */
void stack_tables_pack(struct stack_tables *tables, const struct profile_sample *sample,
                       struct protobuf *packed);

uint64_t stack_tables_mapping(struct stack_tables *tables, uint32_t module, enum mapping_kind kind,
                              uint64_t address);

/* The string for its file, and its build id or "". */
uint32_t stack_tables_mapping_file(struct stack_tables *tables,
                                   const struct table_mapping *mapping);
const char *stack_tables_build_id(const struct stack_tables *tables,
                                  const struct table_mapping *mapping);

/* Adds the strings as that field, frees the tables, and returns their message. */
struct protobuf stack_tables_finish(struct stack_tables *tables, unsigned string_field);

#endif
