/* Compiled kernels on disk. A missing, damaged or unwritable cache costs only a compile. */
#ifndef KILN_CACHE_H
#define KILN_CACHE_H

#include <stddef.h>
#include <stdint.h>

#define KILN_HASH_START 0xCBF29CE484222325ULL
uint64_t kiln_hash(uint64_t hash, const void *bytes, size_t size);

/* The caller frees the result. Null where there is no sound entry. */
char *kiln_cache_read(const char *directory, uint64_t key);
void kiln_cache_write(const char *directory, uint64_t key, const char *cubin, size_t size);

#endif
