package ijen.agent;

import jdk.jfr.FlightRecorderListener;
import jdk.jfr.Recording;

/** Tells the agent when any recording of the JDK's recorder starts or stops. */
final class RecordingWatcher implements FlightRecorderListener {
    @Override
    public void recordingStateChanged(Recording recording) {
        changed(recording);
    }

    /** HotSpot warns when the JDK's natives are bound again with no caller of the boot loader. */
    static void createRecorder() {
        createPlainRecorder();
    }

    private static native void changed(Recording recording);

    private static native void createPlainRecorder();
}
