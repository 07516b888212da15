#include "tools/report/diff/diff_page.h"

#include "tools/report/html/page.h"

/* Columns hold whole numbers, and the square of a long wait may not fit one. */
static uint64_t whole_number(double value)
{
    const double most = 0x1p63;
    return (uint64_t)(value < most ? value : most);
}

static void add_run(struct pack *pack, const struct comparison *comparison, int index,
                    const uint32_t *numbers)
{
    const struct run *run = &comparison->runs[index];
    const struct profile *profile = run->view->profile;
    json_object(&pack->head, NULL);
    json_number(&pack->head, "scale", "%.17g", run->scale);
    json_number(&pack->head, "coarseness", "%.17g", run->coarseness);
    pack_write_text(pack, "name", run->name);
    pack_write_text(pack, "command", profile_string(profile, profile->summary.command));
    json_end(&pack->head);

    size_t count = comparison->tree.nodes.count;
    struct tally *in_order = allocate(count, sizeof *in_order);
    for (size_t node = 0; node < run->own.count; node++)
        in_order[numbers[node]] = run->own.items[node];
    struct pack_table table =
        pack_add_table(pack, index == BEFORE ? "run0" : "run1", "weight squares");
    for (size_t i = 0; i < count; i++)
        pack_add_row(table, whole_number(in_order[i].weight), whole_number(in_order[i].squares));
    free(in_order);
}

bool write_diff_page(FILE *stream, const struct comparison *comparison, struct error *error)
{
    struct pack pack;
    pack_init(&pack);
    struct pack_table frames = pack_add_table(&pack, "frame", "name");
    for (uint32_t name = 0; name < strings_count(&comparison->names); name++)
        pack_add_row(frames, pack_string(&pack, strings_at(&comparison->names, name)));
    uint32_t *numbers = pack_add_tree(&pack, &comparison->tree);
    json_string(&pack.head, "unit", comparison->unit);
    json_number(&pack.head, "limit", "%.17g", comparison->limit);
    json_boolean(&pack.head, "absolute", comparison->absolute);
    json_boolean(&pack.head, "total", comparison->by_total);
    json_array(&pack.head, "runs");
    add_run(&pack, comparison, BEFORE, numbers);
    add_run(&pack, comparison, AFTER, numbers);
    json_end(&pack.head);
    bool written = write_page(stream, &pack, NULL, error);
    free(numbers);
    pack_free(&pack);
    return written;
}
