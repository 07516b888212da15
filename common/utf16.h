/* The text of .NET's interfaces and events. */
#ifndef COMMON_UTF16_H
#define COMMON_UTF16_H

#include "common/cursor.h"
#include "common/text.h"

/* Adds a terminated UTF-16 string as UTF-8, and steps over it. */
static inline void text_add_utf16(struct text *text, struct cursor *utf16)
{
    for (uint32_t point; (point = cursor_u16(utf16)) != 0;) {
        struct cursor ahead = *utf16;
        uint32_t low = cursor_u16(&ahead);
        if ((point & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
            *utf16 = ahead;
        } else if ((point & 0xf800) == 0xd800) {
            point = 0xfffd;
        }
        static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
        unsigned more = (unsigned)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        text_add_char(text, (char)(leads[more] | point >> 6 * more));
        while (more--)
            text_add_char(text, (char)(0x80 | (point >> 6 * more & 0x3f)));
    }
}

#endif
