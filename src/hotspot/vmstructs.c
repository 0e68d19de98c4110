#include "hotspot/vmstructs.h"

#include <dlfcn.h>

static uintptr_t exported(struct vmstructs vm, const char *symbol) {
    const uintptr_t *value = vm.libjvm ? dlsym(vm.libjvm, symbol) : NULL;
    return value ? *value : 0;
}

static uintptr_t word_at(uintptr_t address) {
    return *(const uintptr_t *)address;
}

static const char *text_at(uintptr_t address) {
    return *(const char *const *)address;
}

/* Whether one of the alternatives is "type", or "type::field" when there is a field. */
static bool is_named(const char *names, const char *type, const char *field) {
    size_t type_size = strlen(type);
    for (const char *at = names; *at; at += *at == '|') {
        size_t size = strcspn(at, "|");
        if (strncmp(at, type, type_size) == 0) {
            if (!field && size == type_size)
                return true;
            if (field && size == type_size + 2 + strlen(field) && at[type_size] == ':' &&
                text_starts_with(at + type_size + 2, field))
                return true;
        }
        at += size;
    }
    return false;
}

bool vmstructs_field(struct vmstructs vm, const char *names, struct vmstructs_field *field) {
    uintptr_t entry = exported(vm, "gHotSpotVMStructs");
    uintptr_t stride = exported(vm, "gHotSpotVMStructEntryArrayStride");
    uintptr_t type = exported(vm, "gHotSpotVMStructEntryTypeNameOffset");
    uintptr_t name = exported(vm, "gHotSpotVMStructEntryFieldNameOffset");
    for (; entry && stride && text_at(entry + type); entry += stride) {
        if (!is_named(names, text_at(entry + type), text_at(entry + name)))
            continue;
        bool is_static =
            *(const int32_t *)(entry + exported(vm, "gHotSpotVMStructEntryIsStaticOffset"));
        field->place =
            word_at(entry + exported(vm, is_static ? "gHotSpotVMStructEntryAddressOffset"
                                                   : "gHotSpotVMStructEntryOffsetOffset"));
        field->type_name = text_at(entry + exported(vm, "gHotSpotVMStructEntryTypeStringOffset"));
        return true;
    }
    return false;
}

size_t vmstructs_size_of(struct vmstructs vm, const char *type_names) {
    uintptr_t entry = exported(vm, "gHotSpotVMTypes");
    uintptr_t stride = exported(vm, "gHotSpotVMTypeEntryArrayStride");
    uintptr_t type = exported(vm, "gHotSpotVMTypeEntryTypeNameOffset");
    for (; entry && stride && text_at(entry + type); entry += stride) {
        if (is_named(type_names, text_at(entry + type), NULL))
            return word_at(entry + exported(vm, "gHotSpotVMTypeEntrySizeOffset"));
    }
    return 0;
}

void *vmstructs_flag(struct vmstructs vm, const char *name) {
    struct vmstructs_field flags;
    struct vmstructs_field count;
    struct vmstructs_field flag_name;
    struct vmstructs_field flag_address;
    size_t stride = vmstructs_size_of(vm, "JVMFlag|Flag");
    if (!stride || !vmstructs_field(vm, "JVMFlag::flags|Flag::flags", &flags) ||
        !vmstructs_field(vm, "JVMFlag::numFlags|Flag::numFlags", &count) ||
        !vmstructs_field(vm, "JVMFlag::_name|Flag::_name", &flag_name) ||
        !vmstructs_field(vm, "JVMFlag::_addr|Flag::_addr", &flag_address))
        return NULL;
    for (size_t i = 0; i < word_at(count.place); i++) {
        uintptr_t flag = word_at(flags.place) + i * stride;
        const char *candidate = text_at(flag + flag_name.place);
        if (candidate && strcmp(candidate, name) == 0)
            return (void *)word_at(flag + flag_address.place);
    }
    return NULL;
}
