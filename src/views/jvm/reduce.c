#include "views/jvm/reduce.h"

#include "base/buffer.h"

enum { MAX_LISTED = 64 };

static bool is_number(struct cell cell) {
    return cell.kind == CELL_INTEGER || cell.kind == CELL_REAL;
}

struct cell cell_combine(struct cell left, char sign, struct cell right) {
    if (sign == '|')
        return left.kind != CELL_NULL ? left : right;
    if (!is_number(left) || !is_number(right))
        return cell_null();
    double a = cell_as_number(left);
    double b = cell_as_number(right);
    if (sign == '/')
        return b != 0 ? cell_number(a / b) : cell_null();
    int64_t exact;
    if (left.kind == CELL_INTEGER && right.kind == CELL_INTEGER &&
        !(sign == '+' ? __builtin_add_overflow(left.integer, right.integer, &exact)
                      : __builtin_sub_overflow(left.integer, right.integer, &exact)))
        return cell_integer(exact);
    return cell_number(sign == '+' ? a + b : a - b);
}

static int compare_numbers(const void *left, const void *right) {
    double difference =
        cell_as_number(cell_combine(*(const struct cell *)left, '-', *(const struct cell *)right));
    return (difference > 0) - (difference < 0);
}

static void add_distinct(struct reducer *reducer, struct cell value) {
    for (size_t i = 0; i < reducer->values.count; i++) {
        if (reducer->values.items[i].text == value.text)
            return;
    }
    if (value.kind == CELL_TEXT && reducer->values.count < MAX_LISTED)
        ARRAY_PUSH(reducer->values, value);
}

void reducer_add(struct reducer *reducer, enum reduction reduction, struct cell value,
                 int64_t time_ns) {
    bool is_new = reducer->count++ == 0;
    switch (reduction) {
    case COUNT:
        break;
    case SUM:
    case MEAN:
        reducer->value = is_new ? value : cell_combine(reducer->value, '+', value);
        break;
    case LEAST:
    case MOST:
        if (is_new || compare_numbers(&value, &reducer->value) == (reduction == MOST ? 1 : -1))
            reducer->value = value;
        break;
    case MEDIAN:
    case P99:
        ARRAY_PUSH(reducer->values, value);
        break;
    case LIST_OF:
        add_distinct(reducer, value);
        break;
    default:
        if (is_new || time_ns < reducer->first_ns) {
            reducer->first = value;
            reducer->first_ns = time_ns;
        }
        if (is_new || time_ns >= reducer->last_ns) {
            reducer->value = value;
            reducer->last_ns = time_ns;
        }
    }
}

/* By nearest rank, so that it is a value that occurred. */
static struct cell percentile(struct reducer *reducer, size_t percent) {
    size_t count = reducer->values.count;
    qsort(reducer->values.items, count, sizeof(struct cell), compare_numbers);
    return reducer->values.items[(count * percent + 99) / 100 - 1];
}

static struct cell join(const struct reducer *reducer, struct arena *arena) {
    struct buffer text = {0};
    for (size_t i = 0; i < reducer->values.count; i++)
        buffer_printf(&text, "%s%s", i > 0 ? ", " : "", reducer->values.items[i].text);
    struct cell cell = cell_text(arena_text(arena, buffer_bytes(&text)));
    buffer_free(&text);
    return cell;
}

static struct cell result_of(struct reducer *reducer, enum reduction reduction,
                             struct arena *arena) {
    switch (reduction) {
    case FIRST:
        return reducer->first;
    case COUNT:
        return cell_integer(reducer->count);
    case MEAN:
        return cell_combine(reducer->value, '/', cell_integer(reducer->count));
    case MEDIAN:
        return percentile(reducer, 50);
    case P99:
        return percentile(reducer, 99);
    case GROWTH:
        return reducer->last_ns > reducer->first_ns
                   ? cell_combine(reducer->value, '-', reducer->first)
                   : cell_null();
    case LIST_OF:
        return join(reducer, arena);
    default:
        return reducer->value;
    }
}

struct cell reducer_finish(struct reducer *reducer, enum reduction reduction, struct arena *arena) {
    struct cell cell = reducer->count > 0 ? result_of(reducer, reduction, arena) : cell_null();
    free(reducer->values.items);
    *reducer = (struct reducer){0};
    return cell;
}
