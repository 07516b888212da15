#include "managed/runtime_spelling.h"

#include "common/basics.h"
#include "managed/type_name.h"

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

/* Copies the "<origin>" that starts a generated name. */
static void copy_bracketed(struct respelling *state)
{
    int depth = 0;
    do {
        depth += (*state->at == '<') - (*state->at == '>');
        text_add_char(state->text, *state->at++);
    } while (depth > 0 && state->at < state->end);
}

static void read_list(struct respelling *state, unsigned depth);

static void read_name(struct respelling *state, unsigned depth)
{
    bool at_segment_start = true;
    bool after_arity = false;
    while (state->at < state->end && !strchr(",>]&*", *state->at)) {
        char character = *state->at;
        if (character == '<' && at_segment_start) {
            copy_bracketed(state);
        } else if (character == '`') {
            for (state->at++; state->at < state->end && isdigit((unsigned char)*state->at);)
                state->at++;
        } else if (character == '<' || (character == '[' && after_arity)) {
            state->at++;
            text_add_char(state->text, '<');
            read_list(state, depth + 1);
            text_add_char(state->text, '>');
            state->at += state->at < state->end;
        } else if (character == '[') {
            return;
        } else {
            text_add_char(state->text,
                          (char)(character == '/' || character == '+' ? '.' : character));
            state->at++;
        }
        at_segment_start = strchr("./+", character) != NULL;
        after_arity = character == '`';
    }
}

static void read_type(struct respelling *state, unsigned depth)
{
    size_t start = state->text->length;
    while (skip(state, " ") || skip(state, "value class ") || skip(state, "class ")) {
    }
    /* CoreCLR shows a type without a token as "pMT: 0x7f69af749248<class System.Object>". */
    if (skip(state, "pMT: ")) {
        while (state->at < state->end && *state->at++ != '<') {
        }
        read_list(state, depth + 1);
        skip(state, ">");
    } else {
        read_name(state, depth);
        use_keyword(state->text, start);
    }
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

static void read_list(struct respelling *state, unsigned depth)
{
    if (depth > DEEPEST_TYPE) {
        state->at = state->end;
        return;
    }
    read_type(state, depth);
    while (skip(state, ",")) {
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
    read_list(&state, 0);
    finish(&state);
}

void respell_name(struct text *text, const char *name, size_t length)
{
    struct respelling state = {text, name, name + length};
    read_name(&state, 0);
    finish(&state);
}
