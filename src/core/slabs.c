#include "core/slabs.h"

#include "core/deferred.h"
#include "core/evaluate.h"
#include "core/map.h"
#include "core/process.h"

static kiln_status read_matrix(kiln_node *x, int32_t columns, kiln_tall_matrix *matrix) {
  KILN_TRY(kiln_compute(x));
  *matrix = (kiln_tall_matrix){x->data, x->length / columns, columns};
  return KILN_OK;
}

static kiln_status read_per_row(kiln_node *node, kiln_per_row *per_row) {
  if (node->opcode == KILN_OP_SCALAR) {
    *per_row = (kiln_per_row){NULL, node->scalar};
    return KILN_OK;
  }
  KILN_TRY(kiln_compute(node));
  *per_row = (kiln_per_row){node->data, 0};
  return KILN_OK;
}

static kiln_status fill_gram(const kiln_gram_job *job, kiln_node **results) {
  kiln_device *device = job->x->device;
  kiln_gram_task task = {.link = job->link, .variance = job->variance};
  KILN_TRY(read_matrix(job->x, job->columns, &task.x));
  KILN_TRY(read_per_row(job->y, &task.y));
  KILN_TRY(read_per_row(job->weights, &task.weights));
  const int64_t order = job->columns + 1;
  KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, order * order, &results[0]));
  task.gram = results[0]->data;
  if (job->link != KILN_NO_LINK) {
    KILN_TRY(read_per_row(job->offset, &task.offset));
    KILN_TRY(kiln_compute(job->coefficients));
    KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, task.x.rows, &results[1]));
    task.coefficients = job->coefficients->data;
    task.eta = results[1]->data;
  }
  const double started_at = kiln_now();
  KILN_TRY(device->backend->weighted_gram(device, &task));
  return kiln_log_kernel(device, "weighted gram", (double)kiln_node_bytes(job->x), started_at);
}

kiln_status kiln_weighted_gram(const kiln_gram_job *job, kiln_node **results) {
  return kiln_all_unless_failed(fill_gram(job, results), results, 2);
}

static int side_count(const kiln_slab_job *job) {
  return (int)(job->square->length / job->columns) - job->columns;
}

/* All memory is found before x is overwritten, so that a job that lacks some can be run again. */
static kiln_status fill_product(const kiln_slab_job *job, kiln_node **results) {
  kiln_node *x = job->x;
  kiln_device *device = x->device;
  kiln_slab_product task = {.side_count = side_count(job)};
  KILN_TRY(read_matrix(x, job->columns, &task.x));
  KILN_TRY(read_per_row(job->scales, &task.scales));
  KILN_TRY(kiln_compute(job->square));
  if (job->top != NULL) KILN_TRY(kiln_compute(job->top));
  task.square = job->square->data;
  for (int i = 0; i < task.side_count; i++) {
    KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, task.x.rows, &results[1 + i]));
    task.sides[i] = results[1 + i]->data;
  }
  if (x->references == 1) {
    results[0] = kiln_retain(x);
  } else {
    KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, x->length, &results[0]));
  }
  task.out = results[0]->data;
  const double started_at = kiln_now();
  KILN_TRY(device->backend->multiply_slabs(device, &task));
  KILN_TRY(kiln_log_kernel(device, "slab product", 2 * (double)kiln_node_bytes(x), started_at));
  const kiln_map corner = kiln_map_corner(task.x.rows, job->columns, job->columns);
  return job->top != NULL ? kiln_write(job->top, task.out, KILN_DOUBLE, &corner) : KILN_OK;
}

static kiln_status run_product(const kiln_deferred *work, kiln_node **results) {
  kiln_node *const *inputs = work->inputs;
  const kiln_slab_job job = {inputs[0], inputs[1], inputs[2], inputs[3], (int32_t)work->parameter};
  return kiln_all_unless_failed(fill_product(&job, results), results, 1 + KILN_MOST_SIDES);
}

kiln_status kiln_multiply_slabs(const kiln_slab_job *job, kiln_node **results) {
  KILN_TRY(kiln_compute(job->x));
  const kiln_deferred work = {.run = run_product,
                              .parameter = job->columns,
                              .inputs = {job->x, job->scales, job->square, job->top}};
  const int64_t rows = job->x->length / job->columns, lengths[] = {job->x->length, rows, rows};
  return kiln_defer(work, lengths, 1 + side_count(job), results);
}
