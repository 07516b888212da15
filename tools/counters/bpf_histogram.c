#include "tools/counters/bpf_histogram.h"

#include "tools/counters/bpf_filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

/* The value goes to register 0, as bucket_condition reads it. */
static bool load_value(struct code *code, const struct field *field)
{
    if (!code_load_field(code, field))
        return false;
    if (field->signed_argument_size == 4) {
        code_label extended = code_new_label(code);
        code_jump_if(code, BPF_REG_0, BPF_JGT, UINT32_MAX, extended);
        code_extend(code, BPF_REG_0, 4, true);
        code_place(code, extended);
    }
    return true;
}

/* Replaces the value, which is in one of the buckets from `first` to `last`, with that one. */
static void search(struct code *code, const int64_t *points, size_t first, size_t last,
                   bool is_signed, code_label found)
{
    if (first == last) {
        code_with_number(code, BPF_MOV, BPF_REG_0, (int32_t)first);
        code_jump(code, found);
        return;
    }
    size_t middle = (first + last) / 2;
    code_label upper = code_new_label(code);
    code_jump_if(code, BPF_REG_0, is_signed ? BPF_JSGE : BPF_JGE, (uint64_t)points[middle], upper);
    search(code, points, first, middle, is_signed, found);
    code_place(code, upper);
    search(code, points, middle + 1, last, is_signed, found);
}

static void count_value(struct code *code, const struct histogram *histogram, int counts,
                        code_label end)
{
    const struct buckets *buckets = histogram->buckets;
    bool is_signed = histogram->field->is_signed || histogram->field->signed_argument_size;
    size_t first = 0;
    while (!is_signed && first < buckets->points.count && buckets->points.items[first] <= 0)
        first++;
    code_label found = code_new_label(code);
    search(code, buckets->points.items, first, buckets->points.count, is_signed, found);
    code_place(code, found);
    /* Atomic although the count is this CPU's own: at a system call a program may be preempted. */
    code_look_up(code, counts, end);
    code_with_number(code, BPF_MOV, BPF_REG_1, 1);
    code_add_atomically(code, BPF_REG_1, BPF_REG_0);
}

static char *find_inexpressible(const struct histogram *histogram)
{
    struct code code;
    code_begin(&code);
    char *reason = NULL;
    if (!load_value(&code, histogram->field))
        reason = format_string("eBPF cannot read %s", histogram->field->name);
    else if (histogram->filter &&
             !filter_compile(&code, &histogram->fields, histogram->filter, code_new_label(&code)))
        reason = copy_string("the eBPF program can filter only by the record's numbers");
    code_free(&code);
    return reason;
}

static bool attach(struct bpf_histogram *counting, const struct histogram *histogram)
{
    struct code code;
    code_begin(&code);
    code_label end = code_new_label(&code);
    if (counting->family.target.pid)
        family_compile_test(&counting->family, &code, end);
    if (histogram->filter)
        filter_compile(&code, &histogram->fields, histogram->filter, end);
    load_value(&code, histogram->field);
    count_value(&code, histogram, counting->counts, end);
    code_place(&code, end);
    return code_attach(&code, histogram->tracepoint->name, &counting->attached);
}

char *bpf_histogram_open(struct bpf_histogram *counting, const struct histogram *histogram,
                         struct target target)
{
    *counting = (struct bpf_histogram){.counts = -1, .attached = {-1, -1}};
    char *reason = find_inexpressible(histogram);
    if (reason)
        return reason;
    libbpf_set_print(NULL);
    counting->counts =
        bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, "jitagent_counts", sizeof(uint32_t),
                       sizeof(uint64_t), (uint32_t)buckets_count(histogram->buckets), NULL);
    bool is_for_all = target.kind == TARGET_MACHINE;
    if (counting->counts >= 0 &&
        (is_for_all ||
         family_watch_arrivals(&counting->family, target, histogram->tracepoint->name)) &&
        attach(counting, histogram) && (is_for_all || family_watch_exits(&counting->family)))
        return NULL;
    reason = format_string("the kernel refused the eBPF program (%s)", strerror(errno));
    bpf_histogram_close(counting);
    return reason;
}

bool bpf_histogram_read(const struct bpf_histogram *counting, uint64_t *counts, size_t count,
                        struct error *error)
{
    int cpus = libbpf_num_possible_cpus();
    if (cpus <= 0)
        return error_set(error, "cannot tell the number of CPUs from /sys: %s", strerror(-cpus));
    uint64_t *by_cpu = allocate((size_t)cpus, sizeof *by_cpu);
    bool is_read = true;
    for (uint32_t bucket = 0; is_read && bucket < count; bucket++) {
        is_read = bpf_map_lookup_elem(counting->counts, &bucket, by_cpu) == 0 ||
                  error_set(error, "cannot read the counts from the kernel: %s", strerror(errno));
        counts[bucket] = 0;
        for (int cpu = 0; cpu < cpus; cpu++)
            counts[bucket] += by_cpu[cpu];
    }
    free(by_cpu);
    return is_read;
}

uint64_t bpf_histogram_missed(const struct bpf_histogram *counting)
{
    struct bpf_prog_info facts;
    memset(&facts, 0, sizeof facts);
    uint32_t size = sizeof facts;
    bpf_obj_get_info_by_fd(counting->attached.program, &facts, &size);
    return facts.recursion_misses;
}

void bpf_histogram_close(struct bpf_histogram *counting)
{
    code_detach(counting->attached);
    if (counting->counts >= 0)
        close(counting->counts);
    family_close(&counting->family);
}
