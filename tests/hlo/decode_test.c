#include "schema/xla_hlo.pb-c.h"
#include "tests/support/modules.h"

/* Pieces of an HloModuleProto, in protobuf text. */
#define F32 "shape { element_type: F32 } "
#define INSTR(id, name, opcode, rest)                                                              \
  "instructions { id: " #id " name: '" name "' opcode: '" opcode "' " F32 rest " } "
#define X INSTR(1, "x", "parameter", "")
#define Y(opcode, rest) INSTR(2, "y", opcode, "operand_ids: 1 " rest)
#define MAIN(instrs) "name: 'm' computations { name: 'main' root_id: 2 " instrs "} "
#define CALLEE(id, instrs) "computations { id: " #id " name: 'f' root_id: 1 " instrs "} "
#define SUM CALLEE(9, INSTR(3, "a", "parameter", "parameter_number: 1") X)

static rp_status decode(const char *text, rp_module **out) {
  rp_buffer bytes = wire_of(&xla__hlo_module_proto__descriptor, text);
  rp_env env = warning_env();
  rp_options opts = rp_env_options(&env);
  rp_status status = rp_module_decode(buffer_bytes(&bytes), &opts, out, &test_error);
  assert_string_equal(warnings, "");
  rp_buffer_free(&bytes);
  return status;
}

/* The module's text holds `words`, and writing it gives just these warnings. */
static void assert_decodes(const char *text, const char *words, const char *want_warnings) {
  rp_module *module;
  assert_ok(decode(text, &module));
  assert_prints(module, words);
  assert_string_equal(warnings, want_warnings);
  assert_round_trips(module);
  rp_module_release(module);
}

static void any_order_and_any_ids(void **state) {
  (void)state;
  assert_decodes("entry_computation_id: -5 "
                 "computations { id: -5 name: 'main' root_id: 4294967298 " INSTR(
                     4294967298, "z", "call", "operand_ids: 2 called_computation_ids: 9")
                     Y("abs", "") X "}" CALLEE(9, INSTR(1, "p", "parameter", "")),
                 "%f {\n  ROOT %p = f32[] parameter(0)\n}\n\nENTRY %main {\n"
                 "  %x = f32[] parameter(0)\n  %y = f32[] abs(%x)\n"
                 "  ROOT %z = f32[] call(%y), to_apply=%f\n}\n",
                 "");
  assert_decodes(
      MAIN(X Y("abs", "control_predecessor_ids: 3") INSTR(3, "z", "abs", "operand_ids: 1")),
      "%z = f32[] abs(%x)\n  ROOT %y = f32[] abs(%x), control-predecessors={%z}", "");
  assert_decodes(MAIN(X Y("abs", "") INSTR(3, "z", "abs", "operand_ids: 1")) //
                 "schedule { sequences { value { instruction_ids: [1, 3, 2] } } }",
                 "%z = f32[] abs(%x)\n  ROOT %y", "");
}

static void a_long_chain_in_reverse_takes_no_stack(void **state) {
  enum { COUNT = 30000 };
  rp_env env = test_env();
  rp_buffer text = rp_buffer_make(&env);
  (void)state;
  rp_buffer_format(&text, "computations { root_id: %d ", COUNT);
  for (int id = COUNT; id > 1; id--)
    rp_buffer_format(&text, "instructions { id: %d opcode: 'abs' operand_ids: %d " F32 "}", id,
                     id - 1);
  rp_buffer_text(&text, X "}");
  rp_module *module;
  assert_ok(decode(text.data, &module));
  assert_int_equal(module->entry->root->index, COUNT - 1);
  assert_prints(module, "abs(%abs.29997)");
  rp_module_release(module);
  rp_buffer_free(&text);
}

static void faults_are_named(void **state) {
  static const struct {
    const char *text, *words;
  } cases[] = {
      {"", "the module has no computations"},
      {MAIN(Y("abs", "")), "computation \"main\": instruction \"y\": operand 0 is missing"},
      {MAIN(INSTR(1, "x", "abs", "operand_ids: 2") Y("abs", "")), "\"x\" depends on itself"},
      {MAIN(X Y("abs", "control_predecessor_ids: 2")), "\"y\" depends on itself"},
      {MAIN(X Y("call", "called_computation_ids: 0")), "\"main\" calls itself"},
      {MAIN(X Y("call", "called_computation_ids: 7")), "no computation has the id 7"},
      {MAIN(X Y("abs", "called_computation_ids: 9")) SUM, "abs calls no computation"},
      {MAIN(X INSTR(1, "y", "abs", "")), "\"x\" and \"y\" have the same id, 1"},
      {MAIN(X) CALLEE(0, X), "\"main\" and \"f\" have the same id, 0"},
      {MAIN(X), "the root is missing"},
      {MAIN(X Y("abs", "")) "entry_computation_id: 3", "the entry is missing"},
      {MAIN(X Y("", "")), "the opcode is missing"},
      {MAIN(X Y("a b", "")), "the opcode is not a name"},
      {MAIN(X Y("compare", "operand_ids: 1")), "direction: the value is missing"},
      {MAIN(INSTR(2, "y", "constant", "")), "the constant has no values"},
      {MAIN(INSTR(2, "y", "constant", "literal { shape { element_type: S32 layout {} } s32s: 1 }")),
       "the values are of s32[], but the instruction is of f32[]"},
      {MAIN(X Y("abs", "backend_config_payload { id: 0 }")), "no payload 0"},
      {MAIN(X Y("custom-call", "custom_call_target: 'a\\0'")), "holds a NUL"},
      {MAIN(X Y("abs", "")) "schedule { sequences { value { instruction_ids: 5 } } }",
       "which the schedule names"},
      {MAIN(X Y("add", "")), "instruction \"y\" (add)"},
  };
  (void)state;
  for (size_t i = 0; i < RP_COUNT(cases); i++) {
    rp_module *module;
    assert_fails(decode(cases[i].text, &module), RP_INVALID, cases[i].words);
    assert_null(module);
  }
}

static void other_spellings_are_read(void **state) {
  (void)state;
  assert_decodes(MAIN(X "instructions { id: 2 opcode: 'greater-than' operand_ids: [1, 1] "
                        "shape { element_type: PRED } }"),
                 "compare(%x, %x), direction=GT\n", "");
  assert_decodes(
      MAIN(X Y("all-reduce", "all_reduce_id: 4 called_computation_ids: 9 "
                             "collective_device_list { replica_groups { replica_ids: 0 } }")) SUM,
      "channel_id=4, replica_groups={{0}}", "");
  assert_decodes(MAIN(X Y("abs", "backend_config_payload { id: 1 } "
                                 "metadata { metadata_payload { id: 0 } }")) "payloads: ['a', 'b']",
                 "metadata={metadata_payload=\"a\"}, backend_config=\"b\"", "");
  assert_decodes(MAIN(X Y("abs", "")) "device_assignment { replica_count: 2 computation_count: 3 }",
                 "replica_count=2, num_partitions=3", "");
  assert_decodes(
      MAIN(X Y("abs", "")) "host_program_shape { result { element_type: F32 } "
                           "parameters { element_type: F32 layout { memory_space: 5 } } }",
      "entry_computation_layout={(f32[]{:S(5)})->f32[]}", "");
  assert_decodes(MAIN(X Y("abs", "frontend_attributes { map { key: 'z' } map { key: 'a b' } }")),
                 "frontend_attributes={\"a b\"=\"\",z=\"\"}", "");
  assert_decodes(MAIN("instructions { id: 2 opcode: 'constant' "
                      "shape { element_type: S32 dimensions: [2, 2] } literal { s32s: [1, 2, 3, 4] "
                      "shape { element_type: S32 dimensions: [2, 2] "
                      "layout { minor_to_major: [0, 1] } } } }"),
                 "s32[2,2]{1,0} constant({{1, 3}, {2, 4}})", "");
}

/* The iota is in field 2 of the device list, which the schema no longer has. */
static void the_former_field_for_an_iota_is_read(void **state) {
  (void)state;
  rp_buffer bytes = wire_of(
      &xla__hlo_module_proto__descriptor,
      MAIN(X Y("collective-broadcast", "collective_device_list { replica_groups { replica_ids: "
                                       "[1, 1, 1, 1, 1, 1, 1, 1] } }")));
  static const char listed[] = "\x0a\x0a\x0a\x08\1\1\1\1\1\1\1\1";
  static const char iota[] = "\x12\x0a\x08\2\x10\2\x1a\1\4\x22\1\0";
  char *place = memmem(bytes.data, bytes.size, listed, sizeof listed - 1);
  assert_non_null(place);
  memcpy(place, iota, sizeof iota - 1);
  rp_module *module;
  assert_ok(rp_module_decode(buffer_bytes(&bytes), NULL, &module, &test_error));
  assert_prints(module, "replica_groups=[2,2]<=[4]");
  rp_module_release(module);
  rp_buffer_free(&bytes);
}

static void what_is_dropped_is_named_when_writing(void **state) {
  (void)state;
  assert_decodes(MAIN(X Y("novel", "k: 3 dimensions: 1 metadata { size_of_generated_code_in_bytes: "
                                   "8 }")) "device_type: 'tpu' id: 4",
                 "novel(%x), dimensions={1}\n",
                 "dropped from an instruction: metadata.size_of_generated_code_in_bytes\n"
                 "dropped from an instruction: k\n"
                 "dropped from the module: device_type\n");
  assert_decodes(MAIN(X Y("abs", "sharding { type: MANUAL tile_shape { element_type: F32 } }")),
                 "sharding={manual}",
                 "dropped from the module: what HLO text cannot say of sharding\n");
  assert_decodes(MAIN(X Y("abs", "sharding { type: MAXIMAL }")), "abs(%x)\n",
                 "dropped from the module: what HLO text cannot say of sharding\n");
  assert_decodes(MAIN(X Y("fusion", "fusion_kind: 'kNew' called_computation_ids: 9")) CALLEE(9, X),
                 "kind=kLoop", "dropped from an instruction: an unknown value of kind\n");
}

static void names_become_legal_and_unique(void **state) {
  (void)state;
  assert_decodes(MAIN(X INSTR(3, "x", "abs", "operand_ids: 1")
                          INSTR(4, "x.1", "abs", "operand_ids: 3")
                              INSTR(2, "", "abs", "operand_ids: 4")) CALLEE(8, X) CALLEE(9, X),
                 "  %x.2 = f32[] abs(%x)\n  %x.1 = f32[] abs(%x.2)\n  ROOT %abs = f32[] abs(%x.1)\n"
                 "}\n\n%f {\n  ROOT %x.3 = f32[] parameter(0)\n}\n\n%f.1 {",
                 "");
  assert_decodes(MAIN(INSTR(1, "1 <\\303\\251\\0>", "parameter", "") INSTR(
                     3, "f32", "abs", "operand_ids: 1") INSTR(2, "__y", "abs", "operand_ids: 3")),
                 "%f32_ = f32[] abs(%_1______)\n  ROOT %a_y",
                 "names that XLA does not allow were changed, the first to _1______\n");
}

static void an_hlo_proto_is_told_by_its_content(void **state) {
  (void)state;
  rp_buffer bytes =
      wire_of(&xla__hlo_proto__descriptor,
              "hlo_module { " MAIN(X Y("abs", "")) "} buffer_assignment { logical_buffers {} }");
  rp_module *module;
  assert_ok(rp_module_decode(buffer_bytes(&bytes), NULL, &module, &test_error));
  assert_string_equal(rp_module_name(module), "m");
  rp_module_release(module);
  assert_fails(rp_module_decode((rp_bytes){bytes.data, 20}, NULL, &module, &test_error), RP_INVALID,
               "byte");
  rp_buffer_free(&bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_order_and_any_ids),
      cmocka_unit_test(a_long_chain_in_reverse_takes_no_stack),
      cmocka_unit_test(faults_are_named),
      cmocka_unit_test(other_spellings_are_read),
      cmocka_unit_test(the_former_field_for_an_iota_is_read),
      cmocka_unit_test(what_is_dropped_is_named_when_writing),
      cmocka_unit_test(names_become_legal_and_unique),
      cmocka_unit_test(an_hlo_proto_is_told_by_its_content),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
