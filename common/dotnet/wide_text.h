/* Text for CoreCLR, which takes UTF-16. */
#ifndef COMMON_DOTNET_WIDE_TEXT_H
#define COMMON_DOTNET_WIDE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Terminates it, and cuts what does not fit. `capacity` is at least one. */
void utf16_from_utf8(uint16_t *wide, size_t capacity, const char *text);

#endif
