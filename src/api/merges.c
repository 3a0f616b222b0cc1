/* The entry point of hclust(). R code has checked the arguments. */
#include "api/entries.h"

#include "core/merges.h"

typedef struct {
  kiln_clustering clustering;
  kiln_tree tree;
  SEXP report;
} merge_job;

static kiln_status start(void *job, kiln_node **result) {
  (void)result;
  return kiln_start_clustering(&((merge_job *)job)->clustering);
}

static kiln_status merge_batch(void *job, kiln_node **result) {
  (void)result;
  return kiln_continue_clustering(&((merge_job *)job)->clustering);
}

static kiln_status read_tree(void *arguments, kiln_node **result) {
  (void)result;
  const merge_job *job = arguments;
  return kiln_read_tree(&job->clustering, job->tree);
}

static SEXP cluster(void *arguments) {
  merge_job *job = arguments;
  const kiln_clustering *clustering = &job->clustering;
  kiln_device *device = clustering->source->device;
  kiln_run(device, start, job);
  while (clustering->fault == KILN_MERGES_SOUND) {
    if (clustering->task.to == clustering->task.count - 1) {
      kiln_run(device, read_tree, job);
      break;
    }
    R_CheckUserInterrupt();
    kiln_run(device, merge_batch, job);
    SEXP done = PROTECT(Rf_ScalarInteger(clustering->task.to));
    kiln_eval(PROTECT(Rf_lang2(job->report, done)));
    UNPROTECT(2);
  }
  return R_NilValue;
}

static void end(void *job) { kiln_end_clustering(&((merge_job *)job)->clustering); }

/* Calls report(merges done) after each batch. Returns list(merge, height, order), or the name of a
 * fault. */
SEXP ffi_agglomerate(SEXP distances, SEXP linkage, SEXP sizes, SEXP report) {
  const int count = LENGTH(sizes);
  SEXP held = PROTECT(kiln_held_handle(distances));
  SEXP source = PROTECT(kiln_converted(held, KILN_DOUBLE));
  const char *parts[] = {"merge", "height", "order", ""};
  SEXP tree = PROTECT(Rf_mkNamed(VECSXP, parts));
  merge_job job = {
      .clustering = {.source = kiln_node_of(source),
                     .sizes = REAL_RO(sizes),
                     .task = {.linkage = (kiln_linkage)Rf_asInteger(linkage), .count = count}},
      .report = report};
  job.tree.merge = INTEGER(SET_VECTOR_ELT(tree, 0, Rf_allocMatrix(INTSXP, count - 1, 2)));
  job.tree.height = REAL(SET_VECTOR_ELT(tree, 1, Rf_allocVector(REALSXP, count - 1)));
  job.tree.order = INTEGER(SET_VECTOR_ELT(tree, 2, Rf_allocVector(INTSXP, count)));
  R_ExecWithCleanup(cluster, &job, end, &job);
  /* Or a conversion would keep the distances alive until the next collection. */
  if (source != held) kiln_release_handle(source);
  UNPROTECT(3);
  if (job.clustering.fault == KILN_MERGES_SOUND) return kiln_settle(tree);
  return kiln_settle(Rf_mkString(job.clustering.fault == KILN_MERGES_STUCK ? "stuck" : "given"));
}
