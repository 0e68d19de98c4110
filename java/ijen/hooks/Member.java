package ijen.hooks;

import ijen.standin.Inline;
import ijen.standin.NoInline;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/**
 * A field or a getter of a library's class, which a hook cannot name. Reading it takes a few
 * nanoseconds and allocates nothing. What it learns of a class is kept with that class, so it keeps
 * no loader alive.
 *
 * <p>Reading throws what the getter throws, and an IncompatibleClassChangeError when the object has
 * no such member. Every member of null is null or 0.
 */
final class Member extends ClassValue<Member.Access> {
    static final class Access {
        final Class<?> type;
        final boolean isInt;
        final long offset;
        final MethodHandle getter; // Null for a field.
        final Class<?> parameter; // The getter's, or null.

        Access(Class<?> type, boolean isInt, long offset, MethodHandle getter, Class<?> parameter) {
            this.type = type;
            this.isInt = isInt;
            this.offset = offset;
            this.getter = getter;
            this.parameter = parameter;
        }
    }

    private final String[] names;
    private WeakReference<Access> usual = new WeakReference<>(null);

    /**
     * Each is "field", "getter()" or "getter(Ljava/lang/String;)". The first that exists counts.
     */
    Member(String... names) {
        this.names = names;
    }

    /** Slow, but throws nothing: the source `exceptions` would count that as the application's. */
    boolean isIn(Class<?> type) {
        return find0(type, names[0]) != null;
    }

    @Inline
    Object of(Object owner) throws Throwable {
        if (owner == null)
            return null;
        Access access = access(owner, false);
        return access.getter == null ? Requests.UNSAFE.getReference(owner, access.offset)
                                     : (Object) access.getter.invokeExact(owner);
    }

    @Inline
    int intOf(Object owner) throws Throwable {
        if (owner == null)
            return 0;
        Access access = access(owner, true);
        return access.getter == null ? Requests.UNSAFE.getInt(owner, access.offset)
                                     : (int) access.getter.invokeExact(owner);
    }

    @Inline
    Object of(Object owner, Object argument) throws Throwable {
        return owner == null ? null
                             : (Object) access(owner, false).getter.invokeExact(owner, argument);
    }

    @Inline
    String textOf(Object owner) throws Throwable {
        Object value = of(owner);
        return value == null ? null : value instanceof String ? (String) value : value.toString();
    }

    @Inline
    private Access access(Object owner, boolean isInt) {
        Access access = usual.get();
        return access != null && access.type == owner.getClass() && access.isInt == isInt
            ? access
            : unusual(owner.getClass(), isInt);
    }

    @NoInline
    private Access unusual(Class<?> type, boolean isInt) {
        Access access = get(type);
        if (access.isInt != isInt)
            throw missing(type);
        if (usual.get() == null)
            usual = new WeakReference<>(access);
        return access;
    }

    private Error missing(Class<?> type) {
        String name = names[0].replace("Ljava/lang/String;", "String");
        return new IncompatibleClassChangeError(type.getName() + " has no " + name);
    }

    @Override
    protected Access computeValue(Class<?> type) {
        for (String name : names) {
            Object member = find0(type, name);
            if (member == null)
                continue;
            Class<?> result = member instanceof Field ? ((Field) member).getType()
                                                      : ((Method) member).getReturnType();
            if (result == int.class || !result.isPrimitive() || member instanceof Method)
                return accessTo(type, member, result == int.class);
        }
        throw missing(type);
    }

    private Access accessTo(Class<?> type, Object member, boolean isInt) {
        if (member instanceof Field)
            return new Access(
                type, isInt, Requests.UNSAFE.objectFieldOffset((Field) member), null, null);
        try {
            MethodHandle getter = MethodHandles.publicLookup().unreflect((Method) member);
            MethodType general = getter.type().generic();
            return new Access(type, isInt, 0,
                getter.asType(isInt ? general.changeReturnType(int.class) : general),
                general.parameterCount() > 1 ? getter.type().parameterType(1) : null);
        } catch (IllegalAccessException e) {
            throw missing(type);
        }
    }

    /** An accessible Field or Method, or null. Reflection would load classes, and ask for leave. */
    private static native Object find0(Class<?> type, String name);
}
