/**
 * The hooks that probes call (src/agent/probes/probes.h). The agent defines these classes in the
 * boot loader, renamed to {@code java.lang.ijen$Name}, with the JDK's internals in place of the
 * classes of {@code ijen.standin}.
 *
 * <p>A hook is public and static, in a public class. It runs on the application's threads, inside
 * any method, the JDK's too. So it:
 *
 * <ul>
 *   <li>is marked {@code @Inline} or {@code @NoInlineWhileOpen}, and does nothing unless {@code
 * Gate.isOpen()}; <li>never throws: around any call of the application's or a library's code it
 * catches Throwable; <li>uses no lambda, and no class but the JDK's and these; <li>guards against
 * its own probe when it calls a method that may have one; <li>accepts at exit a token of 0 or null,
 * and one from an earlier recording.
 * </ul>
 */
package ijen.hooks;
