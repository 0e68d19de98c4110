#include "agent/sources/virtual/java_field.h"

#include "agent/vm/java_class.h"

bool java_fields_load(JNIEnv *jni, struct java_field *fields, size_t count, struct error *err) {
    for (struct java_field *field = fields; field < fields + count; field++) {
        field->type = field->type ? field->type : java_class_load(jni, field->class_name);
        if (!java_class_field_offset(jni, field->type, field->name))
            return error_set(err, ERR_UNSUPPORTED, "this JDK has no %s.%s", field->class_name,
                             field->name);
    }
    return true;
}

jobject java_field_get(JNIEnv *jni, struct java_field *field, jobject object) {
    if (!object || !(*jni)->IsInstanceOf(jni, object, field->type))
        return NULL;
    if (!field->id) {
        field->id = (*jni)->GetFieldID(jni, field->type, field->name, field->signature);
        (*jni)->ExceptionClear(jni);
    }
    return field->id ? (*jni)->GetObjectField(jni, object, field->id) : NULL;
}

jobject java_field_follow(JNIEnv *jni, struct java_field *field, jobject object) {
    jobject value = java_field_get(jni, field, object);
    (*jni)->DeleteLocalRef(jni, object);
    return value;
}

jobject java_field_get_static(JNIEnv *jni, struct java_field *field) {
    if (!field->id && java_class_is_initialised(jni, field->type)) {
        field->id = (*jni)->GetStaticFieldID(jni, field->type, field->name, field->signature);
        (*jni)->ExceptionClear(jni);
    }
    return field->id ? (*jni)->GetStaticObjectField(jni, field->type, field->id) : NULL;
}
