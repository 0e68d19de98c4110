/* Memory that is taken all through the recording, and kept.
 * What was built in one go is no leak. */
#include "import/live_list.h"
#include "query/events.h"
#include "schema/events/live.h"
#include "views/findings/rule.h"
#include "views/unfreed.h"

enum { KEPT_BYTES_PER_SECOND = 10 * MIB };
#define LONG_NS (60 * NS_PER_S)

/* Outside requests, libraries fill their pools and a compiler its trees for some time. */
static bool is_long_enough(const struct inquiry *inquiry, struct place place, double span_ns) {
    if (inquiry_owner(inquiry, place.site) != CODE_OF_APPLICATION)
        return span_ns >= LONG_NS;
    return place.endpoint ? inquiry_requests(inquiry, place) >= 20 : span_ns >= 2 * NS_PER_S;
}

/* Allocations are summed over half a second, so one burst may have two times. */
static bool is_spread(const struct pile *taken, struct place place, double span_ns) {
    return (double)(taken->last_ns - taken->first_ns) >=
           fmax(0.75 * NS_PER_S, span_ns / (place.endpoint ? 10 : 2));
}

static struct finding *add(struct inquiry *inquiry, struct place place, double bytes,
                           double per_second) {
    struct finding *finding = inquiry_add(inquiry, place, 0);
    finding->bytes = bytes;
    bool is_sure = place.endpoint || inquiry->duration_ns >= LONG_NS;
    finding->severity = per_second >= MIB && is_sure ? SEVERITY_HIGH
                        : per_second >= 10 * KIB     ? SEVERITY_MEDIUM
                                                     : SEVERITY_LOW;
    return finding;
}

static bool by_class(const struct pile *pile, struct pile_key *key) {
    key->keys[0] = pile->key.keys[0];
    return true;
}

struct listing {
    struct inquiry *inquiry;
    struct live_list list;
    struct piles sites; /* The amount is the growth in a second, the count bytes times births. */
    double growth;      /* Of all that is alive. */
};

static double number_in(const struct event *event, const char *field) {
    return (double)jfr_integer_or(jfr_get(event->value, field), 0);
}

/* What a library builds during one long call is not for its caller to answer for. */
static uint32_t deepest_beyond_jdk(const struct inquiry *inquiry, struct stack stack) {
    for (uint32_t i = stack.depth; i-- > 0;) {
        if (inquiry_owner(inquiry, stack.frames[i].method) != CODE_OF_JDK)
            return stack.frames[i].method;
    }
    return 0;
}

/* An embedded database keeps what it is given. */
static bool take_live(void *context, struct event *event, struct error *err) {
    (void)err;
    struct listing *listing = context;
    listing->growth += number_in(event, "growth");
    struct stack stack = event_stack(event);
    struct pile_key key = pile_key_of(listing->inquiry, stack, event->context);
    if (!key.place.endpoint && listing->list.span_ns < LONG_NS &&
        deepest_beyond_jdk(listing->inquiry, stack) != key.place.site)
        return true;
    double bytes = number_in(event, "bytes");
    double born_ns = (double)event->time_ns - number_in(event, "age") -
                     (double)listing->inquiry->query->recording->start_ns;
    struct pile objects = {key, bytes, bytes * born_ns, number_in(event, "growth"),
                           number_in(event, "samples")};
    objects.key.keys[0] = event_name(event, "objectClass");
    if (key.activity != ACTIVITY_LOADING && key.activity != ACTIVITY_JDBC)
        piles_add(&listing->sites, (struct pile_key){key.place}, &objects);
    return true;
}

static bool read_list(struct listing *listing, struct error *err) {
    static const char *const TYPES[] = {LIVE_OBJECTS_NAME, NULL};
    struct query *query = listing->inquiry->query;
    int64_t from_ns = query->from_ns;
    int64_t to_ns = query->to_ns;
    query->from_ns = listing->list.time_ns;
    query->to_ns = listing->list.time_ns + 1;
    bool ok = query_events(query, &(struct event_request){TYPES, take_live, listing}, err);
    query->from_ns = from_ns;
    query->to_ns = to_ns;
    return ok;
}

/* A program that grows all over for a short while is loading its input. */
static bool grows(const struct listing *listing, const struct pile *live) {
    double span_ns = (double)listing->list.span_ns;
    return live->weight >= MIB && live->observations >= 5 &&
           live->amount * span_ns / NS_PER_S >= live->weight / 3 &&
           is_long_enough(listing->inquiry, live->key.place, span_ns) &&
           (live->key.place.endpoint || span_ns >= LONG_NS || live->amount >= listing->growth / 4);
}

/* What the endpoint's requests allocated after their mean time. */
static double allocated_late(const struct inquiry *inquiry,
                             const struct endpoint_record *endpoint) {
    const struct request_index *index = inquiry->query->requests;
    double middle_ns = 0;
    double bytes = 0;
    for (size_t i = 0; i < endpoint->request_count; i++)
        middle_ns += (double)requests_selected(index, endpoint->first_request + i)->start_ns /
                     (double)endpoint->request_count;
    for (size_t i = 0; i < endpoint->request_count; i++) {
        const struct request_record *request =
            requests_selected(index, endpoint->first_request + i);
        if ((double)request->start_ns > middle_ns)
            bytes += (double)request->sums[SUM_ALLOC_BYTES] * (double)request->stands_for;
    }
    return bytes;
}

/* A burst lies all inside the middle half of the span or all outside, or else far from its centre.
 * So may a leak whose load covers only a part of the span. Then the times of its allocations tell,
 * and where the file has few of those, the sums of its requests. */
static bool is_steady(const struct inquiry *inquiry, const struct pile *live,
                      const struct pile *made, double span_ns) {
    struct place place = live->key.place;
    double in_middle = live->amount * span_ns / 2 / NS_PER_S / live->weight;
    double centre = live->count / live->weight / span_ns;
    if ((fabs(in_middle - 0.5) <= 0.3 && fabs(centre - 0.5) <= 0.17) ||
        is_spread(made, place, span_ns))
        return true;
    if (!place.endpoint)
        return false;
    const struct endpoint_record *endpoint = inquiry_record(inquiry, place.endpoint);
    bool is_among_garbage = endpoint->totals.sums[SUM_ALLOC_BYTES] > 4 * live->weight;
    return allocated_late(inquiry, endpoint) >= live->weight / 4 &&
           (!is_among_garbage || made->weight == 0);
}

static void judge_site(struct inquiry *inquiry, const struct pile *live, const struct piles *taken,
                       double span_ns) {
    struct place place = live->key.place;
    struct pile made = piles_at(taken, (struct pile_key){place, .keys = {live->top.keys[0]}});
    /* A little of any garbage is promoted, and counts as alive until an old collection. */
    if (live->weight < made.weight / 20 || !is_steady(inquiry, live, &made, span_ns))
        return;
    struct finding *finding = add(inquiry, place, live->weight, live->amount);
    finding->summary = inquiry_say(
        inquiry,
        "%s seems to leak heap memory: %s allocated in %s, such as %s, is still alive, and it "
        "grows by %s a second.",
        inquiry_subject(inquiry, place), inquiry_size(inquiry, live->weight),
        inquiry_site(inquiry, place.site), inquiry_name(inquiry, live->top.keys[0]),
        inquiry_size(inquiry, live->amount));
}

static bool judge_heap(struct inquiry *inquiry, struct error *err) {
    struct listing listing = {inquiry};
    const struct live_list *list = &listing.list;
    if (query_has_profile(inquiry->query, "live") &&
        !live_list_find(inquiry->query->recording, inquiry->query->to_ns, &listing.list, err))
        return false;
    if (list->time_ns == 0 || list->time_ns == INT64_MAX || list->span_ns <= 0)
        return true;
    struct piles allocations = {0};
    struct piles taken = {0};
    bool ok = read_list(&listing, err);
    for (size_t i = 0; ok && i < listing.sites.all.count; i++) {
        const struct pile *live = &listing.sites.all.items[i];
        if (!grows(&listing, live))
            continue;
        if (allocations.all.count == 0) {
            ok = piles_load(inquiry, &(struct pile_query){"alloc", true}, &allocations, err);
            piles_fold(&allocations, by_class, &taken);
        }
        judge_site(inquiry, live, &taken, (double)list->span_ns);
    }
    piles_free(&listing.sites);
    piles_free(&allocations);
    piles_free(&taken);
    return ok;
}

static bool by_site(const struct pile *pile, struct pile_key *key) {
    key->place.endpoint = 0;
    return pile->key.activity != ACTIVITY_LOADING && pile->key.activity != ACTIVITY_MAPPING;
}

static void judge_native_site(struct inquiry *inquiry, const struct pile *taken, double unfreed) {
    struct place place = taken->top.place;
    double span_ns = inquiry->duration_ns;
    /* The second bound leaves out what the site took under activities that are not judged. */
    if (!(unfreed >= 2 * MIB && unfreed >= taken->weight / 4 && unfreed <= taken->weight * 2) ||
        taken->count < 10 || !is_long_enough(inquiry, place, span_ns) ||
        !is_spread(taken, place, span_ns) || inquiry_owner(inquiry, place.site) == CODE_OF_JDK)
        return;
    double per_second = inquiry_rate(inquiry, (struct place){0}, unfreed);
    add(inquiry, place, unfreed, per_second)->summary = inquiry_say(
        inquiry, "%s seems to leak native memory: %s allocated in %s was never freed, %s a second.",
        inquiry_subject(inquiry, place), inquiry_size(inquiry, unfreed),
        inquiry_site(inquiry, place.site), inquiry_size(inquiry, per_second));
}

static bool judge_native(struct inquiry *inquiry, struct error *err) {
    struct piles allocations = {0};
    struct piles taken = {0};
    struct unfreed unfreed = {0};
    bool ok = piles_load(inquiry, &(struct pile_query){"nativemem", true}, &allocations, err) &&
              (allocations.all.count == 0 ||
               unfreed_find(inquiry->query, &inquiry->sites, &unfreed, err));
    piles_fold(&allocations, by_site, &taken);
    for (size_t i = 0; ok && i < taken.all.count; i++)
        judge_native_site(inquiry, &taken.all.items[i],
                          unfreed_at(&unfreed, taken.all.items[i].key.place.site));
    piles_free(&allocations);
    piles_free(&taken);
    unfreed_free(&unfreed);
    return ok;
}

const struct rule rule_heap_leak = {
    "heap-leak",
    judge_heap,
    "Find what keeps these objects, and remove or bound its entries. A cache that is still filling "
    "looks the same, but levels off in a longer recording.",
    "live",
    .bytes_per_second = KEPT_BYTES_PER_SECOND,
};

const struct rule rule_native_leak = {
    "native-leak",
    judge_native,
    "Close or free what this code makes. A direct buffer is freed only after a collection finds it "
    "dead: reuse those.",
    "nativemem",
    .view_is_of_jvm = true,
    .bytes_per_second = KEPT_BYTES_PER_SECOND,
};
