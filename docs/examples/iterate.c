/* Builds a step, compiles it once, and queues it ten times on a value that stays on the device. */
#include <reprise/builder.h>
#include <reprise/executable.h>

#include "check.h"

int main(void) {
  const rp_shape pair = {.type = RP_TYPE_F32, .count = 1, .dims = (int64_t[]){2}};
  rp_builder *b;
  rp_module *module;
  check(rp_builder_create("twice", NULL, &b, &err));
  rp_node *x = rp_build_parameter(b, &pair, "x");
  rp_build_binary(b, "multiply", x, rp_build_scalar(b, RP_TYPE_F32, 2));
  rp_builder_alias(b, RP_NO_INTS, 0, RP_NO_INTS); /* the result may take the memory of x */
  check(rp_builder_finish(b, &module, &err));

  rp_client *client;
  rp_executable *twice;
  rp_device_buffer *state;
  check(rp_client_create(NULL, NULL, &client, &err));
  check(rp_client_compile(client, module, NULL, &twice, &err));
  check(rp_device_buffer_from_host(client, 0, &pair, (float[]){1, 3}, RP_HOST_COPY_NOW, NULL,
                                   &state, &err));

  const rp_execute_options in_place = {.struct_size = sizeof in_place, .donate = (bool[]){true}};
  for (int step = 0; step < 10; step++) {
    rp_device_buffer *next;
    check(rp_execute(twice, &state, 1, &in_place, &next, &err));
    rp_device_buffer_release(state);
    state = next;
  }

  rp_literal *result;
  check(rp_device_buffer_to_literal(state, &result, &err)); /* the only wait */
  const float *values = rp_literal_data(result);
  printf("%g %g\n", values[0], values[1]); /* prints: 1024 3072 */

  rp_literal_release(result);
  rp_device_buffer_release(state);
  rp_executable_release(twice);
  rp_module_release(module);
  rp_client_free(client);
  return 0;
}
