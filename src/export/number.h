/* Numbers as scripts read them. */
#ifndef IJEN_EXPORT_NUMBER_H
#define IJEN_EXPORT_NUMBER_H

#include "model/table.h"

struct number_text {
    char text[40];
};

/* A whole number in full; any other to 15 significant digits, which hides the rounding of sums. */
struct number_text number_text(double value);

/* The cell with its own type set, and made an integer if it is a duration, a time or bytes. */
struct cell number_settle(struct cell cell, const struct column *column);

#endif
