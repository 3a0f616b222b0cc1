#include "core/qr.h"

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/map.h"
#include "core/matrix.h"
#include "core/pool.h"
#include "core/process.h"
#include "core/product.h"

kiln_status kiln_factor_qr(kiln_node *x, kiln_qr task, kiln_node **compact) {
  kiln_device *device = x->device;
  KILN_TRY(kiln_working_copy(x, task.matrix.type, compact));
  task.matrix.data = (*compact)->data;
  const double started_at = kiln_now();
  kiln_status status = device->backend->qr->factor(device, &task);
  if (status == KILN_OK) {
    status = kiln_log_kernel(device, "qr", 2 * (double)kiln_node_bytes(*compact), started_at);
  }
  return kiln_unless_failed(status, compact);
}

/* The reflectors with vectors U multiply to I - U solve(S) U', where S is the upper triangle of U'U
 * with the divisors on its diagonal. U is read in place, but for the rows that it shares with R. */
static kiln_status reflect_at_once(kiln_device *device, const kiln_reflection *task, void *work) {
  const kiln_qr_routines *qr = device->backend->qr;
  const int32_t count = task->vectors.columns, rest = task->y.rows - count, sides = task->y.columns;
  const kiln_block top = {work, task->y.type, count, count, count};
  const kiln_block gram = kiln_part_of(top, 0, count, count, count);
  const kiln_block weights = kiln_part_of(gram, 0, count, count, sides);
  const kiln_block bottom = kiln_part_of(task->vectors, count, 0, rest, count);
  const kiln_block y_top = kiln_part_of(task->y, 0, 0, count, sides);
  const kiln_block y_bottom = kiln_part_of(task->y, count, 0, rest, sides);
  const kiln_triangle_solve solve = {
      .r = gram.data,
      .x = {weights.data, weights.type, count, sides},
      .form = {.is_upper = true, .is_transposed = task->is_transposed}};
  KILN_TRY(qr->cross(device, bottom, bottom, gram, false));
  KILN_TRY(qr->unpack(device, task, top, gram));
  KILN_TRY(qr->cross(device, top, top, gram, true));
  KILN_TRY(qr->unpack(device, task, top, gram)); /* For the diagonal, which has been added to. */
  KILN_TRY(qr->cross(device, bottom, y_bottom, weights, false));
  KILN_TRY(qr->cross(device, top, y_top, weights, true));
  KILN_TRY(device->backend->solve_triangle(device, &solve));
  KILN_TRY(qr->subtract(device, top, weights, y_top));
  return qr->subtract(device, bottom, weights, y_bottom);
}

kiln_status kiln_reflect_block(kiln_device *device, const kiln_reflection *task) {
  const kiln_qr_routines *qr = device->backend->qr;
  const int32_t count = task->vectors.columns, sides = task->y.columns;
  if (sides <= qr->most_singly) {
    qr->reflect_singly(task);
    return KILN_OK;
  }
  const int64_t width = kiln_min(qr->block_width, count), blocks = kiln_ceil_div(count, width);
  const size_t bytes = (size_t)(width * (2 * width + sides)) * kiln_type_size(task->y.type);
  void *work = NULL;
  kiln_status status = kiln_allocate(device, bytes, &work);
  for (int64_t i = 0; i < blocks && status == KILN_OK; i++) {
    const int32_t first = (int32_t)((task->is_transposed ? i : blocks - 1 - i) * width);
    const int32_t rows = task->y.rows - first, untouched = task->is_y_upper ? first : 0;
    if (untouched >= sides) continue;
    kiln_reflection part = *task;
    const int32_t taken = (int32_t)kiln_min(width, count - first);
    part.vectors = kiln_part_of(task->vectors, first, first, rows, taken);
    part.y = kiln_part_of(task->y, first, untouched, rows, sides - untouched);
    part.qraux += first;
    status = reflect_at_once(device, &part, work);
  }
  if (work != NULL) kiln_release(device, work, bytes);
  return status;
}

kiln_status kiln_reflect(kiln_node *compact, kiln_node *qraux, kiln_node *y, kiln_reflection task,
                         kiln_node **result) {
  kiln_node *vectors = NULL;
  KILN_TRY(kiln_compute(qraux));
  KILN_TRY(kiln_stored_as(compact, task.y.type, &vectors));
  kiln_status status = kiln_working_copy(y, task.y.type, result);
  if (status == KILN_OK) {
    task.vectors.data = vectors->data;
    task.y.data = (*result)->data;
    task.qraux = qraux->data;
    const double bytes = (double)(kiln_node_bytes(vectors) + 2 * kiln_node_bytes(*result));
    const double started_at = kiln_now();
    status = kiln_reflect_block(y->device, &task);
    if (status == KILN_OK) status = kiln_log_kernel(y->device, "reflect", bytes, started_at);
  }
  kiln_drop(vectors);
  return kiln_unless_failed(status, result);
}

kiln_status kiln_multiply_below(kiln_node *x, kiln_node *square, kiln_node *top, int64_t order,
                                kiln_node **result) {
  const kiln_product_shape shape = {.rows = x->length / order, .columns = order, .inner = order};
  const kiln_map corner = kiln_map_corner(shape.rows, order, order);
  kiln_node *converted = NULL;
  /* The product is stored, and nothing else has seen it. */
  KILN_TRY(kiln_multiply(x, square, shape, x->type == KILN_FLOAT, result));
  kiln_status status = kiln_convert(top, (*result)->type, &converted);
  if (status == KILN_OK) status = kiln_write(converted, (*result)->data, (*result)->type, &corner);
  kiln_drop(converted);
  return kiln_unless_failed(status, result);
}
