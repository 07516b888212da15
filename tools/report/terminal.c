#include "tools/report/terminal.h"

#include "common/text.h"
#include "tools/base/escape.h"
#include "tools/base/memory.h"

#include <ctype.h>
#include <sys/ioctl.h>
#include <unistd.h>

size_t terminal_width(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

static void drop_qualifiers_of_arguments(char *name)
{
    char *end = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        bool qualifies = *at == '.' || (at[0] == ':' && at[1] == ':');
        if (depth > 0 && qualifies && end > name && is_in_word(end[-1])) {
            while (end > name && is_in_word(end[-1]))
                end--;
            at += *at == ':';
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
}

/* Keeps at least "Type.Method". */
static const char *drop_namespace(const char *name, size_t room)
{
    while (strlen(name) > room) {
        const char *rest = name;
        while (is_in_word(*rest))
            rest++;
        if (*rest++ != '.' || !is_in_word(*rest) || !memchr(rest, '.', strcspn(rest, "(")))
            break;
        name = rest;
    }
    return name;
}

void print_name(FILE *stream, const char *name, size_t room)
{
    char *safe = escape_for_terminal(name);
    if (room && strlen(safe) > room)
        drop_qualifiers_of_arguments(safe);
    const char *shown = room ? drop_namespace(safe, room) : safe;
    size_t length = strlen(shown);
    if (room && length > room) {
        for (length = room - SMALLER(room, 3); length && (shown[length] & 0xc0) == 0x80;)
            length--;
    }
    fprintf(stream, "%.*s%s", (int)length, shown, shown[length] ? "..." : "");
    free(safe);
}

const char *source_file_name(const char *path)
{
    const char *name = base_name(path);
    const char *backslash = strrchr(name, '\\'); /* built on Windows */
    return backslash ? backslash + 1 : name;
}

bool wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
