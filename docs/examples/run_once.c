/* Runs a module once, from literals to a literal. */
#include <reprise/executable.h>
#include <stdio.h>
#include <string.h>

static rp_bytes text(const char *string) { return (rp_bytes){string, strlen(string)}; }

int main(void) {
  const char *hlo = "ENTRY square {\n"
                    "  x = f32[3] parameter(0)\n"
                    "  ROOT y = f32[3] multiply(x, x)\n"
                    "}";
  rp_error err;
  rp_client *client = NULL;
  rp_module *module = NULL;
  rp_literal *x = NULL, *y = NULL;
  bool failed = rp_module_parse(text(hlo), NULL, &module, &err) ||
                rp_literal_parse(text("f32[3] {1, 2, 3}"), NULL, &x, &err) ||
                rp_client_create(NULL, NULL, &client, &err) ||
                rp_client_run(client, module, &x, 1, NULL, &y, &err);
  if (failed) {
    fprintf(stderr, "%s\n", err.message);
  } else {
    const float *squares = rp_literal_data(y);
    printf("%g %g %g\n", squares[0], squares[1], squares[2]); /* prints: 1 4 9 */
  }
  rp_literal_release(y);
  rp_literal_release(x);
  rp_module_release(module);
  rp_client_free(client);
  return failed;
}
