#include "core/product.h"

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/matrix.h"
#include "core/process.h"

/* A matrix as it lies in memory, and whether the product takes its transpose. */
typedef struct {
  kiln_node *node;
  int64_t rows, columns;
  bool is_transposed;
} operand;

/* One that enters the product as a `rows` x `columns` matrix. */
static operand operand_of(kiln_node *node, int64_t rows, int64_t columns, bool is_transposed) {
  return is_transposed ? (operand){node, columns, rows, true}
                       : (operand){node, rows, columns, false};
}

static void read_from_transpose(operand *x, kiln_node *transpose) {
  *x = (operand){transpose, x->columns, x->rows, !x->is_transposed};
}

/* If `x` is a stored t() of `other`, one of them can serve for both. */
static void share_if_transpose(operand *x, operand *other) {
  const uint64_t source = x->node->transpose_of;
  if (source == 0 || source != other->node->serial || x->node->source_rows != x->columns ||
      other->rows != x->columns) {
    return;
  }
  if (kiln_is_stored(other->node)) {
    read_from_transpose(x, other->node);
  } else {
    read_from_transpose(other, x->node);
  }
}

/* BLAS can read the source of a lazy t() in place. */
static bool skip_lazy_transpose(operand *x) {
  kiln_node *source = kiln_transposed_source(x->node, x->rows, x->columns);
  if (source != NULL) read_from_transpose(x, source);
  return source != NULL;
}

/* Leaves one node in both operands where one is the other's transpose. */
static void skip_transposes(operand *a, operand *b) {
  do {
    share_if_transpose(a, b);
    share_if_transpose(b, a);
  } while (skip_lazy_transpose(a) || skip_lazy_transpose(b));
}

/* A fused sum needs neither operand stored, and has the digits of base R's long double one. */
static kiln_status inner_product(kiln_node *a, kiln_node *b, kiln_node **result) {
  kiln_node *const operands[KILN_MAX_ARITY] = {a, b};
  kiln_node *terms = NULL;
  KILN_TRY(kiln_apply(KILN_OP_multiply, operands, a->length, &terms));
  const kiln_status status = kiln_reduce(terms, 1, false, KILN_FINISH_TOTAL, false, result);
  kiln_drop(terms);
  return status;
}

static kiln_status multiply_stored(kiln_node *a, kiln_node *b, const kiln_product_shape *shape,
                                   bool adds, bool skips_mirror, kiln_node *out) {
  KILN_TRY(kiln_compute(a));
  KILN_TRY(kiln_compute(b));
  const kiln_product product = {.a = a->data,
                                .b = b->data,
                                .out = out->data,
                                .type = out->type,
                                .rows = (int32_t)shape->rows,
                                .columns = (int32_t)shape->columns,
                                .inner = (int32_t)shape->inner,
                                .transpose_a = shape->transpose_a,
                                .transpose_b = shape->transpose_b,
                                .is_symmetric = a == b && shape->rows == shape->columns &&
                                                shape->transpose_a != shape->transpose_b,
                                .adds = adds,
                                .skips_mirror = skips_mirror};
  const double bytes =
      (double)(kiln_node_bytes(a) + (a == b ? 0 : kiln_node_bytes(b)) + kiln_node_bytes(out));
  const double started_at = kiln_now();
  KILN_TRY(out->device->backend->multiply(out->device, &product));
  return kiln_log_kernel(out->device, product.is_symmetric ? "symmetric product" : "product", bytes,
                         started_at);
}

kiln_status kiln_multiply(kiln_node *a, kiln_node *b, kiln_product_shape shape, bool may_round,
                          kiln_node **result) {
  const int64_t length = shape.rows * shape.columns;
  if (length == 0) return kiln_new_stored(a->device, KILN_DOUBLE, 0, result);
  if (shape.inner == 0) return kiln_new_scalar(a->device, KILN_DOUBLE, length, 0, result);
  if (length == 1) return inner_product(a, b, result);
  if (shape.rows == 1) { /* A row is laid out as its transpose is. */
    kiln_node *const row = a;
    a = b;
    b = row;
    shape = (kiln_product_shape){shape.columns, 1, shape.inner, !shape.transpose_b, false};
  }

  operand first = operand_of(a, shape.rows, shape.inner, shape.transpose_a);
  operand second = operand_of(b, shape.inner, shape.columns, shape.transpose_b);
  skip_transposes(&first, &second);
  a = first.node;
  b = second.node;
  shape.transpose_a = first.is_transposed;
  shape.transpose_b = second.is_transposed;
  const kiln_type type = kiln_working_type(a->device, may_round);
  kiln_node *left = NULL, *right = NULL, *out = NULL;
  kiln_status status = kiln_convert(a, type, &left);
  if (status == KILN_OK) status = kiln_convert(a == b ? left : b, type, &right);
  if (status == KILN_OK) status = kiln_new_stored(a->device, type, length, &out);
  if (status == KILN_OK) status = multiply_stored(left, right, &shape, false, false, out);
  if (status == KILN_OK) *result = kiln_retain(out);
  kiln_drop(left);
  kiln_drop(right);
  kiln_drop(out);
  return status;
}

/* The routes for small results cannot add to one, so their term is made apart. */
static kiln_status add_small_product(kiln_node *total, kiln_node *a, kiln_node *b,
                                     kiln_product_shape shape) {
  kiln_node *terms[KILN_MAX_ARITY] = {total}, *sum = NULL;
  kiln_status status = kiln_multiply(a, b, shape, false, &terms[1]);
  if (status == KILN_OK) status = kiln_apply(KILN_OP_add, terms, total->length, &sum);
  if (status == KILN_OK) status = kiln_write(sum, total->data, KILN_DOUBLE, NULL);
  kiln_drop(terms[1]);
  kiln_drop(sum);
  return status;
}

kiln_status kiln_add_column_products(kiln_node *total, kiln_node *a, kiln_node *b, int64_t rows,
                                     kiln_node **result) {
  const bool is_self = b == NULL;
  if (is_self) b = a;
  const kiln_product_shape shape = {a->length / rows, b->length / rows, rows, true, false};
  const bool is_large = shape.rows * shape.columns > KILN_LARGE_PRODUCT &&
                        kiln_min(shape.rows, shape.columns) > KILN_SHORT_SIDE;
  if (total != NULL) {
    *result = kiln_retain(total);
    return kiln_unless_failed(is_large ? multiply_stored(a, b, &shape, true, is_self, total)
                                       : add_small_product(total, a, b, shape),
                              result);
  }
  if (!is_large) return kiln_multiply(a, b, shape, false, result);
  KILN_TRY(kiln_new_stored(a->device, KILN_DOUBLE, shape.rows * shape.columns, result));
  return kiln_unless_failed(multiply_stored(a, b, &shape, false, is_self, *result), result);
}
