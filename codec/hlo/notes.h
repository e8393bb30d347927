/* What a module carries from its reader to its writers without interpreting it. Notes hold only
 * what HLO text can say, so that both writers say the same. Arenas are guarded. */
#ifndef RP_CODEC_HLO_NOTES_H
#define RP_CODEC_HLO_NOTES_H

#include "codec/base/map.h"
#include "codec/hlo/ir.h"
#include "codec/hlo/reflect.h"
#include "schema/xla_hlo.pb-c.h"

/* Plain attributes that do not change what an instruction computes here. Zero is their default. */
typedef struct {
  int fusion_kind, convolution_kind, padding_type, schedule;
  bool constrain_layout, is_composite;
  rp_bytes feed_config, thread;
  rp_ints prefetch_index, permute_slice_sizes;
  const rp_shape *outfeed_shape;
  const rp_literal *literal;  /* of a custom call */
  rp_convolution convolution; /* of a custom call; `has_labels` if it has dimension numbers */
  bool has_labels;
} rp_extras;

struct rp_instr_notes {
  const Xla__OpMetadata *metadata; /* a NUL follows each string */
  rp_instr **control;              /* predecessors */
  int control_count;
  rp_extras *extras;
  Xla__HloInstructionProto *messages; /* with only the fields that have an rp_note_syntax */
};

struct rp_module_notes {
  Xla__HloModuleProto *messages;  /* likewise */
  RP_LIST(const char *) settings; /* compile options, as `name=value`: only text can hold them */
  RP_LIST(const char *) warnings; /* of what the reader dropped, for writers to give */
  rp_map warned;
  int64_t listed_devices; /* in the replica groups that were written out */
};

/* For a reader: the notes, made if there are none yet. */
rp_instr_notes *rp_edit_instr_notes(rp_arena *arena, rp_instr *instr);
rp_module_notes *rp_edit_module_notes(rp_module *module);
Xla__HloInstructionProto *rp_edit_instr_messages(rp_arena *arena, rp_instr *instr);
Xla__HloModuleProto *rp_edit_module_messages(rp_module *module);

/* For a writer: notes that are empty if there are none. */
const rp_instr_notes *rp_notes_of(const rp_instr *instr);
const rp_module_notes *rp_module_notes_of(const rp_module *module);

/* Keeps a warning for whoever writes the module. One that is repeated is kept once. */
RP_PRINTF(2, 3) void rp_module_defer_warning(rp_module *module, const char *format, ...);
void rp_module_give_warnings(const rp_module *module, const rp_env *env);

#endif
