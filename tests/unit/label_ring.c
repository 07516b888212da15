#include "tests/unit/unit.h"

#include "agent/log/label_ring.h"

static struct label_ring ring;
static char taken[LABEL_RING_SIZE];

/* Entry number `time` has that many bytes, modulo 200, each of which is the number too. */
static bool add_numbered(uint64_t time)
{
    char data[200];
    memset(data, (char)time, sizeof data);
    struct jitagent_log_entry entry = {time, time % 200, JITAGENT_ENTRY_TEXT, time % 3};
    return label_ring_add(&ring, entry, data);
}

TEST(a_label_ring_gives_every_entry_back_or_tells_of_its_loss)
{
    uint64_t next = 1;
    unsigned losses = 0;
    ring.added = ring.taken = UINT32_MAX - 100000; /* the counts wrap round too */
    for (int round = 0; round < 300; round++) {
        uint64_t expected = next;
        for (uint64_t count = random_below(500); count--; next++) {
            if (!add_numbered(next))
                label_ring_note_loss(&ring, next);
        }
        size_t size = label_ring_take(&ring, taken);
        struct jitagent_log_entry entry = {0};
        for (size_t at = 0; at < size; at += sizeof entry + entry.size) {
            CHECK(entry.kind != JITAGENT_ENTRY_LOST);
            memcpy(&entry, taken + at, sizeof entry);
            CHECK(entry.time == expected++);
            CHECK(!entry.size || taken[at + sizeof entry + entry.size - 1] == (char)entry.time);
        }
        bool has_lost = entry.kind == JITAGENT_ENTRY_LOST;
        CHECK(has_lost ? ring.has_lost && !ring.keys_set : expected == next);
        losses += has_lost;
    }
    CHECK(losses > 10 && losses < 290);
}
