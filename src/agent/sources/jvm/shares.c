#include "agent/sources/jvm/shares.h"

#include "base/pattern.h"
#include "schema/settings.h"

/* For `jvm` when it is asked for by name, and again for a type that the settings name. */
enum { WANTED_FACTOR = 16 };

/* The first row that fits holds. */
static const struct allowance {
    const char *pattern;
    double first_bytes;
    double bytes_per_second;
    bool is_vital;
} ALLOWANCES[] = {
    {"jdk.GarbageCollection", 256 * KIB, 3 * KIB, true},
    {"jdk.GCPhasePause", 256 * KIB, 3 * KIB, true},
    {"jdk.GCHeapSummary", 64 * KIB, KIB},
    {"jdk.*", 64 * KIB, 256},
    {"*", MIB, 4 * KIB, true},
};

static struct share *share_named(struct shares *shares, const char *name) {
    uint64_t key = hash_bytes(0, name, strlen(name));
    uint32_t found = map_get(&shares->by_name, key);
    if (found)
        return shares->items.items[found - 1];
    struct share *share = ARENA_NEW(&shares->arena, struct share, 1);
    *share = (struct share){arena_text(&shares->arena, bytes_of(name)),
                            .is_wanted = !text_starts_with(name, "jdk.")};
    ARRAY_PUSH(shares->items, share);
    memory_require(map_put(&shares->by_name, key, (uint32_t)shares->items.count));
    return share;
}

static void take_setting(void *context, const struct setting *setting) {
    struct share *share = share_named(context, setting->event);
    share->is_chosen |= setting->origin != FROM_PRESET;
    if (strcmp(setting->name, "enabled") == 0)
        share->is_wanted = strcmp(setting->value, "true") == 0;
    if (strcmp(setting->name, "period") == 0)
        share->is_fact = strcmp(setting->value, "beginChunk") == 0;
}

struct share *shares_find(struct shares *shares, const char *name, int64_t now_ns) {
    if (!shares->knows_settings) {
        shares->knows_settings = true;
        settings_for_jdk(shares->plan, take_setting, shares);
        share_named(shares, "jdk.JVMInformation")->is_wanted = false; /* Each chunk has ours. */
    }
    struct share *share = share_named(shares, name);
    const struct allowance *allowance = ALLOWANCES;
    while (!pattern_matches(allowance->pattern, name))
        allowance++;
    double factor = share->is_chosen ? WANTED_FACTOR : 1;
    if (plan_wants_detail(shares->plan, SOURCE_ID_JVM))
        factor *= WANTED_FACTOR;
    double most = allowance->first_bytes * factor;
    double seconds = (double)(now_ns - share->filled_ns) / NS_PER_S;
    double left = share->bytes_left + seconds * allowance->bytes_per_second * factor;
    share->bytes_left = share->filled_ns == 0 || left > most ? most : left;
    share->filled_ns = now_ns;
    share->is_vital = allowance->is_vital || share->is_chosen;
    return share;
}

void shares_free(struct shares *shares) {
    free((void *)shares->items.items);
    map_free(&shares->by_name);
    arena_free(&shares->arena);
    *shares = (struct shares){0};
}
