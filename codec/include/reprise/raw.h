/* Reads the arrays of a .rpb file where they lie, with no heap and under 10 KB of stack, as
 * firmware must. The arrays have to be stored raw (`reprise convert --storage raw`); a compressed
 * one is RP_UNSUPPORTED. They are 64-byte aligned if `file` is. Modules are not looked at. */
#ifndef REPRISE_RAW_H
#define REPRISE_RAW_H

#include <reprise/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RP_RAW_MAX_DEPTH 16 /* nesting of tuples */

typedef enum {
  RP_RAW_VALUE = 0,   /* a named value of the bundle */
  RP_RAW_BINDING = 1, /* the stored value of a constant or resource */
  RP_RAW_CODE = 2,    /* compiled code, named after its target */
  RP_RAW_ARGUMENT = 3,
  RP_RAW_INFEED = 4,
  RP_RAW_RESULT = 5,
  RP_RAW_OUTFEED = 6
} rp_raw_role;

/* Names and data point into the file. A name has no final NUL, and is empty where none applies. */
typedef struct {
  rp_raw_role role;
  rp_type type;
  rp_bytes function, case_name, name;
  size_t index; /* of an argument, its parameter's number; of infeed or outfeed, its position */
  size_t leaf;  /* its position among the arrays of a tuple, depth first */
  size_t rank;
  int64_t dims[RP_MAX_RANK], minor_to_major[RP_MAX_RANK];
  int64_t sizes[RP_MAX_RANK]; /* as dims, but for the present size of a dynamic dimension */
  rp_bytes data;              /* its checksum has been checked */
} rp_raw_array;

/* Finds the named value, or else the first constant or resource, called `name`. Of a tuple it gives
 * the array at `leaf`. It reads no other array's data. */
RP_API RP_MUST_USE rp_status rp_raw_find(rp_bytes file, const char *name, size_t leaf,
                                         rp_raw_array *out, rp_error *err);
/* Calls `each` with every array: named values first, then function by function. A case's argument
 * that is the binding's stored value is skipped. `each` returns false to stop, which is no error.
 */
RP_API RP_MUST_USE rp_status rp_raw_visit(rp_bytes file,
                                          bool (*each)(void *context, const rp_raw_array *array),
                                          void *context, rp_error *err);

#ifdef __cplusplus
}
#endif
#endif
