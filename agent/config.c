#include "agent/config.h"

#include "agent/host/warning.h"
#include "common/event_names.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_SIZE_LIMIT = 1 << 30,
    SMALLEST_SIZE_LIMIT = 64 << 10,
};

struct word {
    const char *start;
    size_t length;
};

static const struct {
    const char *name;
    unsigned bit;
} output_names[] = {
    {"perfmap", OUTPUT_PERF_MAP},
    {"jitdump", OUTPUT_JITDUMP},
    {"image", OUTPUT_IMAGE},
    {"lttng", OUTPUT_LTTNG},
    {"none", 0},
};

/* Takes the next word off `rest`, without the blanks round it. */
static bool next_word(struct word *rest, const char *separators, struct word *word)
{
    while (rest->length && (*rest->start == ' ' || strchr(separators, *rest->start))) {
        rest->start++;
        rest->length--;
    }
    size_t length = 0;
    while (length < rest->length && !strchr(separators, rest->start[length]))
        length++;
    *word = (struct word){rest->start, length};
    rest->start += length;
    rest->length -= length;
    while (word->length && strchr(" \r\n", word->start[word->length - 1]))
        word->length--;
    return word->length > 0;
}

static bool word_is(struct word word, const char *name)
{
    return strlen(name) == word.length && strncasecmp(word.start, name, word.length) == 0;
}

static void set_outputs(struct config *config, struct word list)
{
    unsigned outputs = 0;
    bool understood = false;
    for (struct word word; next_word(&list, ",+", &word);) {
        size_t i = 0;
        while (i < COUNT_OF(output_names) && !word_is(word, output_names[i].name))
            i++;
        if (i == COUNT_OF(output_names)) {
            warning("ignoring unknown output '%.*s'; the outputs are perfmap, jitdump, image, "
                    "lttng and none",
                    (int)word.length, word.start);
            continue;
        }
        outputs |= output_names[i].bit;
        understood = true;
    }
    if (understood)
        config->outputs = outputs;
}

static void set_events(struct config *config, struct word list)
{
    config->events = 0;
    for (struct word word; next_word(&list, ",+", &word);) {
        if (!event_groups_add(&config->events, word.start, word.length))
            warning("ignoring unknown event group '%.*s'; the groups are " EVENT_GROUP_LIST,
                    (int)word.length, word.start);
    }
}

static void set_providers(struct config *config, struct word list)
{
    *config->providers = '\0';
    if (list.length >= sizeof config->providers)
        warning("ignoring a list of providers that is longer than %zu bytes",
                sizeof config->providers - 1);
    else if (list.length)
        snprintf(config->providers, sizeof config->providers, "%.*s", (int)list.length, list.start);
}

static void set_directory(struct config *config, struct word path)
{
    if (path.length == 0)
        return;
    char current[PATH_MAX];
    struct text text = text_over(config->directory, sizeof config->directory);
    if (path.start[0] != '/' && getcwd(current, sizeof current)) {
        text_add(&text, current);
        text_add_char(&text, '/');
    }
    text_add_bytes(&text, path.start, path.length);
    config->directory_is_default = false;
}

/* Reads "4096", "64K", "1 GB" or "2GiB"; every unit is a power of 1024. */
static bool read_size(struct word text, uint64_t *size)
{
    size_t digits = 0;
    for (*size = 0; digits < text.length && (unsigned)(text.start[digits] - '0') < 10; digits++) {
        if (*size >= UINT64_MAX / 10)
            return false;
        *size = *size * 10 + (unsigned)(text.start[digits] - '0');
    }
    struct word rest = {text.start + digits, text.length - digits};
    struct word unit;
    if (!next_word(&rest, "", &unit) || word_is(unit, "b"))
        return digits > 0;
    static const char letters[] = "kmgt";
    const char *letter = strchr(letters, *unit.start | 0x20);
    struct word ending = {unit.start + 1, unit.length - 1};
    if (!digits || !letter || (ending.length && !word_is(ending, "b") && !word_is(ending, "ib")))
        return false;
    return !__builtin_mul_overflow(*size, UINT64_C(1024) << (10 * (letter - letters)), size);
}

static void set_size_limit(struct config *config, struct word value)
{
    struct word word;
    uint64_t size = 0;
    if (!next_word(&value, "", &word))
        return;
    if (word_is(word, "none") || (read_size(word, &size) && (!size || size >= SMALLEST_SIZE_LIMIT)))
        config->size_limit = size ? size : UINT64_MAX;
    else
        warning("ignoring the size limit '%.*s'; give 64K or more, such as 200M or 2G, or none",
                (int)word.length, word.start);
}

static struct word variable(const char *name)
{
    const char *value = secure_getenv(name);
    return (struct word){value ? value : "", value ? strlen(value) : 0};
}

void config_use_default_directory(struct config *config)
{
    snprintf(config->directory, sizeof config->directory, "/tmp/jitagent-%u", geteuid());
    config->directory_is_default = true;
}

void config_read_environment(struct config *config)
{
    config_use_default_directory(config);
    config->may_fall_back = word_is(variable("JITAGENT_FALL_BACK"), "1");
    config->outputs = OUTPUT_PERF_MAP;
    set_directory(config, variable("JITAGENT_DIR"));
    set_outputs(config, variable("JITAGENT_OUTPUT"));
    config->size_limit = DEFAULT_SIZE_LIMIT;
    set_size_limit(config, variable("JITAGENT_MAX_SIZE"));
    set_events(config, variable("JITAGENT_EVENTS"));
    set_providers(config, variable("JITAGENT_PROVIDERS"));
    struct word lines = variable("JITAGENT_LINES");
    config->wants_lines = lines.length && !word_is(lines, "0");
}

void config_apply_options(struct config *config, const char *options)
{
    struct word rest = {options, strlen(options)};
    for (struct word option; next_word(&rest, ",", &option);) {
        struct word value = option;
        struct word key;
        bool has_value = next_word(&value, "=", &key) && value.length > 1;
        if (has_value)
            value = (struct word){value.start + 1, value.length - 1};
        if (has_value && word_is(key, "dir"))
            set_directory(config, value);
        else if (has_value && word_is(key, "output"))
            set_outputs(config, value);
        else if (has_value && word_is(key, "events"))
            set_events(config, value);
        else if (has_value && word_is(key, "providers"))
            set_providers(config, value);
        else if (has_value && word_is(key, "max-size"))
            set_size_limit(config, value);
        else if (has_value && word_is(key, "recorder"))
            read_size(value, &config->recorder);
        else
            warning("ignoring unknown option '%.*s'; the options are dir=PATH, output=a+b, "
                    "events=a+b, providers=LIST and "
                    "max-size=SIZE",
                    (int)option.length, option.start);
    }
}

int config_prepare_directory(const struct config *config)
{
    char path[PATH_MAX];
    memcpy(path, config->directory, sizeof path);
    if (mkdir(path, 0700) != 0 && errno == ENOENT) {
        for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            mkdir(path, 0700);
            *slash = '/';
        }
    }
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return -errno;
    if (!config->directory_is_default)
        return 0;
    struct stat status;
    if (lstat(path, &status) != 0)
        return -errno;
    bool own = S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 022);
    return own ? 0 : -EPERM;
}
