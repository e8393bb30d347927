/* Builds the sum of each row of 2 * x, and runs it. */
#include <reprise/builder.h>
#include <reprise/executable.h>
#include <stdio.h>

static rp_status build(rp_module **module, rp_error *err) {
  const rp_shape scalar = {.type = RP_TYPE_F32};
  const rp_shape matrix = {.type = RP_TYPE_F32, .count = 2, .dims = (int64_t[]){2, 3}};
  rp_builder *b;
  if (rp_builder_create("row_sums", NULL, &b, err)) return err->status;

  rp_builder *add = rp_builder_nest(b, "add");
  rp_node *so_far = rp_build_parameter(add, &scalar, "so_far");
  rp_node *next = rp_build_parameter(add, &scalar, "next");
  rp_build_binary(add, "add", so_far, next);

  rp_node *x = rp_build_parameter(b, &matrix, "x");
  rp_node *doubled = rp_build_binary(b, "multiply", x, rp_build_scalar(b, RP_TYPE_F32, 2));
  rp_node *zero = rp_build_scalar(b, RP_TYPE_F32, 0);
  rp_build_reduce(b, RP_NODES(doubled), RP_NODES(zero), RP_INTS(1), add);
  return rp_builder_finish(b, module, err);
}

int main(void) {
  static const char rows[] = "f32[2,3] {{1, 2, 3}, {4, 5, 6}}";
  rp_error err;
  rp_client *client = NULL;
  rp_module *module = NULL;
  rp_literal *x = NULL, *y = NULL;
  bool failed = build(&module, &err) ||
                rp_literal_parse((rp_bytes){rows, sizeof rows - 1}, NULL, &x, &err) ||
                rp_client_create(NULL, NULL, &client, &err) ||
                rp_client_run(client, module, &x, 1, NULL, &y, &err);
  if (failed) {
    fprintf(stderr, "%s\n", err.message);
  } else {
    const float *sums = rp_literal_data(y);
    printf("%g %g\n", sums[0], sums[1]); /* prints: 12 30 */
    failed = sums[0] != 12 || sums[1] != 30;
  }
  rp_literal_release(y);
  rp_literal_release(x);
  rp_module_release(module);
  rp_client_free(client);
  return failed;
}
