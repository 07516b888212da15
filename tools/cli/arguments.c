#include "tools/cli/arguments.h"

#include "common/text.h"
#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/base/spelling.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_OPTIONS = 48,
    FIRST_LONG_CODE = 256,
    LONGEST_WORD = 64,
};

void usage_error(const struct command *command, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail("%s", message);
    fprintf(stderr, "Try 'jitagent %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    exit(EXIT_USAGE);
}

const char *nearest_word(const char *word, const char *const choices[])
{
    const char *nearest = NULL;
    size_t best = SMALLER(strlen(word), 3 + strlen(word) / 8);
    for (; *choices; choices++) {
        size_t distance = edit_distance(word, *choices);
        if (distance < best) {
            best = distance;
            nearest = *choices;
        }
    }
    return nearest;
}

static _Noreturn void print_help(const struct command *command, const struct option_entry *options)
{
    printf("Usage: %s\n\n%s.\n\nOptions:\n", command->usage, command->summary);
    for (const struct option_entry *option = options; option->name; option++) {
        int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        used += printf(!option->implied   ? "--%s %s"
                       : *option->implied ? "--%s [%s]"
                                          : "--%s[=%s]",
                       option->name, option->value_name ? option->value_name : "");
        printf("%*s%s\n", LARGER(28 - used, 1), "", option->help);
    }
    printf("\nExamples:\n%s", command->examples);
    exit(0);
}

static _Noreturn void reject_option(const struct command *command, const char *const names[],
                                    const char *argument)
{
    if (!starts_with(argument, "--"))
        usage_error(command, "unknown option -%c", optopt);
    char word[LONGEST_WORD];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(argument + 2, "="), argument + 2);
    const char *nearest = nearest_word(word, names);
    if (!nearest)
        nearest = nearest_word(word, (const char *const[]){"help", NULL});
    if (nearest && strcmp(nearest, word) == 0)
        usage_error(command, "--%s takes no value", word);
    if (nearest)
        usage_error(command, "unknown option --%s; did you mean --%s?", word, nearest);
    usage_error(command, "unknown option --%s", word);
}

/* `given` has the places that have a value from this command line; some options share one. */
static void take_value(const struct option_entry *option, struct word_map *given, int count,
                       char **arguments)
{
    const char *value = optarg;
    if (!value && option->implied && *option->implied && optind < count &&
        isdigit((unsigned char)arguments[optind][0]))
        value = arguments[optind++];
    if (!value)
        value = option->implied;
    bool is_list = option->list || (option->value_name && strcmp(option->value_name, "LIST") == 0);
    const char *earlier = word_map_get(given, (uintptr_t)option->text) ? *option->text : NULL;
    if (earlier && value && !is_list && strcmp(earlier, value) != 0)
        warn("--%s takes one value, so '%s' is used and '%s' is not", option->name, value, earlier);
    word_map_put(given, (uintptr_t)option->text, true);
    *option->text = earlier && is_list ? format_string("%s,%s", earlier, value) : value;
}

char **parse_arguments(const struct command *command, const struct option_entry *options, int count,
                       char **arguments, size_t least_operands, size_t most_operands)
{
    struct option table[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    const char *names[MOST_OPTIONS + 1] = {0};
    char buffer[3 * MOST_OPTIONS + 8];
    struct text letters = text_over(buffer, sizeof buffer);
    text_add(&letters, command->takes_command ? "+:h" : ":h");
    for (int i = 0; i < MOST_OPTIONS && options[i].name; i++) {
        const struct option_entry *option = &options[i];
        names[i] = option->name;
        int value = option->implied ? optional_argument
                    : option->text  ? required_argument
                                    : no_argument;
        table[i + 1] = (struct option){option->name, value, NULL,
                                       option->letter ? option->letter : FIRST_LONG_CODE + i};
        if (option->letter) {
            text_add_char(&letters, option->letter);
            text_add(&letters, option->implied ? "::" : option->text ? ":" : "");
        }
    }
    struct word_map given = {0};
    for (int code; (code = getopt_long(count, arguments, letters.data, table, NULL)) != -1;) {
        if (code == 'h')
            print_help(command, options);
        if (code == ':')
            usage_error(command, "%s needs a value", arguments[optind - 1]);
        if (code == '?')
            reject_option(command, names, arguments[optind - 1]);
        for (size_t i = 0; names[i]; i++) {
            if (table[i + 1].val == code && options[i].text)
                take_value(&options[i], &given, count, arguments);
            else if (table[i + 1].val == code)
                *options[i].flag = true;
        }
    }
    word_map_free(&given);
    size_t operands = (size_t)(count - optind);
    if (operands < least_operands)
        usage_error(command, "too few arguments; usage: %s", command->usage);
    if (operands > most_operands)
        usage_error(command, "unexpected argument '%s'", arguments[(size_t)optind + most_operands]);
    return arguments + optind;
}

double parse_number(const struct command *command, const char *option, const char *text,
                    double fallback, double least, double most)
{
    if (!text)
        return fallback;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= least && value <= most))
        usage_error(command, "%s takes a number from %.15g to %.15g, not '%s'", option, least, most,
                    text);
    return value;
}

uint64_t parse_count(const struct command *command, const char *option, const char *text,
                     uint64_t fallback, uint64_t least, uint64_t most)
{
    double value =
        parse_number(command, option, text, (double)fallback, (double)least, (double)most);
    uint64_t whole = (uint64_t)value;
    if ((double)whole < value)
        usage_error(command, "%s takes a whole number, not '%s'", option, text);
    return whole;
}

uint64_t parse_duration(const struct command *command, const char *option, const char *text,
                        double fallback, double least)
{
    double seconds = parse_number(command, option, text, fallback, least, 1e9);
    return (uint64_t)(seconds * NANOSECONDS_PER_SECOND + 0.5);
}

size_t parse_choice(const struct command *command, const char *what, const char *text,
                    const char *const choices[])
{
    char buffer[512];
    struct text all = text_over(buffer, sizeof buffer);
    for (size_t i = 0; choices[i]; i++) {
        if (!text || strcmp(text, choices[i]) == 0)
            return i;
        text_add(&all, i ? ", " : "");
        text_add(&all, choices[i]);
    }
    const char *nearest = text ? nearest_word(text, choices) : NULL;
    if (nearest)
        usage_error(command, "unknown %s '%s'; did you mean %s? There are: %s", what, text, nearest,
                    all.data);
    usage_error(command, "unknown %s '%s'; there are: %s", what, text ? text : "", all.data);
}
