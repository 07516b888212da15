/* Text for CoreCLR, which takes UTF-16. */
#ifndef COMMON_DOTNET_WIDE_TEXT_H
#define COMMON_DOTNET_WIDE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Terminates it, cuts what does not fit, and returns its length. `capacity` is at least one. */
size_t utf16_from_utf8(uint16_t *wide, size_t capacity, const char *text);

#endif
