#include "tools/report/diff/diff_page.h"

#include "tools/report/diff/wording.h"
#include "tools/report/html/page.h"

/* Columns hold whole numbers, and the square of a long wait may not fit one. */
static uint64_t whole_number(double value)
{
    const double most = 0x1p63;
    return (uint64_t)(value < most ? value + 0.5 : most);
}

static void add_side(struct pack *pack, const struct comparison *comparison, int index,
                     const uint32_t *numbers)
{
    const struct side *side = &comparison->sides[index];
    const struct profile *profile = side->runs->view->profile;
    /* Pooled runs weigh fractions of a sample. */
    double scale = side->runs->scale / (side->count > 1 ? 256 * (double)side->count : 1);
    json_object(&pack->head, NULL);
    json_number(&pack->head, "scale", "%.17g", scale);
    json_number(&pack->head, "coarseness", "%.17g", side->coarseness);
    json_unsigned(&pack->head, "samples", side->samples);
    pack_write_text(pack, "name", side->name);
    pack_write_text(pack, "command", profile_string(profile, profile->summary.command));
    json_end(&pack->head);

    size_t count = comparison->tree.nodes.count;
    struct tally *in_order = allocate(count, sizeof *in_order);
    for (size_t node = 0; node < side->own.count; node++)
        in_order[numbers[node]] = side->own.items[node];
    struct pack_table table =
        pack_add_table(pack, index == BEFORE ? "run0" : "run1", "weight squares");
    for (size_t i = 0; i < count; i++)
        pack_add_row(table, whole_number(in_order[i].weight / scale),
                     whole_number(in_order[i].squares / scale / scale));
    free(in_order);
}

/* In thousandths beyond 1, for each name. The caller frees them. */
static uint64_t *scatter_of(const struct comparison *comparison, const struct changes *changes)
{
    uint64_t *scatter = allocate(strings_count(&comparison->names), sizeof *scatter);
    vector_each (change, &changes->list)
        scatter[change->name] = whole_number(1000 * (change->scatter - 1));
    return scatter;
}

static void add_names(struct pack *pack, const struct comparison *comparison)
{
    uint64_t *own = scatter_of(comparison, &comparison->own);
    uint64_t *totals = scatter_of(comparison, &comparison->totals);
    struct pack_table frames = pack_add_table(pack, "frame", "name self total");
    for (uint32_t name = 0; name < strings_count(&comparison->names); name++)
        pack_add_row(frames, pack_string(pack, strings_at(&comparison->names, name)), own[name],
                     totals[name]);
    free(totals);
    free(own);
}

static void add_notes(struct pack *pack, const struct comparison *comparison)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        out_of_memory();
    write_notes(stream, comparison, "");
    fclose(stream);
    pack_write_lines(pack, "notes", text);
    free(text);
}

bool write_diff_page(FILE *stream, const struct comparison *comparison, struct error *error)
{
    struct pack pack;
    pack_init(&pack);
    add_names(&pack, comparison);
    add_notes(&pack, comparison);
    uint32_t *numbers = pack_add_tree(&pack, &comparison->tree);
    json_string(&pack.head, "kind", profile_views[comparison_view(comparison)].name);
    json_string(&pack.head, "unit", comparison->unit);
    json_number(&pack.head, "limit", "%.17g", comparison->limit);
    json_number(&pack.head, "drift", "%.17g", comparison->whole_margin);
    json_number(&pack.head, "sharedRatio", "%.17g", comparison->shared_ratio);
    json_boolean(&pack.head, "absolute", comparison->absolute);
    json_boolean(&pack.head, "total", comparison->by_total);
    json_array(&pack.head, "runs");
    add_side(&pack, comparison, BEFORE, numbers);
    add_side(&pack, comparison, AFTER, numbers);
    json_end(&pack.head);
    bool written = write_page(stream, &pack, NULL, error);
    free(numbers);
    pack_free(&pack);
    return written;
}
