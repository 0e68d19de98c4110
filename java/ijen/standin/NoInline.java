package ijen.standin;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Becomes the JDK's DontInline. */
@Retention(RetentionPolicy.RUNTIME)
public @interface NoInline {}
