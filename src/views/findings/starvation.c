#include "views/findings/starvation.h"

#include "query/states.h"
#include "views/findings/rule.h"

bool starvation_is_general(const struct piles *wall) {
    double ready_ns = 0;
    double running_ns = 0;
    for (size_t i = 0; i < wall->all.count; i++) {
        const struct pile *pile = &wall->all.items[i];
        ready_ns += pile->key.state == THREAD_READY ? pile->weight : 0;
        running_ns += pile->key.state == THREAD_RUNNING ? pile->weight : 0;
    }
    return ready_ns > running_ns / 2;
}

double starvation_spares_jdbc(const struct piles *wall, struct place place) {
    double times_ns[THREAD_STATE_COUNT];
    double all_ns = 0;
    for (uint32_t state = 0; state < THREAD_STATE_COUNT; state++) {
        times_ns[state] =
            piles_at(wall, (struct pile_key){place, ACTIVITY_JDBC, .state = state}).weight;
        all_ns += times_ns[state];
    }
    /* An embedded database's locks are held by threads that are as starved. */
    double lost_ns = times_ns[THREAD_READY];
    lost_ns += lost_ns > times_ns[THREAD_RUNNING] ? times_ns[THREAD_BLOCKED] : 0;
    return all_ns > 0 ? 1 - lost_ns / all_ns : 1;
}

void own_times_want(struct own_times *times, uint32_t method) {
    if (map_get(&times->numbers, method))
        return;
    ARRAY_PUSH(times->times_ns, 0);
    memory_require(map_put(&times->numbers, method, (uint32_t)times->times_ns.count));
}

struct loading {
    struct query *query;
    struct own_times *times;
};

static void take(void *context, const struct sample *sample) {
    const struct loading *loading = context;
    enum thread_state state = states_of(loading->query, sample->state);
    for (uint32_t i = 0;
         state != THREAD_READY && state != THREAD_BLOCKED && i < sample->stack.depth; i++) {
        uint32_t number = map_get(&loading->times->numbers, sample->stack.frames[i].method);
        if (number)
            loading->times->times_ns.items[number - 1] += sample->weight;
    }
}

bool own_times_load(struct inquiry *inquiry, struct own_times *times, struct error *err) {
    struct loading loading = {inquiry->query, times};
    struct sample_totals totals;
    return times->times_ns.count == 0 ||
           query_samples(inquiry->query, &(struct sample_request){"wall", 0, take, &loading},
                         &totals, err);
}

double own_times_of(const struct own_times *times, uint32_t method) {
    uint32_t number = map_get(&times->numbers, method);
    return number ? times->times_ns.items[number - 1] : 0;
}

void own_times_free(struct own_times *times) {
    map_free(&times->numbers);
    free(times->times_ns.items);
}
