#include "coreclr-plugin/event_signature.h"

#include "common/basics.h"
#include "common/dotnet/runtime_spelling.h"
#include "common/dotnet/type_name.h"

#include <ctype.h>

/* Turns "Dictionary<?, ?>" into "Dictionary`2", which is what a list of arguments follows. */
static void use_arities(struct text *text, size_t start)
{
    char *to = text->data + start;
    for (const char *from = to; *from;) {
        size_t length = starts_with(from, "<?") ? strspn(from + 1, "?, ") : 0;
        if (!length || from[length + 1] != '>') {
            *to++ = *from++;
            continue;
        }
        size_t arity = (length + 2) / 3;
        from += length + 2;
        *to++ = '`';
        if (arity >= 10)
            *to++ = (char)('0' + arity / 10);
        *to++ = (char)('0' + arity % 10);
    }
    text_cut(text, (size_t)(to - text->data));
}

static const char *add_type_at_address(struct text *text, const char *digits, type_speller speller)
{
    uintptr_t type = 0;
    const char *at = digits + (starts_with(digits, "0x") ? 2 : 0);
    for (; isxdigit((unsigned char)*at); at++)
        type = type << 4 | (uintptr_t)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
    size_t start = text->length;
    if (speller && type)
        speller(text, type, *at == '<');
    if (text->length == start)
        text_add_char(text, '?');
    use_arities(text, start);
    return at;
}

static bool starts_with_word(const char *at, const char *word)
{
    return starts_with(at, word) && strchr(",>)[*&", at[strlen(word)]);
}

void event_signature_add_parameters(struct text *parameters, const char *signature,
                                    type_speller speller)
{
    const char *open = strstr(signature, "  (");
    const char *close = strrchr(signature, ')');
    if (!open || !close || close <= open + 3)
        return;
    char buffer[MANAGED_NAME_SIZE];
    struct text types = text_over(buffer, sizeof buffer);
    for (const char *at = open + 3; at < close;) {
        bool starts_type = strchr("(,<", at[-1]);
        if (starts_type && starts_with(at, "pMT: ")) {
            at = add_type_at_address(&types, at + strlen("pMT: "), speller);
        } else if (starts_type && starts_with_word(at, "int")) { /* the 32-bit one is "int32" */
            text_add(&types, "intptr");
            at += strlen("int");
        } else if (starts_type && starts_with_word(at, "unsigned int")) {
            text_add(&types, "uintptr");
            at += strlen("unsigned int");
        } else {
            text_add_char(&types, *at++);
        }
    }
    respell_types(parameters, types.data, types.length);
}
