/* What must hold of any module that a reader accepts. */
#ifndef RP_FUZZ_MODULE_ROUND_TRIP_H
#define RP_FUZZ_MODULE_ROUND_TRIP_H

#include <reprise/module.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/base/buffer.h"

/* Input may claim this much. What it is written as may be larger, and is read with no limit. */
static const rp_options input_options = {.struct_size = sizeof(rp_options), .max_memory = 1 << 24};

static rp_error round_trip_error;

static void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", what, round_trip_error.message);
  abort();
}

typedef struct {
  rp_buffer proto, text;
} module_forms;

/* Releases the module. */
static module_forms write_forms(rp_module *module) {
  rp_env env;
  rp_error *err = &round_trip_error;
  require(rp_env_init(&env, NULL, err) == RP_OK, "the options");
  module_forms forms = {rp_buffer_make(&env), rp_buffer_make(&env)};
  require(rp_module_encode(module, rp_buffer_as_sink(&forms.proto), NULL, err) == RP_OK, "encode");
  require(rp_module_print(module, rp_buffer_as_sink(&forms.text), NULL, err) == RP_OK, "print");
  rp_module_release(module);
  return forms;
}

static rp_bytes contents(const rp_buffer *buffer) { return (rp_bytes){buffer->data, buffer->size}; }

static bool same_bytes(const rp_buffer *a, const rp_buffer *b) {
  return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

static void free_forms(module_forms *forms) {
  rp_buffer_free(&forms->proto);
  rp_buffer_free(&forms->text);
}

/* Releases the module. */
static void check_round_trips(rp_module *module) {
  rp_error *err = &round_trip_error;
  rp_module *stripped, *parsed, *decoded;
  require(rp_module_strip(module, NULL, &stripped, err) == RP_OK, "strip");
  rp_module_release(stripped);
  module_forms first = write_forms(module);
  require(rp_module_parse(contents(&first.text), NULL, &parsed, err) == RP_OK, "parse");
  require(rp_module_decode(contents(&first.proto), NULL, &decoded, err) == RP_OK, "decode");
  module_forms through_text = write_forms(parsed), through_proto = write_forms(decoded);
  require(same_bytes(&first.text, &through_text.text), "the text changed through text");
  require(same_bytes(&first.proto, &through_text.proto), "the proto changed through text");
  require(same_bytes(&first.proto, &through_proto.proto), "the proto changed through a proto");
  free_forms(&first);
  free_forms(&through_text);
  free_forms(&through_proto);
}

#endif
