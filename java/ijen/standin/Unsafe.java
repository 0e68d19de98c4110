package ijen.standin;

import java.lang.reflect.Field;

/** Becomes the JDK's internal Unsafe. It lists only methods that are the same in every JDK. */
public final class Unsafe {
    private Unsafe() {}

    public static native Unsafe getUnsafe();

    public native long objectFieldOffset(Field field);

    public native int getInt(long address);

    public native void putInt(long address, int value);

    public native long getLong(long address);

    public native void putLong(long address, long value);

    public native long getLong(Object object, long offset);

    public native int getInt(Object object, long offset);

    /** Becomes getObject before JDK 12. */
    public native Object getReference(Object object, long offset);

    public native long getAndAddLong(Object object, long offset, long amount);
}
