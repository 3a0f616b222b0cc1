/* Fourier transforms on cuFFT. */
#include "core/block_cache.h"
#include "core/pool.h"
#include "cuda/vendor.h"

enum { CUFFT_Z2Z = 0x69, CUFFT_FORWARD = -1, CUFFT_INVERSE = 1 };

/* A plan takes milliseconds to make, and holds tables in memory that kiln cannot count. */
enum { KEPT_PLANS = 8 };

typedef struct {
  kiln_device *device;
  kiln_fourier_shape shape;
  int handle;
  size_t work_bytes;
} plan;

static plan plans[KEPT_PLANS]; /* The last used comes first. */
static int plan_count;

static void keep_plans(const kiln_cufft *cufft, int count) {
  while (plan_count > count) {
    const plan *oldest = &plans[--plan_count];
    (void)cudaStreamSynchronize(kiln_use_gpu(oldest->device)->stream);
    (void)cufft->destroy(oldest->handle);
  }
}

static int make_plan(const kiln_cufft *cufft, plan *made) {
  const kiln_fourier_shape *shape = &made->shape;
  long long extents[KILN_FOURIER_RANK], size = 1; /* cuFFT's last extent is the fastest. */
  for (int d = 0; d < shape->rank; d++) {
    extents[d] = shape->extents[shape->rank - 1 - d];
    size *= extents[d];
  }
  cudaStream_t stream = kiln_use_gpu(made->device)->stream;
  int code = cufft->create(&made->handle);
  if (code != 0) return code;
  code = cufft->set_auto_allocation(made->handle, 0);
  if (code == 0) {
    code = cufft->make_plan(made->handle, shape->rank, extents, NULL, 1, size, NULL, 1, size,
                            CUFFT_Z2Z, shape->batch, &made->work_bytes);
  }
  if (code == 0) code = cufft->set_stream(made->handle, stream);
  if (code != 0) {
    (void)cufft->destroy(made->handle);
    (void)cudaGetLastError(); /* Or the next launch would report it. */
  }
  return code;
}

static bool is_same_plan(const plan *a, const plan *b) {
  return a->device == b->device && a->shape.batch == b->shape.batch &&
         memcmp(a->shape.extents, b->shape.extents, sizeof a->shape.extents) == 0;
}

static kiln_status put_plan_first(const kiln_cufft *cufft, plan wanted) {
  int slot = 0;
  while (slot < plan_count && !is_same_plan(&plans[slot], &wanted)) slot++;
  if (slot < plan_count) {
    wanted = plans[slot];
  } else {
    keep_plans(cufft, KEPT_PLANS - 1);
    if (make_plan(cufft, &wanted) != 0) {
      /* A lack of memory does not always come with its own status. */
      keep_plans(cufft, 0);
      kiln_empty_block_cache(wanted.device);
      KILN_TRY(kiln_vendor_status(KILN_CUFFT, make_plan(cufft, &wanted)));
    }
    slot = plan_count++;
  }
  memmove(&plans[1], &plans[0], (size_t)slot * sizeof plans[0]);
  plans[0] = wanted;
  return KILN_OK;
}

kiln_status kiln_cuda_fourier(kiln_device *device, const kiln_fourier *task) {
  const kiln_cufft *cufft = kiln_load_cufft();
  if (!cufft->library.is_loaded) return kiln_fail(KILN_ERROR_BACKEND, "%s", cufft->library.failure);
  KILN_TRY(put_plan_first(cufft, (plan){.device = device, .shape = task->shape}));
  const plan *chosen = &plans[0];
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, chosen->work_bytes, &work));
  (void)kiln_use_gpu(device);
  int code = work != NULL ? cufft->set_work_area(chosen->handle, work) : 0;
  const int direction = task->is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
  if (code == 0) code = cufft->execute(chosen->handle, task->in, task->out, direction);
  kiln_release(device, work, chosen->work_bytes);
  return kiln_vendor_status(KILN_CUFFT, code);
}
