package ijen.standin;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Becomes the JDK's ForceInline. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Inline {}
