/* CoreCLR's maps from machine code to IL, which the JIT and ReadyToRun images share. */
#ifndef MANAGED_IL_MAP_H
#define MANAGED_IL_MAP_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
