/* What the files of the entry layer share. Only this layer sees a SEXP. */
#ifndef KILN_API_H
#define KILN_API_H

#define R_NO_REMAP
#define STRICT_R_HEADERS
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

#include "core/node.h"

/* handles.c */
void kiln_init_handles(void);
/* An empty handle, for a node of `length` values. It will own one reference. */
SEXP kiln_new_handle(int64_t length);
void kiln_release_handle(SEXP handle);
kiln_node *kiln_node_of(SEXP handle);

/* altrep.c */
void kiln_init_altrep(DllInfo *dll);
void kiln_learn_wrappers(SEXP samples);
/* A vector with no attributes. Several may share a handle. */
SEXP kiln_new_vector(SEXP handle);
/* The handle that holds the values of `x`, or R_NilValue if only the host has them. */
SEXP kiln_resident_handle(SEXP x);
/* The memory of a plain vector. */
void *kiln_host_values(SEXP vector);

/* padded_names.c */
void kiln_init_padded_names(DllInfo *dll);

/* attributes.c */
void kiln_init_classes(void);
/* The class that `x` has apart from kiln's, or R_NilValue. */
SEXP kiln_own_class(SEXP x);
bool kiln_has_float_class(SEXP x);
/* Gives `x` the class for its type and shape, or for `own_class` if there is one. */
void kiln_set_class(SEXP x, SEXP own_class);
void kiln_set_usual_class(SEXP x, SEXP dim);
/* Whether `x` has no attribute, but perhaps the class of a plain gpuarray vector. */
bool kiln_is_bare(SEXP x);
/* Copies names, dim and dimnames, and all else as well if `everything`. */
void kiln_copy_attributes(SEXP to, SEXP from, bool everything);

/* arrays.c */
bool kiln_is_storable(SEXP x);
/* Whether base R's default methods define what `x` does, so that a device can do it. */
bool kiln_is_operand(SEXP x);
kiln_type kiln_type_of(SEXP x);   /* As R sees it: never float32. */
kiln_type kiln_held_type(SEXP x); /* As a device holds it. */
/* The one value of a vector, as a register holds it. */
double kiln_scalar_of(SEXP x);
/* A handle for the values of `x` on a device: its own, or a snapshot. */
SEXP kiln_handle_on(kiln_device *device, SEXP x);
/* The same on the current device, with float32 widened to double. */
SEXP kiln_device_handle(SEXP x);
/* The same with float32 as it is. */
SEXP kiln_held_handle(SEXP x);
/* Fills `nodes` from a list of arrays, as kiln_device_handle() has them, with null for NULL.
 * Returns their handles, which the caller protects. */
SEXP kiln_nodes_of(SEXP arrays, kiln_node **nodes);
SEXP kiln_converted(SEXP handle, kiln_type type);
/* Whether `x` is a number of R's own, which does not promote a float32 array. */
bool kiln_is_plain_scalar(SEXP x);

/* The type in which some values are combined. Start from zeros, and promote by each value. */
typedef struct {
  kiln_type type, widest, widest_array;
} kiln_promotion;

static inline void kiln_promote(kiln_promotion *promotion, kiln_type type, bool is_plain_scalar) {
  if (type > promotion->widest) promotion->widest = type;
  if (type > promotion->widest_array && !is_plain_scalar) promotion->widest_array = type;
  promotion->type = promotion->widest_array == KILN_FLOAT ? KILN_FLOAT : promotion->widest;
}

static inline void kiln_promote_by(kiln_promotion *promotion, SEXP x) {
  kiln_promote(promotion, kiln_held_type(x), kiln_is_plain_scalar(x));
}

/* jobs.c. A job calls the core, and never R. */
typedef kiln_status (*kiln_job)(void *arguments, kiln_node **result);
/* Runs a job that has no result, until it has the memory that it needs, or raises its failure. */
void kiln_run(kiln_device *device, kiln_job job, void *arguments);
/* The same for a job whose result keeps at most `length` values alive in any one array. Returns a
 * handle for it. */
SEXP kiln_make(kiln_device *device, kiln_job job, void *arguments, int64_t length);
/* The same for a job that fills result[0] to result[count - 1], or none of them if it fails.
 * Returns a list of vectors with no attributes, with NULL for a result that the job left null. */
enum { KILN_MAX_RESULTS = 4 };
SEXP kiln_make_several(kiln_device *device, kiln_job job, void *arguments, int count);
/* Ends an entry point: reports events and warnings, and returns `result`. */
SEXP kiln_settle(SEXP result);

/* views.c */
/* Reads list(offset, extents, strides), all double. False if no map can hold it. */
bool kiln_map_of(SEXP layout, kiln_map *map, int64_t *length);

/* conditions.c */
void kiln_set_namespace(SEXP package);
SEXP kiln_eval(SEXP call);
/* Calls a function of the package's namespace on a value that evaluates to itself. */
SEXP kiln_call_r(const char *function, SEXP argument);
#define KILN_NO_RETURN __attribute__((noreturn))
KILN_NO_RETURN void kiln_stop(const char *kind, const char *message);
void kiln_check(kiln_status status);

/* origins.c */
void kiln_init_origins(void);
/* What a node's warnings will name. With a `code` of R_NilValue it has none; with a null
 * one they name the operator that is running. */
typedef struct {
  SEXP code;
  bool is_operand; /* `code` is only the argument, which a method can get far sooner than its call.
                    */
} kiln_blame;
bool kiln_warnings_are_suppressed(void);
void kiln_set_origin(kiln_node *node, kiln_blame blame);
void kiln_raise_warnings(void);

/* profile.c */
void kiln_report_events(void);

/* session.c */
kiln_device *kiln_current_device(void);

#endif
