#include "tools/report/html/listings.h"

#include "tools/report/annotate/instructions.h"

/* An instruction adds about nine bytes to the file. */
enum {
    MOST_ROWS_OF_WHOLE_CODES = 60000,
    MOST_ROWS = 160000,
    LONGEST_WHOLE_CODE = 10000, /* in rows, which a browser has to lay out */
    ROWS_ROUND_A_SAMPLE = 6,
};

struct writer {
    struct pack *pack;
    const struct profile *profile;
    const struct page_stacks *stacks;
    struct pack_table rows;
    size_t row_count;
    size_t whole_row_count;
};

struct place_in_rows {
    uint64_t first;
    uint64_t count;
};

/* Returns a flag for each row, to be freed. */
static bool *choose_rows(struct writer *writer, const struct instructions *all, uint32_t number)
{
    size_t count = all->rows.count;
    bool *chosen = allocate(count, sizeof *chosen);
    if (count <= LONGEST_WHOLE_CODE &&
        writer->whole_row_count + count <= MOST_ROWS_OF_WHOLE_CODES) {
        writer->whole_row_count += count;
        return memset(chosen, true, count);
    }
    const uint64_t *sites = writer->stacks->sites.items;
    size_t end = vector_count_at_most(&writer->stacks->sites, word_of_pair(number, UINT32_MAX));
    for (; end && sites[end - 1] >> 32 == number; end--) {
        size_t row = vector_count_at_most(&all->rows, (uint32_t)sites[end - 1]) - 1;
        size_t first = row - SMALLER(row, ROWS_ROUND_A_SAMPLE);
        memset(chosen + first, true, SMALLER(row + ROWS_ROUND_A_SAMPLE + 1, count) - first);
    }
    return chosen;
}

/* The page counts from the start of the code, and names what lies outside. */
static uint32_t add_text(struct writer *writer, const struct instructions *all,
                         const struct instruction_row *row)
{
    char offset[24] = "";
    if (row->target != NO_ROW)
        snprintf(offset, sizeof offset, "+0x%llx",
                 (unsigned long long)all->rows.items[row->target].offset);
    char text[LONGEST_INSTRUCTION_TEXT];
    instructions_spell(all, row, row->target != NO_ROW || row->callee ? offset : NULL, text);
    return pack_string(writer->pack, text);
}

static void add_row(struct writer *writer, const struct instructions *all,
                    const struct instruction_row *row, uint64_t skipped,
                    const struct profile_mark *line)
{
    const struct profile *profile = writer->profile;
    struct pack *pack = writer->pack;
    uint32_t source = line ? profile->positions.items[line->position].text : 0;
    uint32_t text = add_text(writer, all, row);
    uint32_t lanes = pack_string(pack, row->lanes);
    uint32_t callee =
        pack_string(pack, profile_string(profile, profile->codes.items[row->callee].name));
    uint32_t place = line ? pack_source_place(pack, profile, line->position, line->il_offset) : 0;
    pack_add_row(writer->rows, skipped, row->instruction.length, text, lanes,
                 row->instruction.flow == FLOW_CALL, callee, place,
                 pack_string(pack, profile_string(profile, source)));
    writer->row_count++;
}

static void add_listing(struct writer *writer, uint32_t number)
{
    const struct profile *profile = writer->profile;
    const struct profile_code *code =
        &profile->codes.items[writer->stacks->codes.items[number].code];
    struct instructions all;
    if (!instructions_open(&all, profile, code))
        return;
    bool *chosen = choose_rows(writer, &all, number);
    const struct profile_mark *line = NULL;
    uint64_t end = 0;
    vector_each (row, &all.rows) {
        line = row->line ? row->line : line;
        if (!chosen[row - all.rows.items])
            continue;
        add_row(writer, &all, row, row->offset - end, line);
        line = NULL;
        end = row->offset + row->instruction.length;
    }
    free(chosen);
    instructions_close(&all);
}

void pack_add_listings(struct pack *pack, const struct profile *profile,
                       const struct page_stacks *stacks)
{
    const char *columns = "skipped length text lanes calls target place source";
    struct writer writer = {pack, profile, stacks, .rows = pack_add_table(pack, "row", columns)};
    size_t count = stacks->codes.count;
    uint64_t *hottest_first = allocate(count, sizeof *hottest_first);
    for (uint32_t i = 0; i < count; i++)
        hottest_first[i] = word_of_pair(~stacks->codes.items[i].samples, i);
    qsort(hottest_first, count, sizeof *hottest_first, compare_first_word);

    struct place_in_rows *places = allocate(count, sizeof *places);
    for (size_t i = 0; i < count && writer.row_count < MOST_ROWS; i++) {
        uint32_t number = (uint32_t)hottest_first[i];
        size_t first = writer.row_count;
        add_listing(&writer, number);
        if (writer.row_count > first)
            places[number] = (struct place_in_rows){first, writer.row_count - first};
    }
    struct pack_table table = pack_add_table(pack, "listing", "first count address");
    for (size_t i = 0; i < count; i++) {
        char address[24];
        snprintf(address, sizeof address, "0x%llx",
                 (unsigned long long)profile->codes.items[stacks->codes.items[i].code].address);
        pack_add_row(table, places[i].first, places[i].count,
                     places[i].count ? pack_string(pack, address) : 0);
    }
    free(places);
    free(hottest_first);
}
