/* Whose a class is, by its name. */
#ifndef IJEN_SCHEMA_OWNER_H
#define IJEN_SCHEMA_OWNER_H

enum code_owner { CODE_OF_JDK, CODE_OF_LIBRARY /* A well-known one. */, CODE_OF_APPLICATION };

/* The name is dotted. */
enum code_owner code_owner_of(const char *class_name);

#endif
