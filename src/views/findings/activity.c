#include "views/findings/activity.h"

#include "base/pattern.h"
#include "schema/owner.h"

struct method_role {
    bool is_known, is_application;
    uint8_t activity;
};

/* The first that matches a method's label counts. JDBC goes by the usual names of a driver's
 * classes, so that it needs no list of drivers. */
static const struct {
    enum activity activity;
    const char *label;
} MARKERS[] = {
    {ACTIVITY_LOADING, "*ClassLoader.loadClass"},
    {ACTIVITY_LOADING, "java.lang.ClassLoader.*Class"},
    {ACTIVITY_LOADING, "*.<clinit>"},
    {ACTIVITY_LOADING, "java.lang.Class.forName*"},
    {ACTIVITY_LOADING, "java.lang.invoke.MethodHandleNatives.link*"},
    {ACTIVITY_LOADING, "SystemDictionary::resolve*"},
    {ACTIVITY_LOADING, "InstanceKlass::link_class*"},

    {ACTIVITY_JDBC, "*Statement.execute*"},
    {ACTIVITY_JDBC, "*PreparedStatement.*"},
    {ACTIVITY_JDBC, "*ResultSet.*"},
    {ACTIVITY_JDBC, "*Connection.prepare*"},
    {ACTIVITY_JDBC, "*Connection.commit"},
    {ACTIVITY_JDBC, "*Connection.rollback"},
    {ACTIVITY_JDBC, "*DataSource.getConnection"},
    {ACTIVITY_JDBC, "*JdbcConnectionPool.getConnection"},
    {ACTIVITY_JDBC, "org.h2.jdbc*"},
    {ACTIVITY_JDBC, "org.postgresql.*"},
    {ACTIVITY_JDBC, "com.mysql.*"},
    {ACTIVITY_JDBC, "org.mariadb.*"},
    {ACTIVITY_JDBC, "oracle.jdbc.*"},
    {ACTIVITY_JDBC, "com.microsoft.sqlserver.*"},

    {ACTIVITY_REGEX, "java.util.regex.Pattern.<init>"},
    {ACTIVITY_REGEX, "java.util.regex.Pattern.compile"},
    {ACTIVITY_FORMAT, "java.text.*Format.<init>"},
    {ACTIVITY_FORMAT, "java.text.*Format.get*Instance"},
    {ACTIVITY_FORMAT, "java.time.format.DateTimeFormatter.ofPattern"},
    {ACTIVITY_MAPPER, "com.fasterxml.jackson.databind.ObjectMapper.<init>"},
    {ACTIVITY_MAPPER, "com.fasterxml.jackson.databind.*._createAndCache*"},
    {ACTIVITY_MAPPER, "com.google.gson.Gson.<init>"},
    {ACTIVITY_MAPPER, "com.google.gson.*.ReflectiveTypeAdapterFactory.create"},
    {ACTIVITY_MAPPER, "*.xml.bind.JAXBContext.newInstance"},
    {ACTIVITY_XML, "javax.xml.*Factory.new*"},
    {ACTIVITY_XML, "*.DocumentBuilderFactoryImpl.newDocumentBuilder"},
    {ACTIVITY_XML, "*.SAXParserFactoryImpl.newSAXParser"},
    {ACTIVITY_XML, "*.TransformerFactoryImpl.new*"},
    {ACTIVITY_CRYPTO, "javax.net.ssl.*.init"},
    {ACTIVITY_CRYPTO, "java.security.KeyStore.load"},
    {ACTIVITY_CRYPTO, "java.security.*.getInstance"},
    {ACTIVITY_CRYPTO, "java.security.SecureRandom.<init>"},
    {ACTIVITY_CRYPTO, "javax.crypto.*.getInstance"},
    {ACTIVITY_CLIENT, "jdk.internal.net.http.HttpClientBuilderImpl.build"},
    {ACTIVITY_CLIENT, "org.apache.*.HttpClientBuilder.build"},
    {ACTIVITY_CLIENT, "okhttp3.OkHttpClient.<init>"},

    {ACTIVITY_HTTP_CLIENT, "sun.net.www.*http*"},
    {ACTIVITY_HTTP_CLIENT, "jdk.internal.net.http.*"},
    {ACTIVITY_HTTP_CLIENT, "org.apache.http.impl.*"},
    {ACTIVITY_HTTP_CLIENT, "org.apache.hc.*.impl.*"},
    {ACTIVITY_HTTP_CLIENT, "okhttp3.*"},

    {ACTIVITY_THROWING, "java.lang.Throwable.<init>"},
    {ACTIVITY_THROWING, "java.lang.Throwable.fillInStackTrace"},
    {ACTIVITY_THROWING, "*Runtime*::*exception*"},
    {ACTIVITY_THROWING, "*Runtime*::rethrow*"},
    {ACTIVITY_THROWING, "Exceptions::*"},

    {ACTIVITY_AWAITING, "java.util.concurrent.*Future*.get"},
    {ACTIVITY_AWAITING, "java.util.concurrent.*.join"},
    {ACTIVITY_AWAITING, "java.util.concurrent.ForkJoinTask.get"},
    {ACTIVITY_AWAITING, "java.util.concurrent.ExecutorCompletionService.take"},
    {ACTIVITY_AWAITING, "java.util.concurrent.CountDownLatch.await"},
    {ACTIVITY_LISTENING, "*ServerSocket*.accept"},
    {ACTIVITY_LISTENING, "*Datagram*.receive"},
    {ACTIVITY_SIGNALING, "*Selector*.wakeup"},
    {ACTIVITY_SIGNALING, "*Selector*.clearInterrupt"},
    {ACTIVITY_MAPPING, "sun.nio.ch.FileChannelImpl.map*"},
    {ACTIVITY_MAPPING, "java.lang.Thread.start"},
};

static struct method_role role_of(struct activity_finder *finder, const struct model *model,
                                  uint32_t number) {
    struct method_role *role = &finder->roles.items[number];
    if (role->is_known)
        return *role;
    const struct method *method = model_method(model, number);
    role->is_known = true;
    role->is_application = method->origin == METHOD_JAVA && *method->class_name &&
                           code_owner_of(method->class_name) == CODE_OF_APPLICATION;
    for (size_t i = 0; i < COUNT_OF(MARKERS) && role->activity == ACTIVITY_OWN; i++) {
        if (pattern_matches(MARKERS[i].label, method->label))
            role->activity = (uint8_t)MARKERS[i].activity;
    }
    return *role;
}

enum activity activity_of(struct activity_finder *finder, const struct model *model,
                          struct stack stack) {
    enum activity activity = ACTIVITY_OWN;
    ARRAY_EXTEND(finder->roles, model->methods.count + 1);
    for (uint32_t i = 0; i < stack.depth; i++) {
        struct method_role role = role_of(finder, model, stack.frames[i].method);
        if (role.activity == ACTIVITY_LOADING)
            return ACTIVITY_LOADING;
        if (activity == ACTIVITY_JDBC)
            continue;
        if (activity == ACTIVITY_OWN || role.is_application || role.activity == ACTIVITY_JDBC)
            activity = role.activity;
    }
    return activity;
}

void activity_finder_free(struct activity_finder *finder) {
    free(finder->roles.items);
    *finder = (struct activity_finder){0};
}
