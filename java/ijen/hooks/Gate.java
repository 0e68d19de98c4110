package ijen.hooks;

import ijen.standin.Inline;

/**
 * Says whether a recording is running. The agent rewrites the answer in the same step as it puts in
 * and takes out the probes. So asking costs compiled code nothing, and a probe that has to stay
 * after the recording compiles to nothing.
 */
final class Gate {
    private Gate() {}

    @Inline
    static boolean isOpen() {
        return false;
    }
}
