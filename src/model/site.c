#include "model/site.h"

#include "base/pattern.h"

/* Ascending: a site is the deepest frame of the highest owner in its stack. */
enum owner {
    OWNER_UNKNOWN,
    OWNER_NOBODY,
    OWNER_NATIVE,
    OWNER_JDK,
    OWNER_LIBRARY,
    OWNER_APPLICATION
};

static const char *const JDK_PACKAGES[] = {
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "oracle.jrockit.",
    "com.oracle.jrockit.",
    "org.w3c.dom.",
    "org.xml.sax.",
};

static const char *const LIBRARY_PACKAGES[] = {
    /* Languages */
    "clojure.",
    "groovy.",
    "kotlin.",
    "kotlinx.",
    "org.codehaus.groovy.",
    "scala.",
    /* Servers, frameworks and clients */
    "akka.",
    "feign.",
    "io.grpc.",
    "io.micronaut.",
    "io.netty.",
    "io.quarkus.",
    "io.reactivex.",
    "io.undertow.",
    "io.vertx.",
    "jakarta.",
    "okhttp3.",
    "okio.",
    "org.apache.",
    "org.eclipse.jetty.",
    "org.glassfish.",
    "org.jboss.",
    "org.springframework.",
    "org.xnio.",
    "reactor.",
    "retrofit2.",
    "com.amazonaws.",
    "software.amazon.awssdk.",
    /* Databases */
    "com.microsoft.sqlserver.",
    "com.mongodb.",
    "com.mysql.",
    "com.zaxxer.",
    "io.lettuce.",
    "oracle.jdbc.",
    "oracle.net.",
    "org.h2.",
    "org.hibernate.",
    "org.hsqldb.",
    "org.jooq.",
    "org.mariadb.",
    "org.postgresql.",
    "org.rocksdb.",
    "org.sqlite.",
    "redis.clients.",
    /* Collections, formats and logging */
    "ch.qos.logback.",
    "com.fasterxml.",
    "com.github.benmanes.",
    "com.google.common.",
    "com.google.gson.",
    "com.google.inject.",
    "com.google.protobuf.",
    "it.unimi.dsi.",
    "net.jpountz.",
    "org.eclipse.collections.",
    "org.json.",
    "org.slf4j.",
    "org.xerial.",
    "org.yaml.",
    /* Code generation, tests and monitoring */
    "javassist.",
    "net.bytebuddy.",
    "net.sf.cglib.",
    "org.aspectj.",
    "org.objectweb.asm.",
    "org.junit.",
    "org.mockito.",
    "org.openjdk.jmh.",
    "org.testng.",
    "com.datadog.",
    "datadog.",
    "io.micrometer.",
    "io.opentelemetry.",
    "io.prometheus.",
    "one.profiler.",
};

/* Classes that are generated beside the application's, and have no source. */
static const char *const GENERATED_CLASSES[] = {"*$$Lambda", "*$Proxy*", "*CGLIB$$*",
                                                "*$HibernateProxy*"};

static const char *const ALLOCATORS[] = {"*alloc", "*alloc_hook",   "*memalign*",
                                         "mmap*",  "operator new*", "[*"};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (text_starts_with(text, prefixes[i]))
            return true;
    }
    return false;
}

static bool matches_any(const char *text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (pattern_matches(patterns[i], text))
            return true;
    }
    return false;
}

static enum owner owner_of(const struct method *method) {
    const char *name = method->class_name;
    if (method->origin != METHOD_JAVA || !*name)
        return matches_any(method->label, ALLOCATORS, COUNT_OF(ALLOCATORS)) ? OWNER_NOBODY
                                                                            : OWNER_NATIVE;
    if (matches_any(name, GENERATED_CLASSES, COUNT_OF(GENERATED_CLASSES)))
        return OWNER_JDK;
    if (text_starts_with(name, "com.sun.tools.")) /* javac is a program like any other. */
        return OWNER_LIBRARY;
    if (starts_with_any(name, JDK_PACKAGES, COUNT_OF(JDK_PACKAGES)))
        return OWNER_JDK;
    return starts_with_any(name, LIBRARY_PACKAGES, COUNT_OF(LIBRARY_PACKAGES)) ? OWNER_LIBRARY
                                                                               : OWNER_APPLICATION;
}

uint32_t site_of(struct site_finder *finder, const struct model *model, struct stack stack) {
    uint32_t site = 0;
    enum owner best = OWNER_UNKNOWN;
    ARRAY_EXTEND(finder->owners, model->methods.count + 1);
    for (uint32_t i = stack.depth; i-- > 0 && best != OWNER_APPLICATION;) {
        uint32_t method = stack.frames[i].method;
        uint8_t *owner = &finder->owners.items[method];
        if (*owner == OWNER_UNKNOWN)
            *owner = (uint8_t)owner_of(model_method(model, method));
        if (*owner > best) {
            best = *owner;
            site = method;
        }
    }
    return site;
}

struct stack site_without_constructors(const struct model *model, struct stack stack,
                                       const char *class_name) {
    uint32_t kept = stack.depth;
    for (uint32_t i = stack.depth; class_name && i-- > 1;) {
        const struct method *method = model_method(model, stack.frames[i].method);
        if (!text_starts_with(method->name, "<init>"))
            break;
        if (strcmp(method->class_name, class_name) == 0)
            kept = i;
    }
    return (struct stack){stack.frames, kept};
}

void site_finder_free(struct site_finder *finder) {
    free(finder->owners.items);
    *finder = (struct site_finder){0};
}
