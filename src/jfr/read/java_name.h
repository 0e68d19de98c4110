/* The JVM's spelling of classes and descriptors, turned into Java's. */
#ifndef IJEN_JFR_READ_JAVA_NAME_H
#define IJEN_JFR_READ_JAVA_NAME_H

#include "base/buffer.h"

/* Rewrites the class name that fills the buffer from `start`: `java/util/Map$Entry` gets dots,
 * and `[[I` becomes `int[][]`. */
void java_name_of_class(struct buffer *text, size_t start);

/* Cuts from a dotted class name, as above, the addresses and serial numbers that differ between
 * runs: `Foo$$Lambda$14.0x0000000800c03000` becomes `Foo$$Lambda`. */
void java_name_make_stable(struct buffer *text, size_t start);

/* Appends a method descriptor's parameters: `(I[Ljava/lang/String;)V` as `(int, String[])`. */
void java_name_append_parameters(struct buffer *out, const char *descriptor);

#endif
