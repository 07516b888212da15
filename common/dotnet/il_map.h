/* Maps from machine code to IL. The marks are CoreCLR's, for JIT and ReadyToRun code alike. */
#ifndef COMMON_DOTNET_IL_MAP_H
#define COMMON_DOTNET_IL_MAP_H

#include "agent/include/jitagent.h"

#include <stdbool.h>

enum {
    IL_NO_MAPPING = -1,
    IL_PROLOGUE = -2,
    IL_EPILOGUE = -3,
};

/* Gives a plain IL offset, or UINT32_MAX for code that has none. False means that the entry is to
 * be left out, because an epilogue belongs to the statement before it. */
static inline bool il_map_translate(uint32_t code_offset, int32_t il_offset, uint32_t *plain)
{
    bool starts_method = il_offset == IL_PROLOGUE && code_offset == 0;
    *plain = starts_method ? 0 : il_offset < 0 ? UINT32_MAX : (uint32_t)il_offset;
    return il_offset != IL_EPILOGUE;
}

/* Leaves one entry for each code offset, in rising order, and returns how many that is. */
size_t il_map_sort(struct jitagent_offset *offsets, size_t count);

#endif
