#include "tests/unit/unit.h"

#include "agent/events/allocations.h"
#include "common/dotnet/event_payload.h"
#include "common/dotnet/provider_list.h"
#include "common/dotnet/wide_text.h"
#include "common/utf16.h"
#include "tools/base/memory.h"
#include "tools/formats/event_list.h"

/* Three sites take turns with objects of very different sizes, as a loop would. */
TEST(sampled_allocations_keep_their_sum_and_shares)
{
    const uint64_t widest_gap = (uint64_t)96 << 20;
    const uint64_t sizes[] = {1000, 3000, 12000};
    struct allocation_sampler sampler = {.random = 1};
    static struct allocation_pace pace;
    uint64_t allocated[3] = {0};
    uint64_t charged[3] = {0};
    for (int i = 0; i < 30000000; i++) {
        allocated[i % 3] += sizes[i % 3];
        charged[i % 3] += allocation_sampler_count(&sampler, &pace, sizes[i % 3]);
    }
    uint64_t total = allocated[0] + allocated[1] + allocated[2];
    CHECK(charged[0] + charged[1] + charged[2] - (total - widest_gap) < 2 * widest_gap);
    for (int site = 0; site < 3; site++)
        CHECK(charged[site] - (allocated[site] - total / 20) < total / 10);
    uint64_t huge = (uint64_t)8 << 30;
    CHECK(allocation_sampler_count(&sampler, &pace, huge) - (huge - widest_gap) < 2 * widest_gap);
}

TEST(provider_lists_are_read_as_typed)
{
    struct provider_list list = {0};
    CHECK(!provider_list_parse(&list, " A:0x10:4 ,B+A:1:2,\r\nC::3,D:FFFFFFFFFFFFFFFF:0,\n"));
    CHECK(list.count == 4 && list.items[0].keywords == 0x11 && list.items[0].level == 4);
    CHECK(provider_list_find(&list, "B")->keywords == UINT64_MAX && list.items[1].level == 5);
    CHECK(list.items[2].keywords == UINT64_MAX && list.items[2].level == 3);
    CHECK(list.items[3].level == 5);
    const char *const wrong[] = {
        "A:xyz", "A:1:6", "A:1:2:3", ":1", "*", "A:-1", "A:10000000000000000"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        char *text = format_string("Good,%s,Also", wrong[i]);
        list = (struct provider_list){0};
        CHECK(provider_list_parse(&list, text) == text + 5 && list.count == 2);
        free(text);
    }
}

TEST(lists_of_groups_are_checked)
{
    CHECK(!event_list_check("GC, alloc+all,jit\r\n"));
    char *problem = event_list_check("gc,lock");
    CHECK(problem && strstr(problem, "'lock'") && strstr(problem, "locks"));
    free(problem);
}

TEST(wide_text_survives_the_round_trip)
{
    for (int round = 0; round < 2000; round++) {
        const char *const pieces[] = {"a", "-", "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x93\xa6"};
        char buffers[2][100];
        struct text text = text_over(buffers[0], sizeof buffers[0]);
        for (uint64_t count = random_below(20); count--;)
            text_add(&text, pieces[random_below(5)]);
        uint16_t wide[41];
        size_t capacity = round % 2 ? 41 : 1 + random_below(40);
        utf16_from_utf8(wide, capacity, text.data);
        struct text back = text_over(buffers[1], sizeof buffers[1]);
        struct cursor utf16 = cursor_over(wide, 2 * capacity);
        text_add_utf16(&back, &utf16);
        CHECK(!utf16.failed && starts_with(text.data, back.data));
        CHECK(capacity < 41 || back.length == text.length);
    }
}

/* An event of integers of every width and sign; cut anywhere, it falls back on its bytes. */
TEST(integer_payloads_are_read_or_shown_raw)
{
    static struct event_payload read;
    for (int round = 0; round < 2000; round++) {
        VECTOR(uint8_t) metadata = {0};
        VECTOR(uint8_t) payload = {0};
        uint32_t count = 1 + (uint32_t)random_below(8);
        int64_t values[8];
        const uint8_t head[24] = {[4] = 'E'};
        vector_append(&metadata, head, sizeof head);
        vector_append(&metadata, (const uint8_t *)&count, sizeof count);
        for (uint32_t i = 0; i < count; i++) {
            uint8_t code = (uint8_t)(5 + random_below(8));
            const uint8_t parameter[8] = {code, [4] = (uint8_t)('a' + i)};
            values[i] = code % 2 ? (int64_t)random_below(256) - 128 : (int64_t)random_below(256);
            vector_append(&metadata, parameter, sizeof parameter);
            vector_append(&payload, (const uint8_t *)&values[i], (size_t)1 << (code - 5) / 2);
        }
        struct jitagent_raw_event event = {.provider = "P",
                                           .metadata = metadata.items,
                                           .metadata_size = (uint32_t)metadata.count,
                                           .payload = payload.items,
                                           .payload_size = (uint32_t)payload.count};
        event_payload_read(&read, &event);
        CHECK(read.count == 3 + count);
        CHECK_TEXT(read.fields[1].text, "E");
        for (uint32_t i = 0; i < count; i++)
            CHECK(read.fields[3 + i].signed_number == values[i] &&
                  read.fields[3 + i].name[0] == 'a' + (int)i);
        event.payload_size = (uint32_t)random_below(event.payload_size);
        event_payload_read(&read, &event);
        CHECK(read.count == 4 && strlen(read.fields[3].text) == 2 * (size_t)event.payload_size);
        vector_free(&metadata);
        vector_free(&payload);
    }
}
