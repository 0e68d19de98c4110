package ijen.standin;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/**
 * Becomes the JDK's DontInline, and ForceInline while some class has to keep its probes after a
 * recording. For a hook in thousands of methods: inlining even a test of the Gate into them all
 * would slow the compilers down.
 */
@Retention(RetentionPolicy.RUNTIME)
public @interface NoInlineWhileOpen {}
