/* CPU time that goes to making, again and again, what could be made once. */
#include "views/findings/rule.h"

static const struct {
    const char *doing, *advice;
} SETUPS[ACTIVITY_COUNT] = {
    [ACTIVITY_REGEX] = {"compiling a regex",
                        "Compile the Pattern once, and keep it in a static field. String.matches, "
                        "replaceAll and most splits compile theirs on every call."},
    [ACTIVITY_FORMAT] = {"making a date or number format",
                         "Keep one DateTimeFormatter in a static field. The formats of java.text "
                         "are not thread-safe: keep one for each thread."},
    [ACTIVITY_MAPPER] = {"setting up an object mapper",
                         "Make the ObjectMapper, Gson or JAXBContext once, and share it."},
    [ACTIVITY_XML] = {"setting up an XML parser or transformer",
                      "Keep the factory and compiled templates, and a parser for each thread."},
    [ACTIVITY_CRYPTO] = {"setting up cryptography",
                         "Keep the SSLContext, KeyStore or SecureRandom, and a Cipher or digest "
                         "for each thread."},
    [ACTIVITY_CLIENT] = {"building an HTTP client",
                         "Build one client and share it, which also reuses its connections."},
};

static bool is_costly(const struct inquiry *inquiry, const struct pile *pile) {
    struct place place = pile->key.place;
    if (!activity_is_setup(pile->key.activity) || pile->observations < 3)
        return false;
    if (place.endpoint)
        return pile->weight >= 0.1 * inquiry->traffic.items[place.endpoint].cpu_ns;
    return pile->weight >= 0.05 * inquiry->cpu_ns && pile->weight >= 0.02 * inquiry->duration_ns &&
           inquiry_owner(inquiry, place.site) != CODE_OF_JDK;
}

/* The first time is slow too, but its samples come in one run. */
static bool is_repeated(const struct inquiry *inquiry, const struct pile *pile) {
    double spread_ns = (double)(pile->last_ns - pile->first_ns);
    return pile->last_ns == 0 || spread_ns >= fmin(NS_PER_S, inquiry->duration_ns / 4) ||
           inquiry_requests(inquiry, pile->key.place) >= 20;
}

static bool is_setup(void *context, const struct sample *sample, struct pile_key *key) {
    (void)context;
    (void)sample;
    return activity_is_setup(key->activity);
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    const struct piles *cpu = piles_of(inquiry, "cpu", err);
    bool has_suspect = false;
    for (size_t i = 0; cpu && i < cpu->all.count; i++)
        has_suspect |= is_costly(inquiry, &cpu->all.items[i]);
    struct piles timed = {0};
    bool ok =
        cpu && (!has_suspect ||
                piles_load(inquiry, &(struct pile_query){"cpu", true, is_setup}, &timed, err));
    for (size_t i = 0; ok && i < timed.all.count; i++) {
        const struct pile *pile = &timed.all.items[i];
        if (!is_costly(inquiry, pile) || !is_repeated(inquiry, pile))
            continue;
        struct finding *finding = inquiry_add(inquiry, pile->key.place, pile->weight);
        finding->fault = hash_mix(pile->key.place.site, pile->key.activity);
        finding->observations = pile->observations;
        finding->covers = pile->key.place.site;
        finding->advice = SETUPS[pile->key.activity].advice;
        finding->summary = inquiry_say(
            inquiry, "%s CPU time spent %s again and again, in %s.", inquiry_lead(inquiry, finding),
            SETUPS[pile->key.activity].doing, inquiry_site(inquiry, pile->key.place.site));
    }
    piles_free(&timed);
    return ok;
}

const struct rule rule_repeated_setup = {
    "repeated-setup",
    judge,
    .view = "tree --profile cpu",
    .site_option = "--callees",
    .least_ns = 50 * NS_PER_MS,
    .least_observations = 8,
};
