/* The part of os/arch.h for x86-64. */
#ifndef IJEN_OS_ARCH_X86_64_H
#define IJEN_OS_ARCH_X86_64_H

enum {
    ARCH_HAS_BREAKPOINTS = true,
    ARCH_HAS_LINK_REGISTER = false,
    ARCH_RULE_UNIT = 1, /* The bytes in one step of a frame_rule's fp_offset. */
    ARCH_REGISTER_COUNT = 16,
    /* Register numbers in unwind tables (System V AMD64 ABI, figure 3.36). */
    ARCH_DWARF_FP = 6,
    ARCH_DWARF_SP = 7,
    ARCH_DWARF_RETURN = 16,
    /* Relocations that fill in the address of an imported function. */
    ARCH_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    ARCH_RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    ARCH_RELOCATION_POINTER = R_X86_64_64,
    /* Where a ucontext_t keeps what a walk needs to cross a signal frame. */
    ARCH_CONTEXT_PC = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
    ARCH_CONTEXT_SP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
    ARCH_CONTEXT_FP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
};

/* Defines a function of two arguments that passes them to `chooser`, and jumps to the function that
 * this returns, which then sees the first caller's return address. C cannot promise that. */
#define ARCH_FORWARDER(type, name, chooser)                                                        \
    __asm__(".pushsection .text." #name ", \"ax\", @progbits\n"                                    \
            ".globl " #name "\n.hidden " #name "\n.type " #name ", @function\n" #name ":\n"        \
            ".cfi_startproc\nendbr64\n"                                                            \
            "sub $24, %rsp\n.cfi_adjust_cfa_offset 24\n"                                           \
            "mov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n"                                                \
            "call " #chooser "\n"                                                                  \
            "mov (%rsp), %rdi\nmov 8(%rsp), %rsi\n"                                                \
            "add $24, %rsp\n.cfi_adjust_cfa_offset -24\n"                                          \
            "jmp *%rax\n"                                                                          \
            ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection");                          \
    __attribute__((visibility("hidden"))) type name

SIGNAL_SAFE static inline size_t arch_page_bytes(void) {
    return 4096;
}

/* Return addresses are not signed here. */
SIGNAL_SAFE static ALWAYS_INLINE uintptr_t arch_strip(uintptr_t address) {
    return address;
}

struct registers {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t general[ARCH_REGISTER_COUNT]; /* In the order of the instruction encoding. */
};

SIGNAL_SAFE static inline void arch_read_registers(const ucontext_t *context,
                                                   struct registers *out) {
    static const uint8_t ORDER[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    const greg_t *saved = context->uc_mcontext.gregs;
    out->pc = (uintptr_t)saved[REG_RIP];
    out->sp = (uintptr_t)saved[REG_RSP];
    out->fp = (uintptr_t)saved[REG_RBP];
#pragma GCC unroll 16
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        out->general[i] = (uintptr_t)saved[ORDER[i]];
}

/* The two-byte `syscall` instruction leaves its return address in rcx. */
SIGNAL_SAFE static inline struct arch_system_call
arch_context_system_call(const ucontext_t *context) {
    const greg_t *saved = context->uc_mcontext.gregs;
    return (struct arch_system_call){
        saved[REG_RCX] == saved[REG_RIP],
        saved[REG_RCX] == saved[REG_RIP] + 2,
        saved[REG_RAX],
        {(uintptr_t)saved[REG_RDI], (uintptr_t)saved[REG_RSI], (uintptr_t)saved[REG_RDX]}};
}

SIGNAL_SAFE static inline uintptr_t arch_context_pc(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

SIGNAL_SAFE static inline void arch_context_set_pc(ucontext_t *context, uintptr_t pc) {
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

#endif
