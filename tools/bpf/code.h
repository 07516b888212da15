/* Assembles eBPF programs, so that no compiler is needed at run time, and attaches them to
 * tracepoints and perf events. */
#ifndef TOOLS_BPF_CODE_H
#define TOOLS_BPF_CODE_H

#include "tools/perf_events/fields.h"

#include <linux/bpf.h>

/* Calls change registers 0 to 5. */
enum {
    RECORD_REGISTER = BPF_REG_6, /* the tracepoint's record, from code_begin on */
};

typedef int16_t code_label;

struct code {
    VECTOR(struct bpf_insn) instructions; /* a jump holds its label until the code is attached */
    VECTOR(size_t) label_positions;
};

void code_begin(struct code *code);
void code_free(struct code *code);

code_label code_new_label(struct code *code);
void code_place(struct code *code, code_label label);

/* `operation` is BPF_MOV, BPF_ADD and the like, on all 64 bits. */
void code_with_number(struct code *code, int operation, int target, int32_t number);
void code_with_register(struct code *code, int operation, int target, int source);
void code_set(struct code *code, int target, uint64_t number);
void code_set_map(struct code *code, int target, int map);

/* Keeps the low `size` bytes of a register. */
void code_extend(struct code *code, int target, unsigned size, bool is_signed);

/* Sizes are in bytes. */
void code_load(struct code *code, int target, unsigned size, int base, int offset);
void code_store(struct code *code, int source, unsigned size, int base, int offset);

/* To the 64-bit word that `address` points at. */
void code_add_atomically(struct code *code, int source, int address);

/* The field's value goes to register 0. False if programs cannot read that field. */
bool code_load_field(struct code *code, const struct field *field);

void code_call(struct code *code, enum bpf_func_id helper);

/* Points register 0 at the element of a map whose 32-bit key is in register 0, or jumps. */
void code_look_up(struct code *code, int map, code_label missing);

void code_jump(struct code *code, code_label label);

/* `condition` is BPF_JEQ, BPF_JSGE and the like. It may change register 5. */
void code_jump_if(struct code *code, int left, int condition, uint64_t right, code_label label);

/* Descriptors, or -1. */
struct attached_code {
    int program;
    int link;
};

/* Ends the code, loads it and runs it at a tracepoint on the whole machine. The code is freed.
 * False with errno set. */
bool code_attach(struct code *code, const char *tracepoint, struct attached_code *attached);

/* The same for code that does not read the record. The kernel takes it off much faster. */
bool code_attach_raw(struct code *code, const char *tracepoint, struct attached_code *attached);

/* The same at the entry of one of the kernel's functions, by a kprobe. */
bool code_attach_to_function(struct code *code, const char *name, struct attached_code *attached);

/* Ends the code with a result. */
void code_return(struct code *code, int32_t result);

/* Loads code for PERF_EVENT_IOC_SET_BPF on a sampled event, and frees it. The sample is dropped if
 * the code returns 0, and kept if it runs to its end. A descriptor, or -1 with errno set. */
int code_load_filter(struct code *code);

void code_detach(struct attached_code attached);

#endif
