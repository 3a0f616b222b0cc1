/* What the files of the entry layer share. Only this layer sees a SEXP. */
#ifndef KILN_API_H
#define KILN_API_H

#define R_NO_REMAP
#define STRICT_R_HEADERS
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

#include "core/node.h"

/* altrep.c. A handle is an external pointer that owns one reference to a node. */
void kiln_init_altrep(DllInfo *dll);
void kiln_learn_wrappers(SEXP samples);
SEXP kiln_new_handle(void);
static inline kiln_node *kiln_node_of(SEXP handle) { return R_ExternalPtrAddr(handle); }
/* A vector with no attributes. Several may share a handle. */
SEXP kiln_new_vector(SEXP handle);
/* The handle that holds the values of `x`, or R_NilValue if only the host has them. */
SEXP kiln_resident_handle(SEXP x);
/* The memory of a plain vector. */
void *kiln_host_values(SEXP vector);

/* attributes.c */
void kiln_init_classes(void);
/* The class that `x` has apart from kiln's, or R_NilValue. */
SEXP kiln_own_class(SEXP x);
/* Gives `x` the class for its type and shape, or for `own_class` if there is one. */
void kiln_set_class(SEXP x, SEXP own_class);
/* Copies names, dim and dimnames, and all else as well if `everything`. */
void kiln_copy_attributes(SEXP to, SEXP from, bool everything);

/* arrays.c */
bool kiln_is_storable(SEXP x);
/* Whether base R's default methods define what `x` does, so that a device can do it. */
bool kiln_is_operand(SEXP x);
kiln_type kiln_type_of(SEXP x);
/* The one value of a vector, as a register holds it. */
double kiln_scalar_of(SEXP x);
/* A handle for the values of `x` on the current device: its own, or a snapshot. */
SEXP kiln_device_handle(SEXP x);

/* jobs.c. A job calls the core, and never R. */
typedef kiln_status (*kiln_job)(void *arguments, kiln_node **result);
/* Runs a job until it has the memory that it needs, or raises its failure. Returns a handle for
 * its result, which is empty if there is none. */
SEXP kiln_run(kiln_device *device, kiln_job job, void *arguments);
/* Ends an entry point: reports events and warnings, and returns `result`. */
SEXP kiln_settle(SEXP result);

/* conditions.c */
void kiln_init_conditions(SEXP package);
/* Calls a function of the package's namespace on a value that evaluates to itself. */
SEXP kiln_call_r(const char *function, SEXP argument);
#define KILN_NO_RETURN __attribute__((noreturn))
KILN_NO_RETURN void kiln_stop(const char *kind, const char *message);
void kiln_check(kiln_status status);
/* What a node's warnings will name; R_NilValue if `call` is NULL or they are being suppressed.
 * TRUE stands for the call of the function that made the .Call, and spares it a sys.call(). */
SEXP kiln_new_origin(SEXP generic, SEXP call);
void kiln_set_origin(kiln_node *node, SEXP origin);
void kiln_raise_warnings(void);

/* profile.c */
void kiln_report_events(void);

/* session.c */
kiln_device *kiln_current_device(void);

#endif
