/* The view `deadlocks`: one row for each thread of each. */
#ifndef IJEN_VIEWS_DEADLOCKS_H
#define IJEN_VIEWS_DEADLOCKS_H

#include "views/view.h"

extern const struct view view_deadlocks;

#endif
