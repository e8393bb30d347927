/* Whatever parses as a literal prints as text that gives every bit back. */
#include <reprise/literal.h>
#include <stdlib.h>

#include "codec/base/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rp_options opts = {.struct_size = sizeof opts, .max_memory = 1 << 20};
  rp_literal *literal, *again;
  rp_error err;
  rp_env env;
  if (rp_literal_parse((rp_bytes){data, size}, &opts, &literal, &err) != RP_OK) return 0;
  if (rp_env_init(&env, NULL, &err) != RP_OK) abort();
  rp_buffer text = rp_buffer_make(&env);
  if (rp_literal_print(literal, rp_buffer_as_sink(&text), NULL, &err) != RP_OK ||
      rp_literal_parse((rp_bytes){text.data, text.size}, NULL, &again, &err) != RP_OK ||
      !rp_literal_equal(literal, again))
    abort();
  rp_literal_release(literal);
  rp_literal_release(again);
  rp_buffer_free(&text);
  return 0;
}
