/* What the recorder noted of stubs and of the JIT's helpers. See docs/reference/formats.md. */
#ifndef TOOLS_MERGE_NAMES_GLUE_NOTES_H
#define TOOLS_MERGE_NAMES_GLUE_NOTES_H

#include "tools/base/strings.h"
#include "tools/space/machine.h"

struct stub_note {
    uint64_t time;
    uint64_t target;  /* or 0 */
    uint32_t kind;    /* among `names`; 0 if it was not recognised */
    uint32_t earlier; /* the index, plus one, of the note before it for the same instruction */
};

/* All zeros has no notes. */
struct glue_notes {
    struct strings names;
    VECTOR(struct stub_note) stubs;
    struct word_map last_stubs; /* an index plus one, by pid and address */
    struct word_map helpers;    /* a name, by build id and address */
};

/* Passes over lines that it does not understand. A trace need not have the file. */
void glue_notes_read(struct glue_notes *notes, const char *trace);
void glue_notes_free(struct glue_notes *notes);

/* These two give NULL where nothing is known. */
const struct stub_note *glue_notes_stub(const struct glue_notes *notes,
                                        const struct process *process, uint64_t address,
                                        uint64_t time);
const char *glue_notes_helper(const struct glue_notes *notes, const struct build_id *build_id,
                              uint64_t address);

#endif
