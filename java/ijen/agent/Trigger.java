package ijen.agent;

/**
 * The class that the agent redefines, unchanged, to make HotSpot compile warm code again. It is
 * ours and it never runs, so no frame of the application is left on an old method version.
 */
final class Trigger {
    private Trigger() {}
}
