/* The profile: samples with everything that a report shows, and nothing that refers outside.
 *
 * It is a set of tables that refer to one another by number. Item 0 of every table but the samples,
 * notes, bytes, marks, runtime events, fields, schedules, requests, throttlings and scopes is blank
 * and means "none". The structures are stored as they are, so they have no implicit padding and
 * only ever grow at the end. See docs/reference/formats.md. */
#ifndef TOOLS_FORMATS_PROFILE_H
#define TOOLS_FORMATS_PROFILE_H

#include "common/cursor.h"
#include "tools/base/error.h"
#include "tools/base/strings.h"
#include "tools/base/tree.h"
#include "tools/formats/stack_end.h"
#include "tools/formats/views.h"

enum code_kind {
    CODE_UNKNOWN,
    CODE_BASELINE,
    CODE_OPTIMIZED,
    CODE_PRECOMPILED,
    CODE_STUB,
    CODE_JIT_COMPILER,
    CODE_RUNTIME,
    CODE_NATIVE,
    CODE_KERNEL,
    CODE_OTHER_JIT, /* compiled at run time, tier unknown */
    CODE_INTERPRETED,
    CODE_UNSAMPLED, /* no code, but CPU time that no sample fell into */
    CODE_GC,        /* the runtime while it collects garbage */
    CODE_KIND_COUNT,
};

/* Whose code it is; see origins.h. */
enum code_origin {
    ORIGIN_UNKNOWN,
    ORIGIN_OWN,
    ORIGIN_LIBRARY,
    ORIGIN_FRAMEWORK, /* and the system's C library */
    ORIGIN_RUNTIME,
    ORIGIN_GC,
    ORIGIN_JIT_COMPILER,
    ORIGIN_KERNEL,
    ORIGIN_UNSAMPLED,
    ORIGIN_COUNT,
};

enum code_flags {
    CODE_IS_UNNAMED = 1 << 0,    /* the name is "[module+0x...]" or "[unknown]" */
    CODE_IS_MANAGED = 1 << 1,    /* in JIT memory or a precompiled image */
    CODE_IS_AT_OFFSET = 1 << 7,  /* its file could not be read, so its address is an offset there */
    CODE_IS_MARK = 1 << 8,       /* never stored: a report has put it in, as for a label */
    CODE_SHOWS_INLINED = 1 << 9, /* never stored: from pprof, where inlined functions are frames */
};

#define NO_IL_OFFSET UINT32_MAX
#define UNSAMPLED_NAME "[unsampled]"

struct profile_summary {
    uint64_t start_time;
    uint64_t end_time;
    uint64_t lost_samples;
    uint32_t command;      /* here and below, text is the number of a string */
    uint32_t architecture; /* as uname names it; none if the profile is of version 1 or from text */
    uint64_t wall_start_time; /* `start_time` in nanoseconds since 1970, or 0 if unknown */
};

enum event_flags {
    EVENT_OMITS_KERNEL = 1 << 0, /* it does not count while a thread is in the kernel */
    EVENT_IS_SUMMED = 1 << 1, /* as in pprof: a sample and its repeats have no times of their own */
};

struct profile_event {
    uint32_t name;
    uint32_t frequency;    /* samples a second that were asked for, or 0 */
    uint32_t view;         /* enum profile_view */
    uint32_t periods_vary; /* in the CPU view; see profile_weight */
    uint64_t lost;         /* its own samples, where they are not in the summary's count */
    uint32_t flags;
    uint32_t reserved;
};

struct profile_module {
    uint32_t name;
    uint32_t path;
    uint32_t build_id;
    uint32_t origin; /* enum code_origin, if the program's own files told the merge */
};

/* A native function, or one compiled version of a method. */
struct profile_code {
    uint64_t address; /* in its process for JIT code, otherwise in its file */
    uint64_t size;
    uint64_t load_time; /* 0 for code in a file */
    uint32_t name;
    uint32_t module;
    uint32_t tier;
    uint16_t kind;
    uint16_t flags;
    /* Its listing, if it was sampled and could be read. */
    uint32_t first_byte, byte_count;
    uint32_t first_mark, mark_count;
};

/* In a listing: where a line starts, or else the code that a direct call or jump goes to.
 * Each of the two kinds is in rising order. */
struct profile_mark {
    uint32_t offset;
    uint32_t position;
    uint32_t il_offset;
    uint32_t target;
};

/* A line of source. In an inlined function, `caller` is the position that it was inlined at. */
struct profile_position {
    uint32_t function; /* the inlined function's name; 0 in the code's own */
    uint32_t file;
    uint32_t line;
    uint32_t caller; /* a lower number */
    uint32_t text;   /* of the line, if its file was at hand */
    uint32_t module; /* of an inlined method, if it is known */
};

/* For a name whose dots alone would give a wrong type or namespace. They are in order of `name`. */
struct profile_scope {
    uint32_t name; /* of a method, or of the type of an object */
    uint32_t type;
    uint32_t name_space; /* 0 for the global one */
};

/* An instruction: the sampled one, or in a caller the last byte of the call. */
struct profile_frame {
    uint32_t code;
    uint32_t offset;
    uint32_t position;
    uint32_t il_offset;
};

/* One image of a process: exec starts another. */
struct profile_process {
    uint32_t pid;
    uint32_t name;
    uint32_t attributes; /* of its service, if it was recorded for a store; see attributes.h */
};

struct profile_thread {
    uint32_t process;
    uint32_t tid;
    uint32_t name;
};

struct profile_sample {
    uint64_t time; /* for a wait, its start */
    uint64_t period;
    uint32_t stack; /* the node of its leaf; a node's label is a frame */
    uint32_t thread;
    uint16_t event;
    uint16_t cpu;
    uint8_t end;            /* enum stack_end */
    uint8_t kind;           /* enum code_kind: what the thread was busy with */
    uint16_t repeats;       /* how many more samples it stands for, because the timer overran */
    uint32_t details;       /* a tracepoint's fields */
    uint32_t labels;        /* see labels.h */
    uint32_t logical_stack; /* or 0; see requests.h */
    uint8_t logical_end;
    uint8_t origin; /* enum code_origin: where its time went; worked out anew when it is read */
    uint16_t request_weight; /* see requests.h */
};

/* What the scheduler did with a thread. Times are nanoseconds. */
struct profile_schedule {
    uint64_t running;
    uint64_t waiting; /* runnable, but without a CPU */
    uint64_t blocked;
    uint64_t latency_sum, latency_max; /* from a wake-up to running */
    uint64_t latency_max_time;
    uint32_t thread;
    uint32_t switches, wakeups, migrations;
};

/* Something that a runtime did, such as "gc" or "jit". They are in order of time. */
struct profile_runtime_event {
    uint64_t time;     /* of its start */
    uint64_t duration; /* or 0 */
    uint32_t thread;
    uint32_t name;
    uint32_t stack; /* as in a sample, or 0 */
    uint32_t first_field, field_count;
    uint32_t end;     /* enum stack_end */
    uint32_t repeats; /* how many more it stands for, because a flood was sampled */
    uint32_t labels;
};

/* What a CPU quota did to the program since the recorder last looked. Times are nanoseconds. */
struct profile_throttling {
    uint64_t time;
    uint64_t periods;  /* in which it was stopped */
    uint64_t duration; /* for how long, over all CPUs */
    uint64_t quota, period;
};

enum request_part {
    PART_CPU,
    PART_AWAITING,
    PART_POOL,    /* ready, but without a thread */
    PART_BLOCKED, /* its thread waits for a task */
    PART_LOCKS,
    PART_GC,
    PART_COUNT,
};

/* A request that ended. Times are nanoseconds. */
struct profile_request {
    uint64_t start;
    uint64_t duration;
    uint64_t parts[PART_COUNT];
    uint32_t labels; /* its id and its endpoint are among them */
    uint32_t thread; /* on which it began */
    uint16_t status;
    uint16_t has_failed;
    float weight; /* for how many it stands, or 0 if all were seen */
};

enum field_type {
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_REAL, /* the bits of a double */
    FIELD_TEXT,
    FIELD_BOOLEAN,
};

struct profile_field {
    uint64_t value;
    uint32_t name;
    uint32_t type; /* enum field_type */
};

struct profile {
    struct profile_summary summary;
    struct strings strings;
    VECTOR(uint32_t) notes; /* the warnings of the merge */
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_code) codes;
    VECTOR(struct profile_position) positions;
    VECTOR(struct profile_frame) frames;
    struct tree stacks;
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_sample) samples;
    VECTOR(uint8_t) bytes;
    VECTOR(struct profile_mark) marks;
    VECTOR(struct profile_runtime_event) runtime_events;
    VECTOR(struct profile_field) fields;
    VECTOR(struct profile_schedule) schedules;
    struct tree label_sets;
    VECTOR(struct profile_request) requests;
    VECTOR(struct profile_throttling) throttlings;
    VECTOR(struct profile_scope) scopes;

    /* Not stored: the stacks that were cut have a frame that says so. */
    bool cuts_are_frames;
    /* Not stored: an enum code_origin for each code, and for each position of an inlined method. */
    VECTOR(uint8_t) code_origins, position_origins;
    /* Not stored: it was cut down to a range of time, which began so long after the recording. */
    bool is_part;
    uint64_t skipped_time;
    /* Not stored: how many recordings it was joined from, and their time without the gaps. */
    size_t part_count;
    uint64_t covered_time;
    /* Not stored: each sample has its logical stack in place of its thread's. */
    bool stacks_are_logical;
    /* Not stored: during a merge, the root that each position's file is in; see listing.h. */
    VECTOR(const struct root *) position_roots;
    /* Not stored: after a merge, the root that each module's path is in. */
    VECTOR(const struct root *) module_roots;
};

/* An event's first field of this name, or NULL. */
const struct profile_field *event_field(const struct profile *profile,
                                        const struct profile_runtime_event *event,
                                        const char *name);

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

static inline const char *profile_string(const struct profile *profile, uint32_t number)
{
    return strings_at(&profile->strings, number);
}

static inline uint32_t profile_intern(struct profile *profile, const char *string)
{
    return strings_intern(&profile->strings, string ? string : "");
}

/* A new frame that is only a name. */
uint32_t profile_add_bare_frame(struct profile *profile, uint32_t name);

/* Whether whoever shows a stack with this enum stack_end has to mark it as truncated. */
static inline bool profile_lacks_cut_mark(const struct profile *profile, unsigned end)
{
    return stack_is_truncated(end) && !profile->cuts_are_frames;
}

const char *code_kind_name(unsigned kind);

bool event_is_clock(const char *name);

/* How long it was recorded for. */
static inline uint64_t profile_duration(const struct profile *profile)
{
    return profile->part_count ? profile->covered_time
                               : profile->summary.end_time - profile->summary.start_time;
}

/* The view to show unless another is asked for. A pprof file may have none of CPU time. */
static inline unsigned profile_first_view(const struct profile *profile)
{
    const struct profile_event *first = &profile->events.items[profile->events.count > 1];
    return first->flags & EVENT_IS_SUMMED ? first->view : VIEW_CPU;
}

/* Sets each event's `periods_vary`, once all samples are in. */
void profile_compare_periods(struct profile *profile);

/* What an event's weights count, as in a sentence and over a column. */
struct weight_unit {
    const char *name;
    const char *heading;
};

struct weight_unit profile_weight_unit(const struct profile *profile,
                                       const struct profile_event *event);

/* Always in proportion to the period. While all samples of a perf event stand for the same, they
 * are just counted; otherwise each weighs the nanoseconds or events of its own period. */
static inline uint64_t profile_weight(const struct profile *profile,
                                      const struct profile_sample *sample)
{
    const struct profile_event *event = &profile->events.items[sample->event];
    unsigned view = event->view;
    if (view == VIEW_CPU)
        return event->periods_vary ? sample->period : 1 + (uint64_t)sample->repeats;
    return profile_views[view].period == PERIOD_NANOSECONDS ? (sample->period + 500) / 1000
                                                            : sample->period;
}

/* Every number in a profile that was read is known to be in range.
 * Whether or not reading succeeds, the profile is the caller's to free. */
bool profile_write(const struct profile *profile, const char *path, struct error *error);
bool profile_read(struct profile *profile, const char *path, struct error *error);

/* Reads no more than that. False if the file is no profile. */
bool profile_read_summary(struct profile_summary *summary, const char *path);

/* By its first bytes. A pipe is not looked into. */
bool path_is_profile(const char *path);
bool profile_parse(struct profile *profile, const char *path, struct cursor bytes,
                   struct error *error);

#endif
