#include "symbols/elf_file.h"

#include "os/peek.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_NAME_BYTES = 2048, SYMBOLS_A_READ = 512, NOTE_BYTES = 128, MAX_BUILD_ID_BYTES = 64 };

static bool read_at(int fd, void *out, size_t size, uint64_t offset) {
    return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_header(int fd, Elf64_Ehdr *header) {
    return read_at(fd, header, sizeof *header, 0) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static bool read_section(int fd, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section) {
    return index < header->e_shnum &&
           read_at(fd, section, sizeof *section, header->e_shoff + index * header->e_shentsize);
}

static bool find_table(int fd, uint32_t type, struct elf_file *file) {
    Elf64_Ehdr header;
    if (!read_header(fd, &header))
        return false;
    file->fd = fd;
    for (size_t i = 0; read_section(fd, &header, i, &file->symbols); i++) {
        if (file->symbols.sh_type == type)
            return read_section(fd, &header, file->symbols.sh_link, &file->names);
    }
    return false;
}

/* A package upgrade replaces the file under a running JVM. The start of the first segment holds
 * the layout and the build id, and is never relocated, so it tells. */
static bool is_loaded_at(int fd, uintptr_t base) {
    Elf64_Ehdr header;
    Elf64_Phdr segment = {0};
    if (!read_header(fd, &header))
        return false;
    for (size_t i = 0; segment.p_type != PT_LOAD; i++) {
        if (i == header.e_phnum ||
            !read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            return false;
    }
    uint8_t on_disk[1024];
    uint8_t loaded[sizeof on_disk];
    uint32_t size = (uint32_t)min_u64(sizeof on_disk, segment.p_filesz);
    peek_copy(loaded, (struct peek_text){base + segment.p_vaddr, size});
    return read_at(fd, on_disk, size, segment.p_offset) && memcmp(on_disk, loaded, size) == 0;
}

/* Distributions install debug files under the build id (GDB manual, "Separate Debug Files"). */
static int open_debug_file(int fd) {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    struct {
        Elf64_Nhdr header;
        char owner[4];
        uint8_t id[MAX_BUILD_ID_BYTES];
    } note;
    if (!read_header(fd, &header))
        return -1;
    for (size_t i = 0; read_section(fd, &header, i, &section); i++) {
        if (section.sh_type != SHT_NOTE || !read_at(fd, &note, sizeof note, section.sh_offset) ||
            note.header.n_type != NT_GNU_BUILD_ID || note.header.n_descsz > sizeof note.id ||
            memcmp(note.owner, ELF_NOTE_GNU, sizeof note.owner) != 0)
            continue;
        struct buffer path = {0};
        buffer_printf(&path, "/usr/lib/debug/.build-id/");
        for (size_t at = 0; at < note.header.n_descsz; at++)
            buffer_printf(&path, at == 0 ? "%02x/" : "%02x", note.id[at]);
        buffer_printf(&path, ".debug");
        int debug_fd = open(buffer_text(&path), O_RDONLY | O_CLOEXEC);
        buffer_free(&path);
        return debug_fd;
    }
    return -1;
}

bool elf_file_open(const char *path, uintptr_t base, struct elf_file *file) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    if (is_loaded_at(fd, base)) {
        if (find_table(fd, SHT_SYMTAB, file))
            return true;
        int debug_fd = open_debug_file(fd);
        if (debug_fd >= 0 && find_table(debug_fd, SHT_SYMTAB, file)) {
            close(fd);
            return true;
        }
        if (debug_fd >= 0)
            close(debug_fd);
        if (find_table(fd, SHT_DYNSYM, file))
            return true;
    }
    close(fd);
    return false;
}

void elf_file_each_symbol(const struct elf_file *file,
                          bool (*visit)(void *context, const Elf64_Sym *symbol), void *context) {
    Elf64_Sym symbols[SYMBOLS_A_READ];
    size_t total = file->symbols.sh_size / sizeof *symbols;
    for (size_t first = 0; first < total; first += SYMBOLS_A_READ) {
        size_t count = min_u64(SYMBOLS_A_READ, total - first);
        if (!read_at(file->fd, symbols, count * sizeof *symbols,
                     file->symbols.sh_offset + first * sizeof *symbols))
            return;
        for (size_t i = 0; i < count; i++) {
            if (symbols[i].st_shndx != SHN_UNDEF && !visit(context, &symbols[i]))
                return;
        }
    }
}

bool elf_file_name(const struct elf_file *file, uint32_t offset, struct buffer *name) {
    char text[MAX_NAME_BYTES + 1];
    ssize_t size = pread(file->fd, text, MAX_NAME_BYTES, (off_t)(file->names.sh_offset + offset));
    if (size <= 0 || offset >= file->names.sh_size)
        return false;
    text[size] = 0;
    /* What follows @ is a symbol version. */
    buffer_append(name, text, strcspn(text, "@"));
    return text[0] != 0;
}
