package ijen.standin;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Becomes the JDK's Hidden: the application's stack traces leave the method out. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Hidden {}
