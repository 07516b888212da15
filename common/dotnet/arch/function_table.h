/* The RuntimeFunctions of a ReadyToRun image, whose entries differ between architectures. */
#ifndef COMMON_DOTNET_ARCH_FUNCTION_TABLE_H
#define COMMON_DOTNET_ARCH_FUNCTION_TABLE_H

#include "common/cursor.h"

struct function_table {
    struct cursor entries;
    uint32_t count;
    bool states_ends; /* otherwise the unwind data has each function's length */
};

struct function_entry {
    uint32_t start;
    uint32_t end;
    uint32_t length_at; /* if not 0, the RVA of the word to give to `function_length` */
};

/* `machine` is that of the PE header. */
struct function_table function_table_over(struct cursor entries, uint16_t machine);
struct function_entry function_table_entry(const struct function_table *table, uint32_t index);
uint32_t function_length(uint32_t unwind_header);

#endif
