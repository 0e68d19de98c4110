#include "hotspot/method.h"

#include "hotspot/numbers.h"

enum { HAS_LINE_TABLE = 1, MAX_LINE_ENTRIES = 65536, LOWEST_POINTER = 4096 };

/* Saves most faults on garbage, each of which would cost microseconds. */
static bool is_pointer(uintptr_t value) {
    return value % sizeof(void *) == 0 && value >= LOWEST_POINTER && value >> 56 == 0;
}

static uintptr_t pool_symbol(const struct hotspot_layout *vm, uintptr_t const_method,
                             struct vm_field index_field) {
    uintptr_t pool = peek_word(const_method + vm->const_pool.offset);
    size_t index = peek_u16(const_method + index_field.offset);
    return peek_word(pool + vm->pool_size + index * sizeof(void *));
}

static struct peek_text symbol_text(const struct hotspot_layout *vm, uintptr_t symbol) {
    return (struct peek_text){symbol + vm->symbol_body.offset,
                              peek_u16(symbol + vm->symbol_length.offset)};
}

/* What tells a method from one that a redefinition of its class put at the same address. */
static uint64_t hash_shape(const struct hotspot_layout *vm, const struct method *method) {
    uint64_t name = peek_u16(method->const_method + vm->const_name.offset);
    uint64_t pool = peek_word(method->const_method + vm->const_pool.offset);
    return hash_mix(hash_mix(method->address, method->const_method ^ name << 48),
                    pool ^ (uint64_t)method->code_size << 48);
}

bool method_read(const struct hotspot_layout *vm, uintptr_t address, struct method *out) {
    uintptr_t const_method = is_pointer(address) ? peek_word(address + vm->method_const.offset) : 0;
    if (!is_pointer(const_method) || !is_pointer(peek_word(const_method + vm->const_pool.offset)))
        return false;
    *out = (struct method){address, const_method, const_method + vm->const_method_size,
                           peek_u16(const_method + vm->const_code_size.offset)};
    /* The count rises before the class's memory is freed (InstanceKlass::unload_class). */
    out->key = vm->unload_count_at ? hash_mix(hash_shape(vm, out), peek_word(vm->unload_count_at))
                                   : method_identity(vm, out);
    return out->key != 0;
}

struct peek_text method_class_name(const struct hotspot_layout *vm, const struct method *method) {
    uintptr_t pool = peek_word(method->const_method + vm->const_pool.offset);
    uintptr_t holder = peek_word(pool + vm->pool_holder.offset);
    return is_pointer(holder) ? symbol_text(vm, peek_word(holder + vm->klass_name.offset))
                              : (struct peek_text){0};
}

/* Generated classes of one shape reuse each other's addresses exactly, down to the symbols, so the
 * class's name itself has to be part of it. */
uint64_t method_identity(const struct hotspot_layout *vm, const struct method *method) {
    uintptr_t name = pool_symbol(vm, method->const_method, vm->const_name);
    __builtin_prefetch((const void *)name);
    __builtin_prefetch((const void *)pool_symbol(vm, method->const_method, vm->const_signature));
    struct peek_text class_name = method_class_name(vm, method);
    return class_name.size ? peek_hash(hash_mix(hash_shape(vm, method), name), class_name) | 1 : 0;
}

struct peek_text method_name(const struct hotspot_layout *vm, const struct method *method) {
    return symbol_text(vm, pool_symbol(vm, method->const_method, vm->const_name));
}

struct peek_text method_signature(const struct hotspot_layout *vm, const struct method *method) {
    return symbol_text(vm, pool_symbol(vm, method->const_method, vm->const_signature));
}

uint16_t method_access(const struct hotspot_layout *vm, const struct method *method) {
    return peek_u16(method->address + vm->method_access.offset);
}

/* The table follows the bytecode (CompressedLineNumberReadStream in oops/method.cpp). It is in
 * class-file order, which need not be bytecode order. */
uint32_t method_line(const struct hotspot_layout *vm, const struct method *method,
                     uint32_t bytecode_index) {
    if (!(peek_u16(method->const_method + vm->const_flags.offset) & HAS_LINE_TABLE))
        return 0;
    uintptr_t at = method->code + method->code_size;
    uint32_t index = 0;
    uint32_t line = 0;
    uint32_t best_index = 0;
    uint32_t best_line = 0;
    for (size_t i = 0; i < MAX_LINE_ENTRIES; i++) {
        uint8_t step = peek_u8(at++);
        if (step == 0)
            break;
        index += step == 0xff ? hotspot_read_signed(vm, &at) : step >> 3U;
        line += step == 0xff ? hotspot_read_signed(vm, &at) : step & 7U;
        if (index == bytecode_index)
            return line;
        if (index < bytecode_index && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return best_line;
}

bool method_may_lock(const struct hotspot_layout *vm, const struct method *method) {
    enum { MONITOR_EXIT = 0xc3, MAX_CODE_BYTES = 0xffff };
    bool locks = method_access(vm, method) & METHOD_ACCESS_SYNCHRONIZED;
    for (uint32_t i = 0; !locks && i < method->code_size && i < MAX_CODE_BYTES; i++)
        locks = peek_u8(method->code + i) == MONITOR_EXIT;
    return locks;
}
