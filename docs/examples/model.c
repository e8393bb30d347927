/* Makes a bundle whose function keeps a running total, calls it, and saves its state.
 * A real program would get the bundle from rp_bundle_load, and keep the state with rp_bundle_save.
 */
#include <reprise/model.h>

#include "check.h"

static const char hlo[] = "ENTRY accumulate {\n"
                          "  total = f32[] parameter(0)\n"
                          "  x = f32[] parameter(1)\n"
                          "  ROOT sum = f32[] add(total, x)\n"
                          "}";

static rp_bundle *make_bundle(void) {
  rp_bundle *bundle;
  rp_module *module;
  rp_literal *zero;
  rp_binding bindings[] = {
      {.name = "total", .kind = RP_BINDING_RESOURCE, .parameter = 0, .result = 0},
      {.name = "x", .kind = RP_BINDING_PARAMETER, .parameter = 1}};
  check(rp_bundle_create(NULL, &bundle, &err));
  check(rp_module_parse(text(hlo), NULL, &module, &err));
  check(rp_literal_parse(text("f32[] 0"), NULL, &zero, &err));
  check(rp_bundle_hold(bundle, zero, &bindings[0].value, &err));
  const rp_function function = {
      .struct_size = sizeof function, .module = module, .bindings = bindings, .binding_count = 2};
  check(rp_bundle_add_function(bundle, &function, NULL, &err));
  rp_literal_release(zero);
  rp_module_release(module);
  return bundle;
}

int main(void) {
  rp_bundle *bundle = make_bundle(), *saved;
  rp_client *client;
  rp_model *model;
  check(rp_client_create(NULL, NULL, &client, &err));
  check(rp_model_load(client, bundle, NULL, &model, &err));

  for (int i = 1; i <= 4; i++) {
    rp_device_buffer *x, *sum;
    check(rp_device_buffer_from_host(client, 0, &(rp_shape){.type = RP_TYPE_F32},
                                     &(float){(float)i}, RP_HOST_COPY_NOW, NULL, &x, &err));
    check(rp_model_call(model, NULL, &x, 1, NULL, &sum, &err));
    rp_device_buffer_release(x);
    rp_device_buffer_release(sum);
  }

  rp_literal *total;
  check(rp_model_save(model, &saved, &err));
  check(rp_value_load(rp_bundle_function(saved, 0)->bindings[0].value, &total, &err));
  printf("%g\n", *(const float *)rp_literal_data(total)); /* prints: 10 */

  rp_literal_release(total);
  rp_bundle_release(saved);
  rp_model_free(model);
  rp_bundle_release(bundle);
  rp_client_free(client);
  return 0;
}
