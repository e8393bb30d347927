/* The host's BLAS and LAPACK, opened when first needed and kept for the life of the process.
 *
 * It is $REPRISE_LAPACK if that is set, or else OpenBLAS, or else the system's LAPACK, with 32-bit
 * integers. OpenBLAS is held to one thread: its own threading changes the bits of results. */
#ifndef RP_RUNTIME_BLAS_LIBRARY_H
#define RP_RUNTIME_BLAS_LIBRARY_H

#include "codec/base/env.h"

typedef void (*rp_fortran_fn)(void);

/* Finds the routine `name` for an element type's letter: s, d, c or z. Any thread may call it. */
RP_MUST_USE rp_status rp_blas_find(char letter, const char *name, rp_fortran_fn *out,
                                   const rp_env *env);

/* Calls a routine with those of the arguments that are not NULL, which lets one call serve a real
 * routine and its complex twin. Strings are taken to be one character long. */
#define RP_FORTRAN(function, ...)                                                                  \
  rp_fortran_call(function, (const void *[]){__VA_ARGS__},                                         \
                  RP_COUNT(((const void *[]){__VA_ARGS__})))
void rp_fortran_call(rp_fortran_fn function, const void *const *arguments, size_t count);

/* Fortran takes numbers by reference. A leading dimension is at least 1. */
#define RP_INT(value) (&(int){value})
#define RP_LEADING(rows) RP_INT(RP_MAX(rows, 1))

#endif
