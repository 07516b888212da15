#include "common/dotnet/wide_text.h"

#include <stdbool.h>

size_t utf16_from_utf8(uint16_t *wide, size_t capacity, const char *text)
{
    size_t length = 0;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        unsigned more = (unsigned)(*at >= 0xc0) + (*at >= 0xe0) + (*at >= 0xf0);
        uint32_t point = *at++ & (more ? 0x3fu >> more : 0xffu);
        for (; more && (*at & 0xc0) == 0x80; more--)
            point = point << 6 | (*at++ & 0x3f);
        bool is_pair = point >= 0x10000;
        if (length + is_pair + 1 >= capacity)
            break;
        if (is_pair)
            wide[length++] = (uint16_t)(0xd800 | ((point - 0x10000) >> 10 & 0x3ff));
        wide[length++] = (uint16_t)(is_pair ? 0xdc00 | (point & 0x3ff) : point);
    }
    wide[length] = 0;
    return length;
}
