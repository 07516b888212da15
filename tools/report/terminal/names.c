#include "tools/report/terminal/names.h"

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

/* Replaces what is inside `depth` or more brackets with "...", where that is shorter. A '<' that
 * follows no name, as in <Main>b__0, does not open a list of arguments. */
static void drop_deep_arguments(char *name, int depth)
{
    char *end = name;
    char *inside = NULL;
    int level = 0;
    int plain = 0;
    for (const char *at = name; *at; at++) {
        bool follows_name = end > name && is_in_word(end[-1]);
        bool closes = level > 0 && (*at == ')' || (*at == '>' && !plain));
        plain += (*at == '<' && !follows_name) - (*at == '>' && plain);
        if (closes && level-- == depth && inside && end - inside > 3)
            end = mempcpy(inside, "...", 3);
        *end++ = *at;
        if (follows_name ? *at == '<' || *at == '(' : *at == '(' && at > name)
            inside = ++level == depth ? end : inside;
    }
    *end = '\0';
}

/* Keeps at least "Type.Method". */
static const char *drop_namespace(const char *name, size_t room)
{
    for (const char *end = name + strlen(name); (size_t)(end - name) > room;) {
        const char *rest = name;
        while (is_in_word(*rest))
            rest++;
        if (*rest++ != '.' || !is_in_word(*rest) || rest[strcspn(rest, ".(")] != '.')
            break;
        name = rest;
    }
    return name;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void print_name(FILE *stream, const char *name, size_t room)
{
    char *safe = escape_for_terminal(name);
    if (room && strlen(safe) > room)
        drop_qualifiers_of_arguments(safe);
    for (int depth = 3; room && depth > 0 && strlen(drop_namespace(safe, room)) > room; depth--)
        drop_deep_arguments(safe, depth);
    const char *shown = room ? drop_namespace(safe, room) : safe;
    size_t length = strlen(shown);
    if (room && length > room) {
        size_t kept = room - SMALLER(room, 3);
        size_t head = kept / 3;
        const char *tail = shown + length - (kept - head);
        while (head && continues_character(shown[head]))
            head--;
        while (continues_character(*tail))
            tail++;
        fprintf(stream, "%.*s...%s", (int)head, shown, tail);
    } else {
        fputs(shown, stream);
    }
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
