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

bool method_read(const struct hotspot_layout *vm, uintptr_t address, struct method *out) {
    if (!is_pointer(address))
        return false;
    uintptr_t const_method = peek_word(address + vm->method_const.offset);
    if (!is_pointer(const_method))
        return false;
    uintptr_t pool = peek_word(const_method + vm->const_pool.offset);
    if (!is_pointer(pool))
        return false;
    uintptr_t holder = peek_word(pool + vm->pool_holder.offset);
    if (!is_pointer(holder))
        return false;
    struct peek_text name = symbol_text(vm, peek_word(holder + vm->klass_name.offset));
    if (name.size == 0)
        return false;
    uint32_t code_size = peek_u16(const_method + vm->const_code_size.offset);

    /* Generated classes of one shape reuse each other's addresses exactly, down to the symbols, so
     * the class's name itself has to be part of the identity. */
    uint64_t identity = hash_mix(address, const_method ^ (uint64_t)code_size << 48);
    identity = hash_mix(identity, pool);
    identity = hash_mix(identity, pool_symbol(vm, const_method, vm->const_name));
    identity = peek_hash(identity, name);
    *out = (struct method){address,   const_method, const_method + vm->const_method_size,
                           code_size, name,         identity};
    return true;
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
