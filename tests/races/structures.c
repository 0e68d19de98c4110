/* What the writers and the reader do with each structure, and what must hold. */
#include "races.h"

#include "agent/recorder/lanes.h"
#include "agent/requests/endpoints.h"
#include "agent/requests/places.h"
#include "agent/requests/slots.h"
#include "agent/sources/exceptions/counters.h"
#include "agent/sources/io/targets.h"
#include "agent/sources/nativemem/blocks.h"
#include "agent/sources/sql/texts.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_IDS = 300, NAMES = 3000 };

/* Plain memory, which only the gate makes safe to read and to reset. */
static uint64_t written[WRITERS];
static uint64_t taken;

static void check_totals(void) {
    for (size_t i = 0; i < WRITERS; i++) {
        taken -= written[i];
        written[i] = 0;
    }
    race_check(taken == 0, "what was read is not what was written");
}

static void do_nothing(void) {}

static bool open_nothing(struct error *err) {
    (void)err;
    return true;
}

/* A race on purpose: it shows that one would be found. */
static void unguarded_write(uint32_t writer, uint64_t step) {
    taken += writer + step;
}

static struct lanes *lanes;
static struct lanes_bell bell;
static struct sites *sites;

static bool lanes_begin(struct error *err) {
    lanes = lanes_create(MAX_IDS, &bell, err);
    sites = lanes ? sites_create(err) : NULL;
    if (sites)
        lanes_set_sites(lanes, sites);
    return sites != NULL;
}

/* Stacks of every length, whose sites all writers add at once. The payload says what they are. */
static void lanes_write(uint32_t writer, uint64_t step) {
    lanes_prefetch(lanes);
    lanes_backlog(lanes);
    struct lane *lane = lanes_claim(lanes);
    if (!lane) {
        lanes_count_lost(lanes, 1);
        return;
    }
    struct stack stack;
    struct sample *sample = lane_begin(lane, &stack);
    uint32_t id = sites_intern_kernel(stack.sites, step % NAMES);
    for (stack.count = 0; stack.count < step % MAX_IDS; stack.count++)
        stack.ids[stack.count] = id;
    sample->event = (struct emission){
        .payload = memcpy(sample_payload_room(sample, &stack), &step, sizeof step)};
    lane_commit(lane, sample, &stack, sizeof step);
    lane_release(lane, 1);
    written[writer] += step;
}

static void lanes_take(void *context, const struct sample *sample) {
    (void)context;
    uint64_t step = *(const uint64_t *)sample->event.payload;
    race_check(sample->id_count == step % MAX_IDS, "a sample with another's length");
    for (size_t i = 0; i < sample->id_count; i += 50) {
        const struct site *site = sites_site(sample->sites, sample->ids[i]);
        race_check(sites_function(sample->sites, site->frames[0].function)->address == step % NAMES,
                   "a sample with another's site");
    }
    taken += step;
}

/* As the recorder does, which now and then replaces the sites. */
static void lanes_read(void) {
    static unsigned turn;
    struct error err;
    struct sites *old = ++turn % 16 == 0 ? sites : NULL;
    if (old) {
        race_check((sites = sites_create(&err)) != NULL, err.message);
        lanes_set_sites(lanes, sites);
    }
    lanes_bell_wait(&bell, 1000);
    lanes_drain(lanes, lanes_take, NULL);
    sites_prepare(sites);
    lanes_totals(lanes);
    sites_destroy(old);
}

static void lanes_end(void) {
    lanes_drain(lanes, lanes_take, NULL);
    check_totals();
    lanes_destroy(lanes);
    sites_destroy(sites);
}

static struct rule_cache rules;

static struct rule rule_of(uint64_t key) {
    return (struct rule){(uint32_t)hash_mix(1, key), 8, hash_mix(2, key),
                         (uint32_t)hash_mix(3, key)};
}

/* All keys fall in one set. */
static void rules_write(uint32_t writer, uint64_t step) {
    uint64_t key = (1 + (writer + step) % 5) << (RULE_SET_BITS + 2);
    struct rule right = rule_of(key);
    struct rule found;
    if (rule_cache_find(&rules, key, &found))
        race_check(memcmp(&found, &right, sizeof right) == 0, "a torn rule");
    else
        rule_cache_put(&rules, key, &right);
}

static void rules_read(void) {
    rule_cache_clear(&rules);
}

static void abandon(struct request_slot *slot) {
    (void)slot;
    race_fail("a request was abandoned with slots to spare");
}

/* Every other request is left for the recorder. All threads' ids have the same home. */
static void requests_write(uint32_t writer, uint64_t step) {
    int64_t thread = 1 + (int64_t)writer * PLACES_HOMES;
    uint64_t handle;
    struct request_slot *slot = slot_claim(thread, abandon, &handle);
    if (!slot)
        return;
    slot->start_ns = (int64_t)step;
    slot_unlock(slot);
    places_set(thread, handle);
    race_check(places_get(thread) == handle, "a thread in another's request");
    slot = slot_lock(handle);
    race_check(slot && slot->start_ns == (int64_t)step, "a slot with another's request");
    slot->has_ended = true;
    if (step % 16 == 0) {
        written[writer] += step;
        slot_unlock(slot);
    } else {
        slot_remember(slot);
        slot_free(slot);
    }
    places_set(thread, 0);
}

static void take_ended(struct request_slot *slot, void *context) {
    (void)context;
    if (!slot->has_ended) {
        slot_unlock(slot);
        return;
    }
    taken += (uint64_t)slot->start_ns;
    slot_free(slot);
}

static uint64_t leave_as_it_is(uint64_t value, _Atomic uint32_t *updates) {
    ++*updates;
    return value;
}

static void requests_read(void) {
    slots_visit(take_ended, NULL);
    places_update(leave_as_it_is);
}

static void requests_end(void) {
    slots_visit(take_ended, NULL);
    check_totals();
    slots_close();
    places_clear();
}

static void name_of(uint64_t number, const char *prefix, char name[static 32]) {
    snprintf(name, 32, "%s%c%c%c", prefix, 'g' + (int)(number % 20), 'g' + (int)(number / 20 % 20),
             'g' + (int)(number / 400 % 20));
}

static void endpoints_write(uint32_t writer, uint64_t step) {
    char name[32];
    name_of(step % 200, "GET /", name);
    struct endpoint *endpoint = endpoint_at(endpoints_number(name, CLAIM_NAMED));
    race_check(strcmp(endpoint->name, name) == 0, "an endpoint with another's name");
    endpoint_add(endpoint, SUM_CPU_NS, 1);
    written[writer]++;
    name_of(step % NAMES, "GET /path/", name);
    endpoints_number(name, CLAIM_PATH);
}

static void endpoints_read(void) {
    for (uint32_t number = 1; number < endpoints_end(); number++) {
        struct endpoint *endpoint = endpoint_at(number);
        race_check(endpoint->name[0], "an endpoint with no name");
        taken += (uint64_t)atomic_exchange(&endpoint->sums[SUM_CPU_NS], 0);
    }
}

static void endpoints_finish(void) {
    endpoints_read();
    check_totals();
    endpoints_close();
}

static void texts_write(uint32_t writer, uint64_t step) {
    static struct normal_form forms[WRITERS];
    struct normal_form *form = &forms[writer];
    name_of(step % NAMES, "SELECT ", form->text);
    form->size = strlen(form->text);
    race_check(strcmp(texts_at(texts_number(form)), form->text) == 0, "another's statement");
}

static void texts_read(void) {
    texts_memory_bytes();
}

static void targets_write(uint32_t writer, uint64_t step) {
    (void)writer;
    char name[32];
    char room[TARGET_NAME_BYTES];
    name_of(step % 500, "host-", name);
    race_check(strcmp(target_name(target_of_name(name), room), name) == 0, "another's target");
    name_of(step % NAMES, "/data/", name);
    race_check(text_starts_with(target_name(target_of_file(name), room), "/data/"), "a lost path");
}

static void targets_read(void) {
    targets_memory_bytes();
}

static bool counters_begin(struct error *err) {
    return counters_open(2000, err) != 0;
}

static void counters_write(uint32_t writer, uint64_t step) {
    char name[32];
    name_of(step % 100, "Exception", name);
    uint32_t slot = counters_enrol(1 + step % 100, (uint32_t)step % 100 / 4, strdup(name));
    race_check(strcmp(counters_name(slot), name) == 0, "a class with another's name");
    counters_after_sample(slot, writer % 2, true, 0);
    written[writer]++;
}

static void counters_read(void) {
    counters_review(false);
    for (size_t i = 1; i < counters_class_count(); i++)
        race_check(counters_name(counters_slot_at(i))[0] == 'E', "a class with no name");
}

static void counters_end(void) {
    for (size_t i = 0; i < counters_class_count(); i++)
        taken +=
            counters_skipped(counters_slot_at(i), 0) + counters_skipped(counters_slot_at(i), 1);
    check_totals();
    counters_clear();
}

static void blocks_write(uint32_t writer, uint64_t step) {
    uintptr_t address = (1 + step % 64 * WRITERS + writer) << 16;
    int64_t block = blocks_add(address);
    int64_t mapping = blocks_add_mapping(address, 8192);
    race_check(blocks_may_have(address) && blocks_share_left(block) == 1, "a lost block");
    blocks_note_free(address);
    blocks_note_unmap(address, 4096);
    race_check(blocks_share_left(block) == 0, "a block that outlives its free");
    race_check(blocks_share_left(mapping) == 0.5, "a mapping with another's size");
    blocks_release(block);
    blocks_release(mapping);
}

const struct race RACES[] = {
    {"unguarded", open_nothing, unguarded_write, do_nothing, do_nothing},
    {"lanes", lanes_begin, lanes_write, lanes_read, lanes_end},
    {"rules", open_nothing, rules_write, rules_read, do_nothing},
    {"requests", slots_open, requests_write, requests_read, requests_end},
    {"endpoints", endpoints_open, endpoints_write, endpoints_read, endpoints_finish},
    {"statements", texts_open, texts_write, texts_read, texts_close},
    {"targets", targets_create, targets_write, targets_read, targets_destroy},
    {"exceptions", counters_begin, counters_write, counters_read, counters_end},
    {"blocks", blocks_reset, blocks_write, do_nothing, do_nothing},
};
const size_t RACE_COUNT = COUNT_OF(RACES);
