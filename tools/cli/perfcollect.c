/* The script's flags have one dash and any letter case, and one that is unknown only warns, so this
 * does not go through arguments.c. */
#include "tools/cli/perfcollect.h"

#include "common/runtimes.h"
#include "common/text.h"
#include "tools/base/message.h"
#include "tools/base/spelling.h"
#include "tools/cli/arguments.h"
#include "tools/formats/archive.h"
#include "tools/perfcollect/install.h"
#include "tools/target/libraries.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

static const char help[] =
    "Usage: jitagent-perfcollect ACTION [NAME] [FLAGS]\n\n"
    "Traces running .NET and Mono programs, with the command lines of perfcollect.\n\n"
    "  collect NAME     record until Ctrl-C, and write NAME.trace.zip\n"
    "  start NAME       the same in the background, until:\n"
    "  stop NAME\n"
    "    -pid PID,...     only these processes, which are attached to; or the whole machine\n"
    "    -attach          on the whole machine, load the plugin into each runtime that allows it\n"
    "    -collectsec N    stop after so many seconds\n"
    "    -threadtime      also every context switch, for time on and off the CPU\n"
    "    -offcpu          context switches instead of CPU samples\n"
    "    -hwevents        also cycles, instructions, branches and cache misses\n"
    "    -system          also page faults\n"
    "    -buffersize N    for each CPU's samples: pages, or a size such as 16M\n"
    "    -noperf          no samples\n"
    "    -nolttng         no lttngTrace/; our own profile still has the runtime's events\n"
    "    -gccollectonly   no samples; collections and exceptions\n"
    "    -gconly          no samples; those, allocations, the JIT and the loader\n"
    "    -gcwithheap      no samples; collections, allocations, and where objects move\n"
    "    -events LIST     these groups of events instead of the usual ones\n"
    "    -rawevents LIST  also these LTTng tracepoints\n"
    "  view ARCHIVE     show a .trace.zip, ours or the original script's\n"
    "    -graphtype T     callee (the default) starts at hot methods, caller at each process\n"
    "    -processfilter L only these names or pids\n"
    "    -viewer V        perf (the default) for samples, lttng for events\n"
    "    -perfopt TEXT    run 'perf report' with these options instead of our own report\n"
    "  livetrace        print EventSource events as they happen; -pid, -attach, -collectsec\n"
    "  setenv           start a shell whose programs have the agent and its LTTng output\n"
    "  install          install the optional packages; -force does not ask\n\n"
    "Examples:\n"
    "  jitagent-perfcollect collect slow -pid 4242 -threadtime -collectsec 30\n"
    "  jitagent-perfcollect view slow.trace.zip -graphtype caller\n";

/* What needs reading before it is of use. */
struct given {
    const char *pid;
    const char *seconds;
    const char *buffer_size;
    const char *graph_type;
    const char *viewer;
    const char *events;
    const char *raw_events;
    bool gc_collect_only;
    bool gc_only;
    bool gc_with_heap;
};

static _Noreturn void exit_with_hint(void)
{
    fputs("Try 'jitagent-perfcollect --help'.\n", stderr);
    exit(EXIT_USAGE);
}

#define REJECT(...) (fail(__VA_ARGS__), exit_with_hint())

static bool asks_for_help(const char *word)
{
    const char *bare = word + strspn(word, "-");
    return bare != word && (strcasecmp(bare, "help") == 0 || strcasecmp(bare, "h") == 0);
}

static void warn_of_unknown(const char *word, const struct option_entry *flags, size_t count)
{
    const char **names = allocate(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = flags[i].name;
    char *lower = copy_string(word + strspn(word, "-"));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const char *nearest = nearest_word(lower, names);
    warn("ignoring the unknown %s %s%s%s%s", word[0] == '-' ? "flag" : "argument", word,
         nearest ? "; did you mean -" : "", nearest ? nearest : "", nearest ? "?" : "");
    free(lower);
    free(names);
}

/* Those that no action is listed for belong to a collection. */
static bool is_for_action(const char *flag, const char *action)
{
    static const char *const owners[][2] = {
        {"graphtype", "view"},
        {"processfilter", "view"},
        {"viewer", "view"},
        {"perfopt", "view"},
        {"force", "install"},
        {"pid", "collect start livetrace"},
        {"attach", "collect start livetrace"},
        {"collectsec", "collect start livetrace"},
    };
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (strcmp(flag, owners[i][0]) == 0)
            return strcasestr(owners[i][1], action) != NULL;
    }
    return strcasestr("collect start", action) != NULL;
}

static void take_value(const struct option_entry *flag, const char *value)
{
    const char *earlier = *flag->text;
    if (earlier && !flag->list && strcmp(earlier, value) != 0)
        warn("-%s takes one value, so '%s' is used and '%s' is not", flag->name, value, earlier);
    *flag->text = earlier && flag->list ? format_string("%s,%s", earlier, value) : value;
}

static void read_flags(struct perfcollect_options *options, struct given *given, char **words)
{
    const struct option_entry flags[] = {
        {"pid", .text = &given->pid, .list = true},
        {"attach", .flag = &options->attaches},
        {"collectsec", .text = &given->seconds},
        {"threadtime", .flag = &options->thread_time},
        {"offcpu", .flag = &options->off_cpu},
        {"hwevents", .flag = &options->hardware_events},
        {"system", .flag = &options->page_faults},
        {"buffersize", .text = &given->buffer_size},
        {"noperf", .flag = &options->without_samples},
        {"nolttng", .flag = &options->without_lttng},
        {"gccollectonly", .flag = &given->gc_collect_only},
        {"gconly", .flag = &given->gc_only},
        {"gcwithheap", .flag = &given->gc_with_heap},
        {"events", .text = &given->events, .list = true},
        {"rawevents", .text = &given->raw_events, .list = true},
        {"graphtype", .text = &given->graph_type},
        {"processfilter", .text = &options->processes, .list = true},
        {"viewer", .text = &given->viewer},
        {"perfopt", .text = &options->perf_options},
        {"force", .flag = &options->is_forced},
    };
    for (; *words; words++) {
        const char *bare = *words + SMALLER(strspn(*words, "-"), 2);
        const struct option_entry *flag = flags;
        while (flag < flags + COUNT_OF(flags) && strcasecmp(bare, flag->name) != 0)
            flag++;
        if (asks_for_help(*words))
            exit(fputs(help, stdout) < 0);
        bool is_known = bare != *words && flag < flags + COUNT_OF(flags);
        if (is_known && !is_for_action(flag->name, options->arguments[1]))
            warn("%s has no effect on %s", *words, options->arguments[1]);
        if (!is_known)
            warn_of_unknown(*words, flags, COUNT_OF(flags));
        else if (flag->flag)
            *flag->flag = true;
        else if (words[1])
            take_value(flag, *++words);
        else
            REJECT("%s needs a value", *words);
    }
}

static double read_number(const char *flag, const char *text, double least, double most)
{
    char *end = NULL;
    double value = text ? strtod(text, &end) : 0;
    if (text && (end == text || *end || !(value >= least && value <= most)))
        REJECT("%s takes one number from %.15g to %.15g, not '%s'", flag, least, most, text);
    return value;
}

static void read_pids(struct perfcollect_options *options, const char *list)
{
    pid_t *pids = options->all_pids;
    size_t count = 0;
    char *end;
    for (const char *at = list;; at = end + 1) {
        long pid = strtol(at, &end, 10);
        if (pid < 1 || pid > INT32_MAX || (*end && *end != ',') ||
            count == COUNT_OF(options->all_pids))
            REJECT("-pid takes a process id, or up to %zu with commas between, not '%s'",
                   COUNT_OF(options->all_pids), list);
        pid = target_process_of((pid_t)pid);
        size_t place = 0;
        while (place < count && pids[place] != pid)
            place++;
        pids[place] = (pid_t)pid;
        count += place == count;
        if (!*end)
            break;
    }
    options->pid = pids[0];
    options->further_pids = (struct pid_list){pids + 1, count - 1};
}

/* As perf reads it: pages, unless there is a unit. */
static double read_megabytes(const char *text)
{
    static const char units[] = "BKMG";
    const double megabyte = 1 << 20;
    char *end = NULL;
    double size = text ? strtod(text, &end) : 0;
    if (!text)
        return 0;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    size *= unit ? (double)(1L << 10 * (unit - units)) : (double)sysconf(_SC_PAGESIZE);
    if (end == text || (*end && (!unit || end[1])) || !(size >= 1 && size <= 4096 * megabyte))
        REJECT("-buffersize takes a number of pages, or a size up to 4G such as 512K or 16M, not "
               "'%s'",
               text);
    return size / megabyte;
}

/* Whether `text` is the second of two words. */
static bool read_either(const char *flag, const char *text, const char *usual, const char *other)
{
    if (text && strcasecmp(text, usual) != 0 && strcasecmp(text, other) != 0)
        REJECT("%s is %s or %s, not '%s'", flag, usual, other, text);
    return text && strcasecmp(text, other) == 0;
}

static void choose_events(struct perfcollect_options *options, const struct given *given)
{
    const char *const lists[] = {
        given->gc_collect_only ? gc_collect_only_event_sets : NULL,
        given->gc_only ? gc_only_event_sets : NULL,
        given->gc_with_heap ? gc_with_heap_event_sets : NULL,
        given->events,
    };
    bool has_chosen = false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        has_chosen |= lists[i] != NULL;
        if (lists[i] && !event_choice_add_sets(&options->events, lists[i], printed_errors()))
            exit(EXIT_USAGE);
    }
    if (!has_chosen)
        event_choice_add_sets(&options->events, default_event_sets, printed_errors());
    if (given->raw_events)
        event_choice_add_tracepoints(&options->events, given->raw_events);
    /* Without these the addresses of a stack would mean nothing. */
    event_choice_add_tracepoints(
        &options->events,
        "jitagent:code_* jitagent:module_* jitagent:statedump_* jitagent:runtime_event");
    options->without_samples |= given->gc_collect_only || given->gc_only || given->gc_with_heap;
}

static void read_options(struct perfcollect_options *options, char **words)
{
    struct given given = {0};
    read_flags(options, &given, words);
    if (given.pid)
        read_pids(options, given.pid);
    options->duration =
        (uint64_t)(read_number("-collectsec", given.seconds, 0, 1e9) * NANOSECONDS_PER_SECOND);
    options->buffer_megabytes = read_megabytes(given.buffer_size);
    options->starts_at_callers = read_either("-graphtype", given.graph_type, "callee", "caller");
    options->views_lttng = read_either("-viewer", given.viewer, "perf", "lttng");
    choose_events(options, &given);
}

static int install(const struct perfcollect_options *options)
{
    return install_packages(options->is_forced, printed_errors()) ? 0 : EXIT_FAILED;
}

static int start_shell(const struct perfcollect_options *options)
{
    (void)options;
    struct variables variables = {0};
    if (!variables_preload(&variables, AGENT_LIBRARY, printed_errors()))
        return EXIT_FAILED;
    variables_set(&variables, "JITAGENT_OUTPUT", "perfmap,lttng");
    for (char **entry = variables.entries.items; *entry; entry++)
        putenv(*entry);
    const char *shell = getenv("SHELL");
    if (!shell || !*shell)
        shell = "/bin/sh";
    inform("programs that this shell starts have the agent; 'exit' leaves it");
    execl(shell, shell, (char *)NULL);
    return !fail("cannot run %s: %s", shell, strerror(errno));
}

char *perfcollect_archive_path(const char *name)
{
    return format_string("%s%s", name, ends_with(name, ARCHIVE_SUFFIX) ? "" : ARCHIVE_SUFFIX);
}

void perfcollect_hold_signals(sigset_t *held)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(held);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        bool is_ignored = sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_IGN;
        if (numbers[i] == SIGHUP && is_ignored) /* under nohup */
            continue;
        sigaddset(held, numbers[i]);
        sigprocmask(SIG_BLOCK, held, NULL);
        /* A shell's background job starts with SIGINT ignored, and scripts stop it with that. */
        signal(numbers[i], SIG_DFL);
    }
}

int perfcollect_main(int count, char **arguments)
{
    static const struct action {
        const char *name;
        int (*run)(const struct perfcollect_options *options);
        const char *operand; /* or NULL */
    } actions[] = {
        {"collect", perfcollect_collect, "NAME"},
        {"start", perfcollect_start, "NAME"},
        {"stop", perfcollect_stop, "NAME"},
        {"view", perfcollect_view, "ARCHIVE"},
        {"livetrace", perfcollect_live, NULL},
        {"setenv", start_shell, NULL},
        {"install", install, NULL},
    };
    if (count < 2 || asks_for_help(arguments[1]) || strcasecmp(arguments[1], "help") == 0)
        return fputs(help, stdout) < 0;
    const struct action *action = actions;
    struct suggestions near = {.word = arguments[1]};
    while (strcasecmp(arguments[1], action->name) != 0) {
        if (++action < actions + COUNT_OF(actions))
            continue;
        for (size_t i = 0; i < COUNT_OF(actions); i++)
            suggestions_offer(&near, actions[i].name, actions[i].name);
        REJECT("unknown action '%s'%s", arguments[1],
               suggestions_finish(&near, "; there are: collect, start, stop, view, livetrace, "
                                         "setenv, install"));
    }
    struct perfcollect_options options = {.arguments = arguments};
    if (action->operand && count > 2 && arguments[2][0] != '-')
        options.name = arguments[2];
    read_options(&options, arguments + (options.name ? 3 : 2));
    if (action->operand && (!options.name || !*base_name(options.name)))
        REJECT("too few arguments; usage: jitagent-perfcollect %s %s [FLAGS]", action->name,
               action->operand);
    signal(SIGCHLD, SIG_DFL); /* ignored, it would take the programs' statuses from us */
    int status = action->run(&options);
    strings_free(&options.events.tracepoints);
    return status;
}
