#include "codec/hlo/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

rp_instr_notes *rp_edit_instr_notes(rp_arena *arena, rp_instr *instr) {
  if (!instr->notes) instr->notes = RP_NEW(arena, rp_instr_notes, 1);
  return (rp_instr_notes *)instr->notes;
}

rp_module_notes *rp_edit_module_notes(rp_module *module) {
  if (!module->notes) module->notes = RP_NEW(&module->arena, rp_module_notes, 1);
  return (rp_module_notes *)module->notes;
}

Xla__HloInstructionProto *rp_edit_instr_messages(rp_arena *arena, rp_instr *instr) {
  rp_instr_notes *notes = rp_edit_instr_notes(arena, instr);
  if (!notes->messages) notes->messages = RP_MESSAGE(arena, hlo_instruction_proto);
  return notes->messages;
}

Xla__HloModuleProto *rp_edit_module_messages(rp_module *module) {
  rp_module_notes *notes = rp_edit_module_notes(module);
  if (!notes->messages) notes->messages = RP_MESSAGE(&module->arena, hlo_module_proto);
  return notes->messages;
}

const rp_instr_notes *rp_notes_of(const rp_instr *instr) {
  static const rp_instr_notes none;
  return instr->notes ? instr->notes : &none;
}

const rp_convolution *rp_custom_call_window(const rp_instr *instr, bool *same) {
  const rp_extras *extras = rp_notes_of(instr)->extras;
  *same = extras && extras->padding_type == 2; /* PADDING_SAME */
  return extras ? &extras->convolution : NULL;
}

const rp_module_notes *rp_module_notes_of(const rp_module *module) {
  static const rp_module_notes none;
  return module->notes ? module->notes : &none;
}

void rp_module_defer_warning(rp_module *module, const char *format, ...) {
  char message[256];
  va_list rest;
  va_start(rest, format);
  vsnprintf(message, sizeof message, format, rest);
  va_end(rest);
  rp_module_notes *notes = rp_edit_module_notes(module);
  void **kept = rp_map_slot(&notes->warned, &module->arena, message, strlen(message));
  if (*kept) return;
  *kept = rp_arena_string(&module->arena, message, strlen(message));
  RP_PUSH(&module->arena, notes->warnings, *kept);
}

void rp_module_give_warnings(const rp_module *module, const rp_env *env) {
  const rp_module_notes *notes = rp_module_notes_of(module);
  for (int i = 0; i < notes->warnings.count; i++) rp_warn(env, "%s", notes->warnings.at[i]);
}

/* The stack frame index numbers its entries from 1. */
static bool is_id(int32_t id, size_t count) { return id >= 1 && (size_t)id <= count; }

rp_source_place rp_instr_source(const rp_module *module, const rp_instr *instr) {
  const Xla__OpMetadata *metadata = rp_notes_of(instr)->metadata;
  if (!metadata) return (rp_source_place){"", "", 0};
  rp_source_place source = {rp_from_binary(metadata->op_name).data,
                            rp_from_binary(metadata->source_file).data, metadata->source_line};

  const Xla__HloModuleProto *messages = rp_module_notes_of(module)->messages;
  const Xla__StackFrameIndexProto *index = messages ? messages->stack_frame_index : NULL;
  if (*source.file || !index || !is_id(metadata->stack_frame_id, index->n_stack_frames))
    return source;
  int32_t location_id = index->stack_frames[metadata->stack_frame_id - 1]->file_location_id;
  if (!is_id(location_id, index->n_file_locations)) return source;
  const Xla__StackFrameIndexProto__FileLocation *location = index->file_locations[location_id - 1];
  if (!is_id(location->file_name_id, index->n_file_names)) return source;
  source.file = rp_from_binary(index->file_names[location->file_name_id - 1]).data;
  source.line = location->line;
  return source;
}
