/* A sample's line is   [COMM] [[PID/]TID] [[CPU]] [TIME:] [PERIOD] [EVENT:] [DETAILS] [FRAME]
 * and a frame is       ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)]
 * With the srcline field, each frame is followed by a line of two blanks and its place.
 * COMM may hold anything, so a line is read outwards from its time, or else from its event. */
#include "tools/formats/perf_script.h"

#include "common/text.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/base/scan.h"
#include "tools/formats/text_lines.h"

#define INLINED " (inlined)"

enum {
    MOST_WORDS = 64,
    BAD_LINES_SHOWN = 3,
    ADDRESS_WIDTH = 16,
    PERIOD_WIDTH = 10,
    LONGEST_EVENT = 100,
};

struct word {
    char *start;
    size_t length;
    size_t width; /* with the blanks before it */
};

struct words {
    struct word items[MOST_WORDS];
    size_t count;
};

static void split_words(char *line, struct words *words)
{
    for (words->count = 0; words->count < MOST_WORDS && *line;) {
        size_t blanks = strspn(line, " \t");
        size_t length = strcspn(line + blanks, " \t");
        words->items[words->count++] = (struct word){line + blanks, length, blanks + length};
        line += blanks + length;
    }
}

static bool ends_at(struct word word, const char *at)
{
    return at == word.start + word.length;
}

static bool is_number(struct word word, uint64_t *value)
{
    const char *at = word.start;
    return scan_decimal(&at, value) && ends_at(word, at);
}

static bool is_time(struct word word, uint64_t *time)
{
    const char *at = word.start;
    uint64_t seconds;
    if (!scan_decimal(&at, &seconds) || (*at != '.' && *at != ','))
        return false;
    *time = seconds * NANOSECONDS_PER_SECOND;
    for (uint64_t unit = NANOSECONDS_PER_SECOND / 10; isdigit((unsigned char)*++at); unit /= 10)
        *time += unit * (uint64_t)(*at - '0');
    return *at == ':' && ends_at(word, at + 1);
}

static bool is_cpu(struct word word, uint32_t *cpu)
{
    uint64_t value;
    if (word.length < 5 || word.start[0] != '[' || word.start[word.length - 1] != ']' ||
        !is_number((struct word){word.start + 1, word.length - 2, 0}, &value))
        return false;
    *cpu = (uint32_t)value;
    return true;
}

static bool scan_id(const char **at, uint32_t *id)
{
    uint64_t value = UINT32_MAX;
    bool is_none = starts_with(*at, "-1");
    *at += is_none ? 2 : 0;
    bool found = is_none || scan_decimal(at, &value);
    *id = (uint32_t)value;
    return found;
}

static bool is_thread(struct word word, struct script_sample *sample)
{
    const char *at = word.start;
    uint32_t pid;
    if (!scan_id(&at, &pid))
        return false;
    uint32_t tid = pid;
    if (*at == '/' && (++at, !scan_id(&at, &tid)))
        return false;
    if (ends_at(word, at)) {
        sample->pid = pid;
        sample->tid = tid;
    }
    return ends_at(word, at);
}

static bool is_event(struct word word)
{
    return word.length > 2 && word.start[word.length - 1] == ':' && word.start[0] != '[' &&
           strspn(word.start, "0123456789.,:") < word.length;
}

/* perf pads the address of a frame that shares the sample's line. */
static bool is_padded_address(struct word word)
{
    const char *at = word.start;
    uint64_t value;
    return word.width > ADDRESS_WIDTH && scan_hexadecimal(&at, &value) && ends_at(word, at);
}

/* The module is in the last brackets, but Mono's names end in brackets too. */
static char *take_module(char *text)
{
    char *close = text + strlen(text);
    if (close == text || *--close != ')')
        return "";
    char *open = close;
    for (int depth = 1; depth && open > text;) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }
    if (*open != '(' || (open > text && !is_blank(open[-1])))
        return "";
    bool is_path =
        open[1] == '/' || open[1] == '[' || ends_with(open, ".map)") || strstr(open, ".so");
    if (!is_path && memchr(text, ':', (size_t)(open - text)) && strcmp(open, "(inlined)") != 0)
        return "";
    *open = *close = '\0';
    trim_line(text, false);
    return open + 1;
}

static void parse_frame(char *line, struct script_frame *frame)
{
    const char *at = line;
    scan_blanks(&at);
    if (!scan_hexadecimal(&at, &frame->address) || (*at && !is_blank(*at)))
        frame->address = 0;
    at += strcspn(at, " \t");
    scan_blanks(&at);
    char *symbol = line + (at - line);
    frame->module = take_module(symbol);
    char *plus = strrchr(symbol, '+');
    uint64_t offset;
    if (plus && starts_with(at = plus + 1, "0x") && scan_hexadecimal(&at, &offset) && !*at)
        *plus = '\0';
    frame->symbol = strcmp(symbol, "[unknown]") == 0 ? "" : symbol;
}

/* The first time that has a thread or a CPU before it, or failing that the first; or the count. */
static size_t find_time(const struct words *words, uint64_t *time)
{
    struct script_sample ignored;
    size_t first = words->count;
    for (size_t i = 0; i < words->count; i++) {
        if (!is_time(words->items[i], time))
            continue;
        if (i &&
            (is_cpu(words->items[i - 1], &ignored.cpu) || is_thread(words->items[i - 1], &ignored)))
            return i;
        first = SMALLER(first, i);
    }
    *time = 0;
    if (first < words->count)
        is_time(words->items[first], time);
    return first;
}

/* Where the thread's fields end in a line without a time. */
static size_t find_end_of_thread(const struct words *words)
{
    size_t end = 0;
    while (end < words->count && !is_event(words->items[end]) &&
           !(end && is_padded_address(words->items[end])))
        end++;
    uint64_t period;
    bool has_period = end && is_number(words->items[end - 1], &period) &&
                      words->items[end - 1].width > PERIOD_WIDTH &&
                      !memchr(words->items[end - 1].start - 1, '\t', 1);
    return end - has_period;
}

/* Returns false if the line has nothing that only a sample's line has. */
static bool parse_sample(const struct words *words, struct script_sample *sample, char **frame)
{
    const struct word *items = words->items;
    *sample = (struct script_sample){.thread_name = "", .event = "", .period = 1};
    size_t end = find_time(words, &sample->time);
    bool is_sample = end < words->count;
    size_t next = is_sample ? end + 1 : (end = find_end_of_thread(words));
    uint64_t period;
    if (next < words->count && !is_padded_address(items[next]) && is_number(items[next], &period) &&
        ++next)
        sample->period = period;
    const struct word *event = next < words->count && is_event(items[next]) ? &items[next++] : NULL;
    while (next < words->count && !is_padded_address(items[next]))
        next++;
    *frame = next < words->count ? items[next].start : NULL;

    end -= end && is_cpu(items[end - 1], &sample->cpu);
    bool has_thread = end && is_thread(items[end - 1], sample);
    end -= has_thread;
    if (event) {
        event->start[event->length - 1] = '\0';
        sample->event = event->start;
    }
    if (end) {
        items[end - 1].start[items[end - 1].length] = '\0';
        sample->thread_name = items[0].start;
    }
    return is_sample || event || has_thread || *frame;
}

struct reader {
    const struct script_handler *handler;
    bool in_sample;
    size_t samples;
    bool has_frames;
    bool has_times;
    bool skips_frames;       /* they are a deferred call chain, printed apart from its samples */
    bool has_odd_names;      /* folded stacks and JSON read as a thread and an event */
    VECTOR(char) held_frame; /* of the line before, since its source line may add to it */
};

static void release_frame(struct reader *reader)
{
    if (!reader->held_frame.count)
        return;
    struct script_frame frame;
    vector_push(&reader->held_frame, '\0');
    parse_frame(reader->held_frame.items, &frame);
    reader->handler->frame(reader->handler->context, &frame);
    reader->held_frame.count = 0;
    reader->has_frames = true;
}

/* A thread's name can look like an address too, but its id or an event follows. */
static bool is_unindented_frame(const char *line, const struct words *words)
{
    struct script_sample ignored;
    if (words->count == 1)
        return words->items[0].length > 3;
    return !is_thread(words->items[1], &ignored) &&
           (ends_with(line, ")") || !is_event(words->items[words->count - 1]));
}

static bool is_frame_line(const struct reader *reader, const char *line, const struct words *words)
{
    const char *at = words->items[0].start;
    uint64_t value;
    if (line[0] == '\t')
        return true;
    /* An editor may have made blanks of the tab, but a padded thread name starts with them too. */
    if (!scan_hexadecimal(&at, &value) || !ends_at(words->items[0], at) ||
        find_time(words, &value) < words->count)
        return false;
    return line[0] == ' ' ? words->items[0].width > ADDRESS_WIDTH || reader->in_sample
                          : reader->in_sample && is_unindented_frame(line, words);
}

/* FILE:LINE, or MODULE[ADDRESS] where perf knows no line. */
static bool is_place(struct word word)
{
    const char *at = memrchr(word.start, ':', word.length);
    uint64_t value;
    if (at && (at++, scan_decimal(&at, &value)) && ends_at(word, at))
        return true;
    at = memrchr(word.start, '[', word.length);
    return at && (at++, scan_hexadecimal(&at, &value)) && *at == ']' && ends_at(word, at + 1);
}

/* A padded thread name can start with two blanks too, and a path with a word like an address. */
static bool is_source_line(const struct reader *reader, const char *line, const struct words *words)
{
    if (!reader->held_frame.count || !starts_with(line, "  "))
        return false;
    uint64_t time;
    if (find_time(words, &time) < words->count)
        return false;
    for (size_t i = 0; i < words->count; i++) {
        if (is_padded_address(words->items[i]))
            return false;
    }
    size_t last = words->count - 1;
    if (last && ends_with(line, INLINED))
        last--;
    if (is_frame_line(reader, line, words))
        return !is_blank(line[2]) && is_place(words->items[last]);
    return !is_blank(line[2]) || words->count == 1;
}

static void begin_sample(struct reader *reader, const struct script_sample *sample)
{
    reader->handler->sample(reader->handler->context, sample);
    reader->in_sample = true;
    reader->samples++;
    reader->has_times |= sample->time != 0;
    reader->has_odd_names |=
        strchr(sample->thread_name, ';') || strlen(sample->event) > LONGEST_EVENT;
}

/* From --show-lost-events and its like. */
static void read_side_record(const struct reader *reader, const char *record)
{
    const char *at = strstr(record, " lost ");
    uint64_t lost;
    if (starts_with(record, " PERF_RECORD_LOST ") && at &&
        (at += strlen(" lost "), scan_decimal(&at, &lost)))
        reader->handler->loss(reader->handler->context, lost);
}

static bool read_line(struct reader *reader, char *line)
{
    reader->skips_frames |= line[0] != '\t' && strstr(line, " DEFERRED CALLCHAIN");
    if (reader->skips_frames)
        return true;
    struct words words = {.count = 1, .items[0].start = line};
    struct script_sample sample = {.thread_name = "", .event = "", .period = 1};
    if (line[0] != '\t')
        split_words(line, &words);
    bool is_source = is_source_line(reader, line, &words);
    /* perf puts this mark, which stands for the frame's module, behind the source line. */
    if (is_source && ends_with(line, INLINED))
        vector_append(&reader->held_frame, INLINED, strlen(INLINED));
    release_frame(reader);
    if (is_source)
        return true;
    char *frame_text = line;
    bool is_last_frame = false;
    if (is_frame_line(reader, line, &words)) {
        /* Without the sample's own fields and without call chains, each line is a sample. */
        is_last_frame =
            !reader->in_sample && line[0] == ' ' && words.items[0].width <= ADDRESS_WIDTH + 1;
        if (!reader->in_sample)
            begin_sample(reader, &sample);
    } else if (strstr(line, " PERF_RECORD_")) {
        read_side_record(reader, strstr(line, " PERF_RECORD_"));
        return true;
    } else if (parse_sample(&words, &sample, &frame_text) ||
               (words.count <= 4 && reader->samples)) {
        begin_sample(reader, &sample);
        is_last_frame = frame_text != NULL;
    } else {
        return false;
    }
    if (frame_text)
        vector_append(&reader->held_frame, frame_text, strlen(frame_text));
    reader->in_sample = !is_last_frame;
    return true;
}

bool perf_script_read(const char *path, struct cursor bytes, const struct script_handler *handler,
                      const struct warnings *warnings, struct error *error)
{
    if (!bytes.size)
        return error_set(
            error,
            "%s is empty; if 'perf script' wrote it, see its messages, and keep the 'ip' "
            "field in -F",
            path);
    const size_t longest_preamble = 1000;
    struct reader reader = {.handler = handler};
    struct text_lines *lines = text_lines_open(bytes);
    const char *problem = NULL;
    size_t number = 1;
    size_t bad_lines = 0;
    size_t first_bad[BAD_LINES_SHOWN];
    for (char *line; (line = text_lines_next(lines, &problem)); number++) {
        if (!*line || *line == '#') {
            release_frame(&reader);
            reader.in_sample = reader.skips_frames = false;
        } else if (!read_line(&reader, line) && bad_lines++ < BAD_LINES_SHOWN) {
            first_bad[bad_lines - 1] = number;
        }
        if (bad_lines > longest_preamble && !reader.samples)
            break;
    }
    release_frame(&reader);
    vector_free(&reader.held_frame);
    text_lines_close(lines);
    /* Every field is optional, so some lines of any text read as samples: of a report, for one. */
    bool is_other_text =
        !reader.has_times &&
        (reader.has_frames ? bad_lines > reader.samples : bad_lines || reader.has_odd_names);
    if (!reader.samples || is_other_text)
        return error_set(
            error,
            "%s:%zu: %s; this is neither a trace, a perf.data nor the output of 'perf script'%s",
            path, bad_lines ? first_bad[0] : number, problem ? problem : "no sample starts here",
            ends_with(path, ".html") ? ". Give the trace that the page was made from" : "");
    if (!reader.has_frames)
        warn_to(warnings,
                "%s: the samples have no 'ip' field, so their code is unknown; run 'perf script' "
                "with -F +ip,+sym,+dso",
                path);
    for (size_t i = 0; i < SMALLER(bad_lines, BAD_LINES_SHOWN); i++)
        warn_to(warnings,
                "%s:%zu: leaving out this line, one of %zu: it is neither a sample nor a frame",
                path, first_bad[i], bad_lines);
    if (problem)
        warn_to(warnings, "%s:%zu: %s; using the samples before it", path, number, problem);
    return true;
}
