#include "tools/report/terminal/waits.h"

#include "tools/report/terminal/names.h"

enum {
    THREAD_NAMES_SHOWN = 4
};

struct pool {
    uint64_t weight;
    uint32_t name;
    uint32_t threads;
};

void own_waits_find(struct own_waits *waits, const struct view *view)
{
    const struct tree_node *nodes = view->tree.nodes.items;
    size_t count = view->self.count;
    *waits = (struct own_waits){*view, allocate(count, sizeof *waits->is_apart)};
    waits->view.self.items = allocate(count, sizeof *view->self.items);
    waits->view.total = 0;
    uint32_t *owners = allocate(count, sizeof *owners);
    for (uint32_t node = 1; node < count; node++) {
        bool is_own = view_is_frame(view, node) && view->facts.items[nodes[node].label].is_own;
        owners[node] = is_own ? node : owners[nodes[node].parent];
        waits->is_apart[node] = !owners[node];
        if (owners[node]) {
            waits->view.self.items[owners[node]] += view->self.items[node];
            waits->view.total += view->self.items[node];
        }
    }
    free(owners);
}

void own_waits_free(struct own_waits *waits)
{
    free(waits->view.self.items);
    free(waits->is_apart);
}

static void write_pools(FILE *stream, const struct profile *profile, const uint64_t *by_thread)
{
    VECTOR(struct pool) pools = {0};
    struct word_map by_name = {0};
    for (size_t thread = 0; thread < profile->threads.count; thread++) {
        uint32_t name = profile->threads.items[thread].name;
        if (!by_thread[thread])
            continue;
        if (!word_map_get(&by_name, name) || !pools.items) {
            vector_push(&pools, (struct pool){.name = name});
            word_map_put(&by_name, name, pools.count);
        }
        struct pool *pool = &pools.items[word_map_get(&by_name, name) - 1];
        pool->weight += by_thread[thread];
        pool->threads++;
    }
    vector_sort(&pools, compare_first_word);
    size_t shown = SMALLER(pools.count, THREAD_NAMES_SHOWN);
    for (size_t i = 1; i <= shown; i++) {
        const struct pool *pool = &pools.items[pools.count - i];
        fprintf(stream, "%13.2f s %5u %-7s  ", (double)pool->weight / 1e6, pool->threads,
                pool->threads == 1 ? "thread" : "threads");
        print_name(stream, profile_string(profile, pool->name), 0);
        fputc('\n', stream);
    }
    if (shown < pools.count)
        fprintf(stream, "%31sand %zu more; --format callees shows all\n", "", pools.count - shown);
    word_map_free(&by_name);
    vector_free(&pools);
}

void write_other_waits(FILE *stream, const struct own_waits *waits)
{
    const struct view *view = &waits->view;
    const struct profile *profile = view->profile;
    uint64_t *by_thread = allocate(profile->threads.count, sizeof *by_thread);
    uint64_t idle = 0;
    uint64_t cut = 0;
    vector_each (sample, &profile->samples) {
        if (!waits->is_apart[view->node_of_sample[sample - profile->samples.items]])
            continue;
        uint64_t weight = profile_weight(profile, sample);
        bool is_cut = stack_is_truncated(sample->end);
        *(is_cut ? &cut : &idle) += weight;
        by_thread[sample->thread] += is_cut ? 0 : weight;
    }
    if (idle)
        fprintf(stream, "\nSet apart: %.2f s in idle pool threads and others outside your code\n",
                (double)idle / 1e6);
    write_pools(stream, profile, by_thread);
    if (cut)
        fprintf(stream, "%sSet apart: %.2f s whose stacks are too short to tell\n",
                idle ? "" : "\n", (double)cut / 1e6);
    free(by_thread);
}
