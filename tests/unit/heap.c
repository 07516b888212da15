/* A made-up runtime, whose handles are their objects, and a log that keeps each site's bytes. */
#include "tests/unit/unit.h"

#include "agent/events/heap.h"
#include "common/basics.h"
#include "common/event_names.h"

enum {
    OBJECT_BYTES = 100000,
    SITES = 3,
};

static struct {
    bool is_alive[1 << 20];
    size_t object_count;
    size_t handles, most_handles;
    uint64_t bytes[1 << 16];
    size_t described, ended;
} world;

int jitagent_event(const struct jitagent_event *event)
{
    world.bytes[event_number(event, "site")] = event_number(event, "bytes");
    world.described += *event_text(event, "type") != '\0';
    world.ended += event_number(event, "ended");
    return 0;
}

void jitagent_warn(const char *message)
{
    CHECK_TEXT(message, "");
}

static void *create(void *object)
{
    world.handles++;
    world.most_handles = LARGER(world.most_handles, world.handles);
    return object;
}

static bool is_alive(void *handle)
{
    return *(bool *)handle;
}

static void destroy(void *handle)
{
    (void)handle;
    CHECK(world.handles-- > 0);
}

static const struct heap_handles handles = {create, is_alive, destroy, NULL};

/* All stacks have one key, and differ in their only word. */
static bool allocate_at(uint64_t word, bool stays, bool has_stack)
{
    const struct jitagent_field type = {"type", JITAGENT_FIELD_TEXT, .text = "Thing"};
    const struct jitagent_event event = {
        .fields = &type, .field_count = 1, .frames = &word, .frame_count = 1};
    const struct heap_origin origin = {
        1, &word, has_stack ? &event : NULL, {&(struct stack_mark){0, word}, 1}, NULL};
    world.is_alive[world.object_count] = stays;
    return heap_follow(&origin, &world.is_alive[world.object_count++], OBJECT_BYTES);
}

static void collect(void)
{
    heap_collection_begins();
    heap_collection_ended(true);
}

TEST(followed_objects_are_bounded_and_keep_their_sums)
{
    uint64_t kept[SITES] = {0};
    heap_start(&handles);
    for (uint64_t i = 0; i < 600000; i++) {
        uint64_t site = i < SITES ? i : random_below(SITES);
        bool stays = random_below(SITES) < site;
        kept[site] += stays ? OBJECT_BYTES : 0;
        CHECK(allocate_at(site, stays, i < SITES));
        if (i % 50000 == 49999)
            collect();
    }
    CHECK(world.most_handles <= 2 * 8192 + 1 && world.bytes[1] == 0);
    for (int site = 1; site < SITES; site++)
        CHECK(world.bytes[1 + site] > kept[site] / 100 * 85 &&
              world.bytes[1 + site] < kept[site] / 100 * 115);
    heap_stop();
    CHECK(world.handles == 0 && world.ended == 0);
}

TEST(an_object_counts_from_its_first_collection_to_its_last)
{
    heap_start(&handles);
    CHECK(!allocate_at(7, true, false) && allocate_at(7, true, true));
    heap_collection_begins();
    CHECK(allocate_at(7, true, false) && world.bytes[1] == 0);
    heap_collection_ended(true);
    CHECK(world.bytes[1] == OBJECT_BYTES);
    collect();
    CHECK(world.bytes[1] == 2 * (uint64_t)OBJECT_BYTES && world.described == 1);
    heap_code_is_gone();
    CHECK(!allocate_at(7, true, false) && world.ended == 0);
    memset(world.is_alive, false, world.object_count);
    collect();
    CHECK(world.bytes[1] == 0 && world.ended == 1 && world.handles == 0);
}

TEST(sites_end_when_their_stacks_give_way)
{
    heap_start(&handles);
    for (uint64_t word = 0; word < 10000; word++)
        CHECK(allocate_at(word, false, true));
    collect();
    CHECK(world.described == 10000 && world.ended == 10000 - KNOWN_IN_A_SET);
}

TEST(marks_lose_stale_copies_and_no_frame)
{
    static struct stack_mark items[2][MOST_STACK_MARKS];
    struct stack_marks known = {items[0], 0};
    struct stack_marks seen = {items[1], 0};
    const struct jitagent_event event = {.frames = (uint64_t[]){10, 20}, .frame_count = 2};
    const uint64_t clean[] = {0, 10, 0, 20};
    stack_marks_find(&known, (uint64_t[]){20, 10, 0, 20}, 4, &event);
    CHECK(known.count == 3 && !stack_marks_hold(known, clean));
    stack_marks_find(&seen, (uint64_t[]){0, 0, 10, 20}, 4, &event);
    CHECK(!stack_marks_keep_shared(&known, seen, &event) && known.count == 3);
    stack_marks_find(&seen, clean, 4, &event);
    CHECK(stack_marks_keep_shared(&known, seen, &event) && stack_marks_hold(known, clean));
    CHECK(!stack_marks_hold(known, (uint64_t[]){20, 10, 0, 21}));
    stack_marks_find(&seen, clean, 3, &event);
    CHECK(seen.count == 0);
}
