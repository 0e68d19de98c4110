/* Floods of tiny reads and writes, and waits for the disk to make data durable. */
#include "views/findings/rule.h"

enum { KIND, OP, TARGET };

static bool is(const struct inquiry *inquiry, const struct pile_key *key, int which,
               const char *text) {
    return strcmp(inquiry_name(inquiry, key->keys[which]), text) == 0;
}

/* A driver or an HTTP client makes as many calls as it is asked to, which other rules judge. */
static bool by_operation(const struct pile *pile, struct pile_key *key) {
    key->keys[KIND] = pile->key.keys[KIND];
    key->keys[OP] = pile->key.keys[OP];
    return pile->key.activity == ACTIVITY_OWN;
}

static bool judge_each(struct inquiry *inquiry, struct error *err,
                       void (*judge)(struct inquiry *, const struct pile *)) {
    const struct piles *io = piles_of(inquiry, "io", err);
    struct piles operations = {0};
    if (io)
        piles_fold(io, by_operation, &operations);
    for (size_t i = 0; i < operations.all.count; i++)
        judge(inquiry, &operations.all.items[i]);
    piles_free(&operations);
    return io != NULL;
}

static void judge_tiny(struct inquiry *inquiry, const struct pile *pile) {
    struct place place = pile->key.place;
    bool reads = is(inquiry, &pile->key, OP, "read");
    /* On a socket, short messages may be the protocol. */
    double tiny_bytes = is(inquiry, &pile->key, KIND, "file") ? 128 : place.endpoint ? 16 : 4;
    double rate = inquiry_rate(inquiry, place, pile->count);
    if ((!reads && !is(inquiry, &pile->key, OP, "write")) || rate < (place.endpoint ? 50 : 2000) ||
        !(pile->amount > 0 && pile->amount <= tiny_bytes * pile->count) ||
        (!place.endpoint && inquiry_owner(inquiry, place.site) == CODE_OF_JDK))
        return;
    struct finding *finding = inquiry_add(inquiry, place, pile->weight);
    finding->observations = pile->count;
    finding->covers = place.site;
    finding->summary =
        inquiry_say(inquiry, "%s tiny unbuffered %s %s: %s %s from %s, of %s each.",
                    inquiry_lead(inquiry, finding), reads ? "reads of" : "writes to",
                    inquiry_name(inquiry, pile->top.keys[TARGET]), inquiry_count(inquiry, rate),
                    inquiry_per(place), inquiry_site(inquiry, place.site),
                    inquiry_size(inquiry, pile->amount / pile->count));
    finding_grade_repeats(finding, rate);
    if (reads)
        finding->advice = "Each is a system call. Read through a BufferedInputStream or a "
                          "BufferedReader, or in larger blocks.";
}

static void judge_sync(struct inquiry *inquiry, const struct pile *pile) {
    struct place place = pile->key.place;
    double rate = inquiry_rate(inquiry, place, pile->count);
    double share = inquiry_share(inquiry, place, pile->weight);
    bool matters =
        place.endpoint ? rate >= 5 || (rate >= 0.5 && share >= 0.1) : rate >= 10 && share >= 0.2;
    if (!is(inquiry, &pile->key, OP, "sync") || !matters)
        return;
    struct finding *finding = inquiry_add(inquiry, place, pile->weight);
    finding->observations = pile->count;
    finding->covers = place.site;
    finding->summary = inquiry_say(
        inquiry, "%s spent in fsync on %s: %s %s from %s, of %s each.",
        inquiry_lead(inquiry, finding), inquiry_name(inquiry, pile->top.keys[TARGET]),
        inquiry_count(inquiry, rate), inquiry_per(place), inquiry_site(inquiry, place.site),
        inquiry_time(inquiry, pile->weight / pile->count));
}

static bool judge_tiny_io(struct inquiry *inquiry, struct error *err) {
    return judge_each(inquiry, err, judge_tiny);
}

static bool judge_fsync(struct inquiry *inquiry, struct error *err) {
    return judge_each(inquiry, err, judge_sync);
}

const struct rule rule_tiny_io = {
    "tiny-io",
    judge_tiny_io,
    "Each is a system call. Write through a BufferedOutputStream or a BufferedWriter, and flush "
    "once at the end.",
    "io",
    .least_observations = 2000,
};

const struct rule rule_fsync = {
    "fsync",
    judge_fsync,
    "Sync once for many writes, or on a thread of its own, unless each must be durable by itself.",
    "io",
    .least_ns = 20 * NS_PER_MS,
    .least_observations = 10,
};
