/* Recognizes the regions that kernels have quicker ways to apply. */
#ifndef RP_RUNTIME_SELECT_REGION_H
#define RP_RUNTIME_SELECT_REGION_H

#include "runtime/kernels/combine.h"
#include "runtime/select/params.h"

static inline bool rp_is_parameter(const rp_instr *instr, int64_t number) {
  return instr->op == RP_OP_PARAMETER && instr->attr.parameter_number == number;
}

/* Adds the size of an element of each result, as a list of uint8_t. */
rp_part rp_params_add_result_sizes(const rp_instr *instr, const rp_selector *selector,
                                   rp_kernel *kernel, size_t struct_size);

/* For combining into the instruction's results with its last region. Sets the worker's scratch, and
 * reads the kernel's shared scratch, which must be known by then. */
rp_combine_params rp_select_combiner(const rp_instr *instr, const rp_selector *selector,
                                     rp_kernel *kernel, size_t struct_size);

/* What that would give as the fold. */
rp_fold rp_fold_of(const rp_instr *instr);

#endif
