#include "agent/sources/io/targets.h"

#include "base/hash.h"

#include <arpa/inet.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/un.h>

enum {
    SLOTS = 16384,
    RECORD_BYTES = 1 << TARGET_BITS,
    MAX_TARGETS = 8192,
    FAMILIES = 4096,
    MAX_FILES_IN_DIRECTORY = 512,
    MAX_PORTS_OF_HOST = 128,
    MAX_OF_OTHER_FAMILY = 1024,
};

enum form { FORM_FILE, FORM_DIRECTORY, FORM_NAME, FORM_PEER, FORM_HOST, FORM_CLIENT };

struct name {
    enum form form;
    uint16_t port;
    struct bytes text; /* For the last three forms, the 4 or 16 bytes of an address. */
};

struct record {
    uint64_t hash;
    uint8_t form;
    uint16_t port;
    uint16_t size;
    char text[];
};

static struct table {
    _Atomic uint32_t used_bytes;
    _Atomic uint32_t count;
    _Atomic uint64_t folded;
    uint32_t other_files;
    uint32_t other_sockets;
    _Atomic uint16_t family_sizes[FAMILIES];
    _Atomic uint32_t slots[SLOTS];
    _Alignas(8) char records[RECORD_BYTES]; /* A target is its record's offset. */
} * table;

static struct record *record_of(uint32_t target) {
    return (struct record *)(void *)(table->records + target);
}

static uint64_t hash_of(struct name name) {
    return hash_bytes((uint64_t)name.form << 16 | name.port, name.text.data, name.text.size);
}

static uint32_t find(uint64_t hash) {
    for (size_t at = hash % SLOTS;; at = (at + 1) % SLOTS) {
        uint32_t target = table->slots[at];
        if (!target || record_of(target)->hash == hash)
            return target;
    }
}

/* 0 when the table is more than `quarters` full. Two threads may both add a name: no harm. */
static uint32_t add(struct name name, uint32_t quarters) {
    uint32_t size = (uint32_t)(sizeof(struct record) + name.text.size + 8) / 8 * 8;
    if (table->count >= MAX_TARGETS / 4 * quarters ||
        table->used_bytes >= RECORD_BYTES / 4 * quarters)
        return 0;
    uint32_t target = atomic_fetch_add(&table->used_bytes, size);
    if (target + size > RECORD_BYTES || table->count++ >= MAX_TARGETS)
        return 0;
    struct record *record = record_of(target);
    *record =
        (struct record){hash_of(name), (uint8_t)name.form, name.port, (uint16_t)name.text.size};
    memcpy(record->text, name.text.data, name.text.size);
    for (size_t at = record->hash % SLOTS;; at = (at + 1) % SLOTS) {
        uint32_t empty = 0;
        if (atomic_compare_exchange_strong(&table->slots[at], &empty, target))
            return target;
    }
}

static uint32_t intern(struct name name, struct name family, uint32_t most_in_family) {
    uint32_t target = find(hash_of(name));
    if (target)
        return target;
    _Atomic uint16_t *size = &table->family_sizes[hash_of(family) % FAMILIES];
    target = *size < most_in_family ? add(name, 3) : 0;
    if (target) {
        ++*size;
        return target;
    }
    table->folded++;
    target = find(hash_of(family));
    target = target ? target : add(family, 4);
    return target ? target : name.form == FORM_FILE ? table->other_files : table->other_sockets;
}

static struct bytes text_of(const char *text, size_t most) {
    return (struct bytes){(const uint8_t *)text, strnlen(text, most)};
}

uint32_t target_of_file(const char *path) {
    struct name file = {FORM_FILE, .text = text_of(path, TARGET_NAME_BYTES - 2)};
    struct name directory = {FORM_DIRECTORY, .text = file.text};
    while (directory.text.size > 0 && path[directory.text.size - 1] != '/')
        directory.text.size--;
    return intern(file, directory, MAX_FILES_IN_DIRECTORY);
}

static const uint8_t FILES[] = "[other files]", SOCKETS[] = "[other sockets]";
#define OTHER_FILES ((struct name){FORM_FILE, .text = {FILES, sizeof FILES - 1}})
#define OTHER_SOCKETS ((struct name){FORM_NAME, .text = {SOCKETS, sizeof SOCKETS - 1}})

static uint32_t intern_among_others(struct name name) {
    return intern(name, OTHER_SOCKETS, MAX_OF_OTHER_FAMILY);
}

uint32_t target_of_name(const char *name) {
    return intern_among_others((struct name){FORM_NAME, .text = text_of(name, 255)});
}

/* Java's sockets are IPv6 ones, whatever they are connected to. */
static struct bytes host_of(const struct sockaddr *address, socklen_t size) {
    if (size >= sizeof(struct sockaddr_in) && address->sa_family == AF_INET)
        return (struct bytes){(const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr, 4};
    if (size < sizeof(struct sockaddr_in6) || address->sa_family != AF_INET6)
        return (struct bytes){0};
    const struct in6_addr *host = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_V4MAPPED(host) ? (struct bytes){host->s6_addr + 12, 4}
                                      : (struct bytes){host->s6_addr, 16};
}

uint16_t target_port_of(const struct sockaddr *address, socklen_t size) {
    if (host_of(address, size).size == 0)
        return 0;
    /* It is in the same place in both families. */
    const uint8_t *port = (const uint8_t *)&((const struct sockaddr_in *)address)->sin_port;
    return (uint16_t)(port[0] << 8 | port[1]);
}

static uint32_t target_of_unix(const struct sockaddr_un *address, socklen_t size) {
    char name[sizeof address->sun_path + 1] = {0};
    memcpy(name, address->sun_path,
           min_u64(size - offsetof(struct sockaddr_un, sun_path), sizeof address->sun_path));
    if (!name[0] && name[1])
        name[0] = '@'; /* An abstract name. */
    return target_of_name(name[0] ? name : "[unix socket]");
}

uint32_t target_of_peer(const struct sockaddr *peer, socklen_t size) {
    if (size >= sizeof peer->sa_family && peer->sa_family == AF_UNIX)
        return target_of_unix((const struct sockaddr_un *)peer, size);
    struct bytes host = host_of(peer, size);
    return host.size ? intern((struct name){FORM_PEER, target_port_of(peer, size), host},
                              (struct name){FORM_HOST, .text = host}, MAX_PORTS_OF_HOST)
                     : 0;
}

uint32_t target_of_client(const struct sockaddr *peer, socklen_t size, uint16_t port) {
    static const uint8_t ANYBODY[1];
    struct bytes host = host_of(peer, size);
    return host.size ? intern((struct name){FORM_CLIENT, port, host},
                              (struct name){FORM_CLIENT, port, {ANYBODY, 0}}, MAX_PORTS_OF_HOST)
                     : 0;
}

const char *target_kind(uint32_t target) {
    return record_of(target)->form <= FORM_DIRECTORY ? "file" : "socket";
}

const char *target_name(uint32_t target, char room[TARGET_NAME_BYTES]) {
    const struct record *record = record_of(target);
    if (record->form == FORM_FILE || record->form == FORM_NAME)
        return record->text;
    if (record->form == FORM_DIRECTORY) {
        snprintf(room, TARGET_NAME_BYTES, "%s*", record->text);
        return room;
    }
    char host[INET6_ADDRSTRLEN] = "*";
    bool is_v6 = record->size == 16;
    if (record->size > 0)
        inet_ntop(is_v6 ? AF_INET6 : AF_INET, record->text, host, sizeof host);
    if (record->form == FORM_CLIENT)
        snprintf(room, TARGET_NAME_BYTES, "%s (to :%u)", host, record->port);
    else if (record->form == FORM_HOST)
        snprintf(room, TARGET_NAME_BYTES, is_v6 ? "[%s]:*" : "%s:*", host);
    else if (record->port == 0)
        snprintf(room, TARGET_NAME_BYTES, "%s", host);
    else
        snprintf(room, TARGET_NAME_BYTES, is_v6 ? "[%s]:%u" : "%s:%u", host, record->port);
    return room;
}

bool targets_create(struct error *err) {
    void *memory =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(err, "no memory for the names of files and sockets");
    table = memory;
    table->used_bytes = 8;
    table->other_files = add(OTHER_FILES, 4);
    table->other_sockets = add(OTHER_SOCKETS, 4);
    return true;
}

void targets_destroy(void) {
    if (table)
        munmap(table, sizeof *table);
    table = NULL;
}

size_t targets_memory_bytes(void) {
    return offsetof(struct table, records) + min_u64(table->used_bytes, RECORD_BYTES);
}

uint64_t targets_folded(void) {
    return table->folded;
}
