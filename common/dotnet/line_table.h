/* Source lines worked out inside the host, for outputs that are read without our tools. */
#ifndef COMMON_DOTNET_LINE_TABLE_H
#define COMMON_DOTNET_LINE_TABLE_H

#include "agent/include/jitagent.h"

/* These may be called from any thread. A module's symbols are read when they are first needed. */
void line_table_add_module(const struct jitagent_module *module);
void line_table_remove_module(uint64_t id);

/* Logs the code with the lines that its module, token and offsets give. */
void line_table_load_code(struct jitagent_code code);

#endif
