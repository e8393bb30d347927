/* Starts a run before its input exists, and stops one whose input never comes. */
#include <reprise/executable.h>

#include "check.h"

static const char hlo[] = "ENTRY negate {\n"
                          "  start = token[] after-all()\n"
                          "  fed = (s32[], token[]) infeed(start)\n"
                          "  x = s32[] get-tuple-element(fed), index=0\n"
                          "  ROOT y = s32[] negate(x)\n"
                          "}";

int main(void) {
  rp_client *client;
  rp_module *module;
  rp_executable *negate;
  check(rp_client_create(NULL, NULL, &client, &err));
  check(rp_module_parse(text(hlo), NULL, &module, &err));
  check(rp_client_compile(client, module, NULL, &negate, &err));

  rp_device_buffer *pending;
  rp_literal *input, *output, *none;
  check(rp_execute(negate, NULL, 0, NULL, &pending, &err));
  check(rp_literal_parse(text("s32[] 42"), NULL, &input, &err));
  check(rp_client_infeed(client, 0, input, &err));
  check(rp_device_buffer_to_literal(pending, &output, &err));
  printf("%d\n", (int)*(const int32_t *)rp_literal_data(output)); /* prints: -42 */

  const rp_execute_options hurried = {.struct_size = sizeof hurried, .timeout_ns = 1000000};
  if (rp_execute_literals(negate, NULL, 0, &hurried, &none, &err) == RP_DEADLINE)
    puts("no second input"); /* prints: no second input */

  rp_literal_release(input);
  rp_literal_release(output);
  rp_device_buffer_release(pending);
  rp_executable_release(negate);
  rp_module_release(module);
  rp_client_free(client);
  return 0;
}
