#include "schema/owner.h"

#include "base/pattern.h"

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
    "com.alibaba.druid.",
    "com.mchange.",
    "com.microsoft.sqlserver.",
    "com.mongodb.",
    "com.mysql.",
    "com.p6spy.",
    "com.querydsl.",
    "com.zaxxer.",
    "io.agroal.",
    "io.lettuce.",
    "oracle.jdbc.",
    "oracle.net.",
    "org.eclipse.persistence.",
    "org.h2.",
    "org.hibernate.",
    "org.hsqldb.",
    "org.jdbi.",
    "org.jooq.",
    "org.mariadb.",
    "org.mybatis.",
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
    "ijen.",
    "io.micrometer.",
    "io.opentelemetry.",
    "io.prometheus.",
    "one.profiler.",
};

/* Classes that are generated beside the application's, and have no source. */
static const char *const GENERATED_CLASSES[] = {"*$$Lambda", "*$Proxy*", "*CGLIB$$*",
                                                "*$HibernateProxy*"};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (text_starts_with(text, prefixes[i]))
            return true;
    }
    return false;
}

enum code_owner code_owner_of(const char *class_name) {
    for (size_t i = 0; i < COUNT_OF(GENERATED_CLASSES); i++) {
        if (pattern_matches(GENERATED_CLASSES[i], class_name))
            return CODE_OF_JDK;
    }
    if (text_starts_with(class_name, "com.sun.tools.")) /* javac is a program like any other. */
        return CODE_OF_LIBRARY;
    if (starts_with_any(class_name, JDK_PACKAGES, COUNT_OF(JDK_PACKAGES)))
        return CODE_OF_JDK;
    return starts_with_any(class_name, LIBRARY_PACKAGES, COUNT_OF(LIBRARY_PACKAGES))
               ? CODE_OF_LIBRARY
               : CODE_OF_APPLICATION;
}
