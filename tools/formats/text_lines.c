#include "tools/formats/text_lines.h"

#include "tools/base/memory.h"
#include "tools/base/scan.h"

#include <zlib.h>

struct text_lines {
    struct cursor input;
    bool is_gzipped;
    z_stream inflater;
    const char *problem;
    bool is_past_first;
    size_t start, end; /* of what is unread in the buffer */
    char buffer[LONGEST_LINE + 1];
};

struct text_lines *text_lines_open(struct cursor bytes)
{
    struct text_lines *lines = allocate(1, sizeof *lines);
    lines->input = bytes;
    lines->is_gzipped =
        cursor_u16(&bytes) == 0x8b1f && inflateInit2(&lines->inflater, 16 + MAX_WBITS) == Z_OK;
    return lines;
}

void text_lines_close(struct text_lines *lines)
{
    if (lines->is_gzipped)
        inflateEnd(&lines->inflater);
    free(lines);
}

static size_t inflate_into(struct text_lines *lines, size_t room)
{
    z_stream *stream = &lines->inflater;
    stream->next_out = (Bytef *)lines->buffer + lines->end;
    stream->avail_out = (uInt)room;
    while (stream->avail_out == room && !lines->problem && !lines->input.failed) {
        uInt offered = (uInt)SMALLER(cursor_left(&lines->input), LONGEST_LINE);
        stream->next_in = (Bytef *)lines->input.data + lines->input.at;
        stream->avail_in = offered;
        int result = inflate(stream, Z_NO_FLUSH);
        lines->input.at += offered - stream->avail_in;
        if (result == Z_STREAM_END) /* another member may follow */
            lines->input.failed = !cursor_left(&lines->input) || inflateReset(stream) != Z_OK;
        else if (result != Z_OK)
            lines->problem = "the gzip data is cut or damaged";
    }
    return room - stream->avail_out;
}

static bool refill(struct text_lines *lines)
{
    memmove(lines->buffer, lines->buffer + lines->start, lines->end -= lines->start);
    lines->start = 0;
    size_t room = LONGEST_LINE - lines->end;
    if (room == 0) {
        lines->problem = "a line is longer than 1 MB";
        return false;
    }
    size_t added =
        lines->is_gzipped ? inflate_into(lines, room) : SMALLER(room, cursor_left(&lines->input));
    if (!lines->is_gzipped && added)
        cursor_copy(&lines->input, lines->buffer + lines->end, added);
    lines->end += added;
    if (!lines->is_past_first && is_wide_text(lines->buffer, lines->end))
        lines->problem = "it is UTF-16; save it as UTF-8";
    else if (memchr(lines->buffer + lines->end - added, '\0', added))
        lines->problem = "it is not text (of compressed files, only gzip is read)";
    else
        return added > 0;
    lines->end = 0;
    return false;
}

char *text_lines_next(struct text_lines *lines, const char **problem)
{
    size_t length;
    for (;;) {
        lines->buffer[lines->end] = '\0';
        length = strcspn(lines->buffer + lines->start, "\r\n");
        /* A CR at the very end might be half of a CRLF. */
        if (lines->start + length + (lines->buffer[lines->start + length] == '\r') < lines->end)
            break;
        if (refill(lines))
            continue;
        *problem = lines->problem;
        if (lines->problem || lines->start == lines->end)
            return NULL;
        break;
    }
    char *line = lines->buffer + lines->start;
    lines->start =
        SMALLER(lines->start + length + 1 + starts_with(line + length, "\r\n"), lines->end);
    line[length] = '\0';
    line = trim_line(line, !lines->is_past_first);
    lines->is_past_first = true;
    return line;
}
