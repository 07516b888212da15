#include "common/dotnet/runtime_spelling.h"

#include "common/basics.h"

#include <ctype.h>

static const struct {
    const char *theirs;
    const char *ours;
} keywords[] = {
    {"int8", "sbyte"},   {"unsigned int8", "byte"},    {"uint8", "byte"},
    {"int16", "short"},  {"unsigned int16", "ushort"}, {"uint16", "ushort"},
    {"int32", "int"},    {"unsigned int32", "uint"},   {"uint32", "uint"},
    {"int64", "long"},   {"unsigned int64", "ulong"},  {"uint64", "ulong"},
    {"single", "float"}, {"float32", "float"},         {"float64", "double"},
    {"wchar", "char"},   {"intptr", "nint"},           {"uintptr", "nuint"},
};

struct respelling {
    struct text *text;
    const char *at;
    const char *end;
};

static bool skip(struct respelling *state, const char *prefix)
{
    size_t length = strlen(prefix);
    if ((size_t)(state->end - state->at) < length || memcmp(state->at, prefix, length) != 0)
        return false;
    state->at += length;
    return true;
}

static void use_keyword(struct text *text, size_t start)
{
    const char *word = text->data + start;
    for (size_t i = 0; islower((unsigned char)*word) && i < COUNT_OF(keywords); i++) {
        if (strcmp(word, keywords[i].theirs) == 0) {
            text_cut(text, start);
            text_add(text, keywords[i].ours);
            return;
        }
    }
    type_name_use_keyword(text, start);
}

static void prefix_with_ref(struct text *text, size_t start)
{
    const size_t length = strlen("ref ");
    text_add(text, "ref ");
    if (text->full)
        return;
    memmove(text->data + start + length, text->data + start, text->length - length - start);
    memcpy(text->data + start, "ref ", length);
}

/* Returns the end of the name of one type, which may start with a generated "<origin>". */
static const char *end_of_segment(const char *at, const char *end)
{
    for (int depth = 0; at < end && (depth || *at == '<');) {
        depth += (*at == '<') - (*at == '>');
        at++;
        if (depth == 0)
            break;
    }
    while (at < end && !strchr(",<>[]&*./+`", *at))
        at++;
    return at;
}

static size_t read_arity(struct respelling *state)
{
    size_t arity = 0;
    for (skip(state, "`"); state->at < state->end && isdigit((unsigned char)*state->at);)
        arity = arity * 10 + (size_t)(*state->at++ - '0');
    return arity;
}

static bool skip_separator(struct respelling *state)
{
    return skip(state, ".") || skip(state, "/") || skip(state, "+");
}

static void read_list(struct respelling *state, unsigned depth, size_t most);

/* Runtimes put all type arguments behind the innermost type, and C# each behind its own. */
static void read_name(struct respelling *state, unsigned depth)
{
    struct respelling arguments = *state;
    size_t total_arity = 0;
    do {
        arguments.at = end_of_segment(arguments.at, arguments.end);
        total_arity += read_arity(&arguments);
    } while (skip_separator(&arguments));
    bool has_list = skip(&arguments, "<") || (total_arity && skip(&arguments, "["));
    bool has_more = has_list;
    for (bool is_last = false; !is_last;) {
        const char *end = end_of_segment(state->at, state->end);
        text_add_bytes(state->text, state->at, (size_t)(end - state->at));
        state->at = end;
        size_t arity = read_arity(state);
        is_last = !skip_separator(state);
        if (has_more && (arity || is_last)) {
            text_add_char(state->text, '<');
            read_list(&arguments, depth + 1, is_last ? SIZE_MAX : arity);
            text_add_char(state->text, '>');
            has_more = skip(&arguments, ",");
        }
        text_add(state->text, is_last ? "" : ".");
    }
    if (has_list)
        state->at = arguments.at + (arguments.at < arguments.end);
}

static void read_type(struct respelling *state, unsigned depth)
{
    size_t start = state->text->length;
    while (skip(state, " ") || skip(state, "value class ") || skip(state, "class ")) {
    }
    read_name(state, depth);
    use_keyword(state->text, start);
    for (bool in_rank = false; state->at < state->end; state->at++) {
        if (!in_rank && !strchr("[&*", *state->at))
            break;
        in_rank = *state->at == '[' || (in_rank && *state->at != ']');
        if (*state->at == '&')
            prefix_with_ref(state->text, start);
        else
            text_add_char(state->text, *state->at);
    }
}

static void read_list(struct respelling *state, unsigned depth, size_t most)
{
    if (depth > DEEPEST_TYPE) {
        state->at = state->end;
        return;
    }
    read_type(state, depth);
    while (--most && skip(state, ",")) {
        text_add(state->text, ", ");
        read_type(state, depth);
    }
}

/* Whatever was not understood is kept as it is. */
static void finish(const struct respelling *state)
{
    text_add_bytes(state->text, state->at, (size_t)(state->end - state->at));
}

void respell_types(struct text *text, const char *types, size_t length)
{
    struct respelling state = {text, types, types + length};
    read_list(&state, 0, SIZE_MAX);
    finish(&state);
}

void respell_name(struct text *text, const char *name, size_t length)
{
    struct respelling state = {text, name, name + length};
    read_name(&state, 0);
    finish(&state);
}

void respell_type_arguments(struct type_arguments *arguments, const char *name, size_t length)
{
    const char *open = memchr(name, '[', length);
    struct respelling state = {NULL, open ? open + 1 : name + length, name + length};
    arguments->count = 0;
    arguments->used = 0;
    for (bool has_more = open; has_more; has_more = skip(&state, ",")) {
        struct text text = type_arguments_begin(arguments);
        state.text = &text;
        read_type(&state, 1);
        type_arguments_end(arguments, &text);
    }
}
