#include "tools/counters/bpf_filter.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

enum {
    DEEPEST_NESTING = 64,
    MATCHES_PATTERN = -1,
};

/* The longer spellings come first. */
static const struct relation {
    const char *spelling;
    int if_unsigned;
    int if_signed;
} relations[] = {
    {"==", BPF_JEQ, BPF_JEQ},  {"!=", BPF_JNE, BPF_JNE},
    {"<=", BPF_JLE, BPF_JSLE}, {">=", BPF_JGE, BPF_JSGE},
    {"<", BPF_JLT, BPF_JSLT},  {">", BPF_JGT, BPF_JSGT},
    {"&", BPF_JSET, BPF_JSET}, {"~", MATCHES_PATTERN, MATCHES_PATTERN},
};

struct parser {
    const char *at;
    const struct fields *fields;
    struct code *code;
    unsigned depth;
    bool is_expressible;
    char *mistake;
};

/* Where to go on, by the outcome of a part of the filter. */
struct exits {
    code_label if_true;
    code_label if_false;
};

static void skip_space(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
}

static bool take(struct parser *parser, const char *token)
{
    skip_space(parser);
    if (!starts_with(parser->at, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static char *take_word(struct parser *parser)
{
    skip_space(parser);
    const char *start = parser->at;
    parser->at += *parser->at == '-';
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_')
        parser->at++;
    return format_string("%.*s", (int)(parser->at - start), start);
}

static bool complain(struct parser *parser, char *mistake)
{
    parser->mistake = mistake;
    return false;
}

static bool expected(struct parser *parser, const char *what)
{
    skip_space(parser);
    return complain(parser, *parser->at ? format_string("expected %s before '%s'", what, parser->at)
                                        : format_string("expected %s at the end", what));
}

static bool parse_string(struct parser *parser, const char *name, const struct field *field,
                         const struct relation *relation)
{
    const char *end = strchr(parser->at + 1, *parser->at);
    if (!end)
        return complain(parser, format_string("the quote before %s is not closed", parser->at + 1));
    if (field && field->is_number && !strstr(field->type, "char *"))
        return complain(parser, format_string("%s is a number and takes no quotes", name));
    if (relation->if_signed != BPF_JEQ && relation->if_signed != BPF_JNE &&
        relation->if_signed != MATCHES_PATTERN)
        return complain(parser, copy_string("strings are compared with ==, != or ~"));
    parser->at = end + 1;
    parser->is_expressible = false;
    return true;
}

/* As in the kernel, the number is cut down to the size of the field. */
static uint64_t as_value_of(const struct field *field, uint64_t number)
{
    unsigned unused = 64 - 8 * field->size;
    return field->is_signed ? (uint64_t)((int64_t)(number << unused) >> unused)
                            : number << unused >> unused;
}

static bool parse_number(struct parser *parser, const char *name, const struct field *field,
                         const struct relation *relation, struct exits exits)
{
    if (field ? !field->is_number : strcasecmp(name, "comm") == 0)
        return complain(parser, format_string("%s is not a number; put a string in quotes", name));
    if (relation->if_signed == MATCHES_PATTERN)
        return complain(parser, copy_string("~ takes a pattern in quotes"));
    const char *start = parser->at;
    char *word = take_word(parser);
    char *end;
    errno = 0;
    uint64_t number = strtoull(word, &end, 0);
    bool is_number = end > word && !*end && !errno;
    free(word);
    if (!is_number) {
        parser->at = start;
        return expected(parser, "a whole number");
    }
    if (field && *start == '-' && !field->is_signed)
        return complain(parser, format_string("to the kernel's filters %s is unsigned", name));
    if (!field || !code_load_field(parser->code, field)) {
        parser->is_expressible = false;
        return true;
    }
    code_jump_if(parser->code, BPF_REG_0,
                 field->is_signed ? relation->if_signed : relation->if_unsigned,
                 as_value_of(field, number), exits.if_true);
    code_jump(parser->code, exits.if_false);
    return true;
}

/* The kernel has these for all tracepoints, though they are in no record. */
static bool is_implied_field(const char *name)
{
    return strcasecmp(name, "comm") == 0 || strcasecmp(name, "cpu") == 0 ||
           strcmp(name, "common_cpu") == 0;
}

static bool parse_comparison_of(struct parser *parser, const char *name, struct exits exits)
{
    const struct field *field = fields_find(parser->fields, name);
    if (!*name)
        return expected(parser, "a field");
    if (!field && !is_implied_field(name)) {
        char *advice = fields_advice(parser->fields, name);
        complain(parser, format_string("unknown field '%s'%s", name, advice));
        free(advice);
        return false;
    }
    take(parser, ".ustring");
    skip_space(parser);
    for (size_t i = 0; i < COUNT_OF(relations) && !starts_with(parser->at, "&&"); i++) {
        if (!take(parser, relations[i].spelling))
            continue;
        skip_space(parser);
        return *parser->at == '"' || *parser->at == '\''
                   ? parse_string(parser, name, field, &relations[i])
                   : parse_number(parser, name, field, &relations[i], exits);
    }
    return expected(parser, "one of == != < <= > >= & ~");
}

static bool parse_alternatives(struct parser *parser, struct exits exits);

static bool parse_factor(struct parser *parser, struct exits exits)
{
    while (take(parser, "!"))
        exits = (struct exits){exits.if_false, exits.if_true};
    if (take(parser, "(")) {
        if (++parser->depth > DEEPEST_NESTING || !parse_alternatives(parser, exits))
            return false;
        parser->depth--;
        return take(parser, ")") || expected(parser, "&&, || or )");
    }
    char *name = take_word(parser);
    bool is_parsed = parse_comparison_of(parser, name, exits);
    free(name);
    return is_parsed;
}

static bool parse_conjunction(struct parser *parser, struct exits exits)
{
    do {
        code_label next = code_new_label(parser->code);
        if (!parse_factor(parser, (struct exits){next, exits.if_false}))
            return false;
        code_place(parser->code, next);
    } while (take(parser, "&&"));
    code_jump(parser->code, exits.if_true);
    return true;
}

static bool parse_alternatives(struct parser *parser, struct exits exits)
{
    do {
        code_label next = code_new_label(parser->code);
        if (!parse_conjunction(parser, (struct exits){exits.if_true, next}))
            return false;
        code_place(parser->code, next);
    } while (take(parser, "||"));
    code_jump(parser->code, exits.if_false);
    return true;
}

static bool parse(struct parser *parser, code_label rejected)
{
    code_label accepted = code_new_label(parser->code);
    if (!parse_alternatives(parser, (struct exits){accepted, rejected}))
        return false;
    code_place(parser->code, accepted);
    return !*parser->at || expected(parser, "&& or ||");
}

bool filter_compile(struct code *code, const struct fields *fields, const char *filter,
                    code_label rejected)
{
    struct parser parser = {.at = filter, .fields = fields, .code = code, .is_expressible = true};
    bool is_parsed = parse(&parser, rejected);
    free(parser.mistake);
    return is_parsed && parser.is_expressible;
}

char *filter_mistake(const struct fields *fields, const char *filter)
{
    struct code code;
    code_begin(&code);
    struct parser parser = {.at = filter, .fields = fields, .code = &code};
    parse(&parser, code_new_label(&code));
    code_free(&code);
    return parser.mistake;
}
