#include "tools/merge/joins/tracepoint_text.h"

#include "tools/formats/tracing_data.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

enum {
    /* A sample gives places and sizes in 16 bits, and there is room for the worst of them. */
    COPY_SIZE = 4 << 16,
    CPU_SECONDS = 3,
    SAMPLES_A_SECOND = 10000, /* far fewer than it prints */
};

static char *terminated(struct cursor text)
{
    return format_string("%.*s", (int)SMALLER(text.size, INT_MAX), (const char *)text.data);
}

static void add_format(void *formats, const char *system, struct cursor text)
{
    char *copy = terminated(text);
    tep_parse_event(formats, copy, strlen(copy), system);
    free(copy);
}

static void add_strings(void *formats, struct cursor text)
{
    char *copy = terminated(text);
    tep_parse_printk_formats(formats, copy);
    free(copy);
}

static char *name_function(void *context, unsigned long long *address, char **module)
{
    struct symbolizer *symbolizer = context;
    const struct profile *profile = symbolizer->profile;
    uint32_t frame = symbolize_kernel(symbolizer, *address);
    const struct profile_code *code = &profile->codes.items[profile->frames.items[frame].code];
    *module = NULL;
    if (code->flags & CODE_IS_UNNAMED)
        return NULL;
    *address = code->address;
    return (char *)profile_string(profile, code->name);
}

/* Writes a terminated string for each sample. */
static void print_all(FILE *output, struct cursor tracing_data, struct cursor samples,
                      struct symbolizer *symbolizer)
{
    uint8_t *copy = allocate(COPY_SIZE, 1);
    struct tep_handle *formats = tep_alloc();
    tep_set_long_size(formats, sizeof(long));
    tep_set_function_resolver(formats, name_function, symbolizer);
    tracing_data_read(tracing_data,
                      &(struct tracing_data_handler){formats, add_format, add_strings});
    struct trace_seq text;
    trace_seq_init(&text);
    while (cursor_left(&samples)) {
        size_t size = (uint16_t)cursor_u32(&samples);
        struct tep_record record = {.data = copy, .size = (int)size};
        cursor_copy(&samples, copy, size);
        trace_seq_reset(&text);
        tep_print_event(formats, &text, &record, "%s", TEP_PRINT_INFO);
        trace_seq_terminate(&text);
        fwrite(text.buffer, 1, strlen(text.buffer) + 1, output);
        memset(copy, 0, size);
    }
    fflush(output);
    free(copy);
}

static void fail_quietly(size_t count)
{
    rlim_t seconds = CPU_SECONDS + count / SAMPLES_A_SECOND;
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
}

size_t tracepoint_text_print(struct cursor tracing_data, struct cursor samples, size_t count,
                             struct symbolizer *symbolizer, uint32_t strings[])
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        fail_quietly(count);
        print_all(fdopen(ends[1], "w"), tracing_data, samples, symbolizer);
        _exit(0);
    }
    close(ends[1]);
    FILE *input = fdopen(ends[0], "r");
    char *text = NULL;
    size_t capacity = 0;
    size_t printed = 0;
    for (ssize_t size; input && printed < count &&
                       (size = getdelim(&text, &capacity, '\0', input)) > 0 && !text[size - 1];)
        strings[printed++] = profile_intern(symbolizer->profile, text);
    free(text);
    if (input)
        fclose(input);
    if (child > 0)
        waitpid(child, NULL, 0);
    return printed;
}
