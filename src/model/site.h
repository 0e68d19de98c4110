/* A stack's site: the deepest frame of the application's own code, which is where someone can
 * change something. */
#ifndef IJEN_MODEL_SITE_H
#define IJEN_MODEL_SITE_H

#include "model/model.h"

/* Remembers whose each method is. Start from {0}; for one model. */
struct site_finder {
    ARRAY(uint8_t) owners;
};

/* The site's method, or 0 for an empty stack. With no frame of the application, it is the deepest
 * of a well-known library; then of the JDK; then the deepest that is not an allocator. */
uint32_t site_of(struct site_finder *finder, const struct model *model, struct stack stack);

/* An exception's stack is taken inside its constructors, which are not where it was thrown. */
struct stack site_without_constructors(const struct model *model, struct stack stack,
                                       const char *class_name);

void site_finder_free(struct site_finder *finder);

#endif
